/* gtopk --count: counts each distinct key, with its group's columns in front, and then ranks the counts. */
#include "base/prefetch.h"
#include "row/key.h"
#include "tools/topk/ranker.h"

/*
 * A record goes on with how its key was first written: a byte with the line end and this flag, and then, unless
 * the flag is set, each field after its size.
 */
enum { SPELLED_AS_KEY = 4 };

static size_t spelling_bound(void *context, struct gf_step *step, uint32_t row)
{
	size_t bound = 1;

	(void)context;
	for (uint32_t i = 0; i < step->pass->task.plan->key_count; i++)
		bound += GF_VARINT_MAX + gf_step_fields(step, row)[i].size;
	return bound;
}

static uint8_t *put_spelling(
    void *context, struct gf_step *step, uint32_t row, uint8_t *out, struct gf_error *err)
{
	const struct gf_span *fields = gf_step_fields(step, row);
	uint32_t count = step->pass->task.plan->key_count;
	struct gf_text key = gf_step_key(step, row);
	bool as_key = count == 1 && fields->size == key.size &&
	    gf_same_bytes(step->chunk->data + fields->start, key.bytes, key.size);

	(void)context, (void)err;
	*out++ = (uint8_t)(gf_step_line_end(step, row) | (as_key ? SPELLED_AS_KEY : 0));
	for (uint32_t i = 0; !as_key && i < count; i++)
		out = gf_copy_loosely(
		    gf_put_varint(out, fields[i].size), step->chunk->data + fields[i].start, fields[i].size);
	return out;
}

static int add_counts(void *context, struct gf_step *step, unsigned lane, const uint32_t *rows, uint32_t count,
    struct gf_error *err)
{
	uint8_t **records = ((struct gf_keymap_hand *)step->local)->records;

	(void)context, (void)lane, (void)err;
	if (step->batch.weights) {
		gf_keymap_add_weights(step->local, &step->batch, rows, count);
		return 0;
	}
	for (uint32_t i = 0; i < count; i++)
		++*gf_record_payload(records[rows[i]], uint64_t);
	return 0;
}

static int count_batch(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_ranker *ranker = context;
	struct gf_keymap_hooks hooks = {NULL, spelling_bound, put_spelling, add_counts};

	return gf_keymap_add_batch(&ranker->counted, step->local, step, &hooks, err)
	    ? -1
	    : gf_defer_rows(&ranker->rounds, step, step->local, err);
}

static int commit_batch(void *context, struct gf_step *step, struct gf_error *err)
{
	return gf_keymap_commit(&((struct gf_ranker *)context)->counted, step->local, err);
}

static void close_hand(void *context, void *hand)
{
	gf_keymap_hand_close(&((struct gf_ranker *)context)->counted, hand);
}

/* A record from its count to its end, which is what is kept of a key. */
static struct gf_text with_count(const struct gf_ranker *ranker, const uint8_t *record)
{
	const uint8_t *spelling = gf_record_extra(record), *end = spelling + 1,
	              *start = record - sizeof(uint64_t);

	for (uint32_t i = 0; !(*spelling & SPELLED_AS_KEY) && i < ranker->run.plan.key_count; i++)
		end = gf_record_extra(end);
	return (struct gf_text){start, (size_t)(end - start)};
}

static int shed_counts(void *context, struct gf_error *err)
{
	struct gf_ranker *ranker = context;
	const struct gf_keymap *map = &ranker->counted;
	uint8_t **records = gf_keymap_records(map);

	for (size_t i = 0, count = gf_keymap_count(map); i < count; i++)
		if (gf_extsort_put_bytes(
		        &ranker->shed_counts, gf_keymap_first(map, i), 0, with_count(ranker, records[i]), err))
			return -1;
	return gf_extsort_end_run(&ranker->shed_counts, err);
}

/* The ranking of the group whose columns start this key. Returns NULL with err set. */
static struct gf_ranking *ranking_for(struct gf_ranker *ranker, const uint8_t *record, struct gf_error *err)
{
	struct gf_text group = {gf_record_key(record).bytes, 0};

	for (uint32_t i = 0; i < ranker->group_width; i++)
		group.size += GF_KEY_LENGTH_SIZE + gf_load_prefix(group.bytes + group.size, GF_KEY_LENGTH_SIZE);
	uint8_t *found = gf_keymap_add(&ranker->groups, group, (struct gf_text){0}, err);

	return found ? gf_record_payload(found, struct gf_ranking) : NULL;
}

struct offering {
	struct gf_ranker *ranker;
	struct gf_buffer packed;
	uint64_t spill_above; /* this much bulk memory */
};

static int keep_count(struct offering *job, struct gf_ranking *ranking, const uint8_t *record, uint64_t word,
    struct gf_error *err)
{
	struct gf_text bytes = with_count(job->ranker, record);
	struct gf_kept kept = {(uint32_t)bytes.size, 0, *gf_record_extra(record) % SPELLED_AS_KEY, false};

	job->packed.size = 0;
	if (gf_buffer_append(&job->packed, &kept, sizeof kept, err) ||
	    gf_buffer_append(&job->packed, bytes.bytes, bytes.size, err) ||
	    gf_offer(job->ranker->stores, ranking, (struct gf_ranked){word, job->packed.data}, err))
		return -1;
	if (gf_bulk_held() <= job->spill_above)
		return 0;
	int failed = gf_spill_rankings(job->ranker, err);

	job->spill_above = gf_spill_threshold(job->ranker->run.job->memory);
	return failed;
}

static inline int offer_count(struct offering *job, const uint8_t *record, struct gf_error *err)
{
	struct gf_ranker *ranker = job->ranker;
	struct gf_ranking *ranking = ranker->group_width ? ranking_for(ranker, record, err) : &ranker->single;
	uint64_t twice = 2 * *gf_record_payload(record, const uint64_t),
	         word = ranker->options->ascending ? -twice : twice;

	if (!ranking)
		return -1;
	return gf_may_rank(ranker->stores, ranking, word) ? keep_count(job, ranking, record, word, err) : 0;
}

/* In order of first appearance, which settles ties. The keys are either all in the map or all on runs. */
static int offer_counts(struct offering *job, struct gf_error *err)
{
	struct gf_extsort *spill = &job->ranker->shed_counts;
	uint8_t **records = gf_keymap_records(&job->ranker->counted);

	for (size_t i = 0, count = gf_keymap_count(&job->ranker->counted); i < count; i++) {
		__builtin_prefetch(records[i + GF_LEAD < count ? i + GF_LEAD : i] - sizeof(uint64_t));
		if (offer_count(job, records[i], err))
			return -1;
	}
	if (gf_extsort_rewind(spill, err))
		return -1;
	while (spill->next)
		if (offer_count(job, gf_kept_bytes(spill->next->row.item) + sizeof(uint64_t), err) ||
		    gf_extsort_advance(spill, err))
			return -1;
	return 0;
}

int gf_rank_counts(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_keymap *map = &ranker->counted;

	if (gf_keymap_open(map, gf_lanes_for(ranker->run.job->threads), sizeof(uint64_t), err))
		return -1;
	struct gf_pass pass = {.run = &ranker->run,
	    .task = gf_keymap_task(map, GF_MERGE_REPEATS),
	    .context = ranker,
	    .local_size = sizeof(struct gf_keymap_hand),
	    .lanes = map->lanes,
	    .work = count_batch,
	    .commit = commit_batch,
	    .close = close_hand};

	ranker->rounds =
	    (struct gf_rounds){.pass = &pass, .map = map, .end_round = shed_counts, .reads_only_keys = true};
	if (gf_run_rounds(&ranker->rounds, err))
		return -1;
	gf_keymap_seal(map);
	struct offering job = {.ranker = ranker, .spill_above = gf_spill_threshold(ranker->run.job->memory)};
	int failed = offer_counts(&job, err);

	gf_buffer_free(&job.packed);
	gf_keymap_free(map);
	return failed;
}

int gf_print_count(
    const struct gf_ranker *ranker, struct gf_line *line, const struct gf_kept *kept, struct gf_error *err)
{
	const struct gf_plan *plan = &ranker->run.plan;
	const struct gf_schema *schema = &ranker->run.reader.schema;
	const uint8_t *record = gf_kept_bytes(kept) + sizeof(uint64_t);
	const uint8_t *spelling = gf_record_extra(record),
	              *at = *spelling & SPELLED_AS_KEY ? record : spelling + 1;

	if (gf_line_number(line, *gf_record_payload(record, const uint64_t), sizeof(uint64_t), err))
		return -1;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct gf_text field = gf_record_key(at);
		uint32_t index = plan->columns[i].index, size = (uint32_t)field.size;

		if (index == GF_WHOLE_ROW
		        ? gf_line_row(line, schema, field.bytes, size, err)
		        : gf_line_field(line, schema, index, field.bytes, (struct gf_span){0, size}, err))
			return -1;
		at = field.bytes + field.size;
	}
	return 0;
}

int gf_name_count_columns(const struct gf_ranker *ranker, struct gf_header *header, struct gf_error *err)
{
	const struct gf_plan *plan = &ranker->run.plan;
	const struct gf_schema *schema = &ranker->run.reader.schema;

	if (gf_header_name(header, NULL, "count", err))
		return -1;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		bool whole = plan->columns[i].index == GF_WHOLE_ROW;
		uint32_t first = whole ? 0 : plan->columns[i].index, end = whole ? schema->width : first + 1;

		for (uint32_t index = first; index < end; index++)
			if (gf_header_column(header, NULL, schema, index, err))
				return -1;
	}
	return 0;
}
