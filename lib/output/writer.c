#include "output/writer.h"

const struct gf_writer *const gf_writers[] = {
    [GF_LINES] = &gf_text_writer,
    [GF_DELIMITED] = &gf_text_writer,
    [GF_WORDS] = &gf_words_writer,
    [GF_BINARY] = &gf_record_writer,
    [GF_JSON] = &gf_json_writer,
    [GF_LOG] = &gf_log_writer,
};
