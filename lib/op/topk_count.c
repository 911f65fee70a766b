/* gtopk --count: counts each distinct key, with its group's columns in front, and then ranks the counts. */
#include "base/prefetch.h"
#include "op/ranker.h"
#include "row/key.h"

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
	uint8_t **records = ((struct gf_keymap_hand *)step->own)->records;

	(void)context, (void)lane, (void)err;
	if (step->batch.weights) {
		gf_keymap_add_weights(step->own, &step->batch, rows, count);
		return 0;
	}
	for (uint32_t i = 0; i < count; i++)
		++*gf_record_payload(records[rows[i]], uint64_t);
	return 0;
}

static int count_batch(void *map, struct gf_step *step, struct gf_error *err)
{
	return gf_keymap_add_batch(map, step->own, step,
	    &(struct gf_keymap_hooks){NULL, spelling_bound, put_spelling, add_counts}, err);
}

static int commit_batch(void *map, struct gf_step *step, struct gf_error *err)
{
	return gf_keymap_commit(map, step->own, err);
}

static void close_hand(void *map, void *hand)
{
	gf_keymap_hand_close(map, hand);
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

/* What is kept for a key is the address of its record. */
static int offer_counts(struct gf_ranker *ranker, struct gf_error *err)
{
	uint8_t **records = gf_keymap_records(&ranker->counted);
	_Alignas(struct gf_kept) uint8_t packed[sizeof(struct gf_kept) + sizeof *records + GF_SLACK] = {0};

	for (size_t i = 0, count = gf_keymap_count(&ranker->counted); i < count; i++) {
		struct gf_ranking *ranking =
		    ranker->group_width ? ranking_for(ranker, records[i], err) : &ranker->single;
		uint64_t twice = 2 * *gf_record_payload(records[i], uint64_t),
		         word = ranker->options->ascending ? -twice : twice;

		__builtin_prefetch(records[i + GF_LEAD < count ? i + GF_LEAD : i] - sizeof(uint64_t));
		if (!ranking)
			return -1;
		if (!gf_may_rank(ranker->stores, ranking, word))
			continue;
		struct gf_kept kept = {
		    sizeof *records, 0, *gf_record_extra(records[i]) % SPELLED_AS_KEY, false};

		memcpy(packed, &kept, sizeof kept);
		memcpy(packed + sizeof kept, &records[i], sizeof *records);
		if (gf_offer(ranker->stores, ranking, (struct gf_ranked){word, packed}, err))
			return -1;
	}
	return 0;
}

int gf_rank_counts(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_keymap *map = &ranker->counted;

	if (gf_keymap_open(map, gf_lanes_for(ranker->run.job->threads), sizeof(uint64_t), err))
		return -1;
	struct gf_pass pass = {.run = &ranker->run,
	    .task = gf_keymap_task(map, GF_MERGE_REPEATS),
	    .context = map,
	    .own_size = sizeof(struct gf_keymap_hand),
	    .lanes = map->lanes,
	    .work = count_batch,
	    .commit = commit_batch,
	    .close = close_hand};

	if (gf_pass_run(&pass, err))
		return -1;
	gf_keymap_seal(map);
	return offer_counts(ranker, err);
}

int gf_print_count(
    const struct gf_ranker *ranker, struct gf_line *line, const struct gf_kept *kept, struct gf_error *err)
{
	const struct gf_plan *plan = &ranker->run.plan;
	const struct gf_schema *schema = &ranker->run.reader.schema;
	const uint8_t *record;

	memcpy(&record, gf_kept_bytes(kept), sizeof record);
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
