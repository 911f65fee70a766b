/* Says what is wrong with a bad row, and which option would settle it. */
#pragma once

#include "device/backend.h"
#include "schema/schema.h"

/* Sets err, without a FILE:LINE. `starts_input` says that no row comes before this one in its file. */
void gf_diagnose(const struct gf_task *, const struct gf_schema *, const uint8_t *data, struct gf_span row,
    bool starts_input, struct gf_error *err);
