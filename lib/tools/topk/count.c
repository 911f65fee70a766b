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

/* A record from its count to its end, which is what is kept of a key. */
static struct gf_text with_count(const struct gf_ranker *ranker, const uint8_t *record)
{
	const uint8_t *spelling = gf_record_extra(record), *end = spelling + 1,
	              *start = record - sizeof(uint64_t);

	for (uint32_t i = 0; !(*spelling & SPELLED_AS_KEY) && i < ranker->run.plan.key_count; i++)
		end = gf_record_extra(end);
	return (struct gf_text){start, (size_t)(end - start)};
}

static int emit_counts(void *context, struct gf_error *err)
{
	struct gf_ranker *ranker = context;
	const struct gf_keymap *map = &ranker->counted.map;
	uint8_t **records = map->records;

	for (size_t i = 0, count = map->count; i < count; i++)
		if (gf_extsort_put_bytes(&ranker->spilled_counts, gf_keymap_first(map, i), 0,
		        with_count(ranker, records[i]), err))
			return -1;
	return gf_extsort_end_run(&ranker->spilled_counts, err);
}

/* The ranking of the group whose columns start this key. Returns NULL with err set. */
static struct gf_ranking *ranking_for(struct gf_ranker *ranker, const uint8_t *record, struct gf_error *err)
{
	struct gf_text group = {gf_record_key(record).bytes, 0};

	for (uint32_t i = 0; i < ranker->group_width; i++)
		group.size += GF_KEY_LENGTH_SIZE + gf_load_prefix(group.bytes + group.size, GF_KEY_LENGTH_SIZE);
	uint8_t *found = gf_keymap_add(&ranker->groups.map, group, (struct gf_text){0}, err);

	return found ? gf_record_state(found, struct gf_ranking) : NULL;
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
	uint64_t twice = 2 * *gf_record_state(record, const uint64_t),
	         word = ranker->options->ascending ? -twice : twice;

	if (!ranking)
		return -1;
	return gf_may_rank(ranker->stores, ranking, word) ? keep_count(job, ranking, record, word, err) : 0;
}

/* In order of first appearance, which settles ties. The keys are all in the map, or all in sorted runs. */
static int offer_counts(struct offering *job, struct gf_error *err)
{
	struct gf_extsort *spill = &job->ranker->spilled_counts;
	uint8_t **records = job->ranker->counted.map.records;

	for (size_t i = 0, count = job->ranker->counted.map.count; i < count; i++) {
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
	struct gf_keymap *map = &ranker->counted.map;
	struct gf_aggregate counts = {sizeof(uint64_t), spelling_bound, put_spelling, gf_count_update,
	    gf_count_merge, emit_counts, GF_MERGE_REPEATS, .reads_only_fields = true};

	if (gf_groups_open(&ranker->counted, counts, ranker->run.job->threads, err) ||
	    gf_keymap_open(&ranker->groups.map, 1, sizeof(struct gf_ranking), err))
		return -1;
	if (gf_group_by(&ranker->counted,
	        &(struct gf_pass){.run = &ranker->run, .context = ranker, .runs_ahead = true}, err))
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

	if (gf_line_number(line, *gf_record_state(record, const uint64_t), sizeof(uint64_t), err))
		return -1;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct gf_text field = gf_record_key(at);
		if (gf_line_cell(line, (struct gf_cell){schema, plan->columns[i].index, field}, err))
			return -1;
		at = field.bytes + field.size;
	}
	return 0;
}

int gf_name_count_columns(const struct gf_ranker *ranker, struct gf_header *header, struct gf_error *err)
{
	const struct gf_plan *plan = &ranker->run.plan;
	const struct gf_schema *schema = &ranker->run.reader.schema;

	if (gf_header_name(header, NULL, gf_text_of("count"), err))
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
