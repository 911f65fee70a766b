/*
 * Two expressions and a pattern, each on a line, and then the input. Tiny chunks without vectors must give the
 * same bytes, and so must a null that no field has, which turns the quick loops off.
 */
#include "harness.h"
#include "tools/partition/partition.h"
#include "tools/topk/topk.h"

static const struct gf_input dialects[] = {
    {.format = GF_DELIMITED, .delimiter = ',', .header = true},
    {.format = GF_DELIMITED, .delimiter = '\t', .header = true, .backslash = true},
    {.format = GF_WORDS, .delimiter = ' ', .ragged = true},
    {.format = GF_JSON},
    {.format = GF_LOG},
    {.layout = "k:b2,v:f32,n:i16"},
    {.header = true},
    {.format = GF_LINES},
};

enum variant { USUAL, TINY, WITHOUT_LOOPS };

struct trial {
	struct gf_input input;
	uint8_t choice;
	struct gf_where steps[3];
	size_t step_count;
};

static int run_command(uint8_t choice, struct gf_job *job, struct gf_error *err)
{
	struct gf_partition_job filter = {.split = GF_UNSPLIT, .destination = GF_TO_OUTPUT};
	struct gf_total_option total = gf_total_named(choice & 1 ? "sum" : "count", choice & 1 ? "x" : NULL);
	struct gf_topk_job topk = {
	    .limit = 9, .totals = &total, .total_count = choice % 4 != 2, .decimals = -1};

	job->to = choice & 4 ? GF_TO_JSONL : choice & 8 ? GF_TO_CSV : GF_TO_SAME;
	job->columns = choice & 16 && choice % 2 == 0 ? "x,1" : NULL;
	job->keys = choice % 4 >= 2 ? "x" : NULL;
	return choice % 4 ? gf_topk(job, &topk, err) : gf_partition(job, &filter, err);
}

static int run(struct trial *trial, enum variant variant, struct gf_buffer *output)
{
	struct gf_job job = open_job(trial->input.paths, "output", variant == TINY ? "scalar" : NULL);
	struct gf_error err = {0};

	job.input = trial->input;
	job.where = trial->steps;
	job.where_count = trial->step_count;
	job.skip_bad_rows = true;
	job.chunk_size = variant == TINY ? 1 + trial->choice / 8 : 1 << 16;
	job.spelling = (struct gf_spelling){
	    .nulls = {"no field has this text, 0"}, .null_count = variant == WITHOUT_LOOPS};
	close_job(&job, run_command(trial->choice, &job, &err), &err);
	take_file("output", output);
	return (int)err.status;
}

static void take_step(
    struct trial *trial, struct gf_text *input, enum gf_step_kind kind, struct gf_buffer *text)
{
	struct gf_text line = take_until(input, '\n');

	EXPECT(!gf_buffer_printf(text, &(struct gf_error){0}, "%s%.*s", kind == GF_STEP_LET ? "x=" : "",
	    (int)line.size, line.size ? (const char *)line.bytes : ""));
	if (line.size)
		trial->steps[trial->step_count++] = (struct gf_where){(char *)text->data, .kind = kind};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gf_text input = {data, size};
	struct trial trial = {.input = CHOOSE(&input, dialects)};
	struct gf_buffer texts[3] = {0}, outputs[3] = {0}, rows = {0};

	trial.choice = take_byte(&input);
	take_step(&trial, &input, GF_STEP_MATCH, &texts[0]);
	take_step(&trial, &input, GF_STEP_LET, &texts[1]);
	take_step(&trial, &input, GF_STEP_IF, &texts[2]);
	repeat_rows(input, '\n', trial.choice & 0xfc, &rows);
	const char *path = put_file("input", (struct gf_text){rows.data, rows.size});

	trial.input.paths = &path;
	trial.input.path_count = 1;
	trial.input.max_record = 1 << 16;
	int status = run(&trial, USUAL, &outputs[USUAL]);

	/* Binary records take only a number for a null. */
	for (enum variant variant = TINY; variant <= (trial.input.layout ? TINY : WITHOUT_LOOPS); variant++) {
		EXPECT(run(&trial, variant, &outputs[variant]) == status);
		EXPECT(gf_same_text((struct gf_text){outputs[USUAL].data, outputs[USUAL].size},
		    (struct gf_text){outputs[variant].data, outputs[variant].size}));
	}
	for (int i = 0; i < 3; i++) {
		gf_buffer_free(&texts[i]);
		gf_buffer_free(&outputs[i]);
	}
	gf_buffer_free(&rows);
	return 0;
}
