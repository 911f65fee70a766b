#include "table/matching.h"

#include "format/json.h"
#include "row/match.h"
#include "table/keys.h"

/* A key of more columns is too many ways to be empty, so the table is taken to have one. */
enum { MOST_COLUMNS_TRIED = 6 };

static bool has_only_keys(const struct gf_schema *schema, const struct gf_column_array *keys)
{
	uint32_t count = 0;

	for (uint32_t index = 0; index < schema->width; index++) {
		if (gf_is_hidden(schema, index))
			continue;
		if (!gf_has_column(keys, index))
			return false;
		count++;
	}
	return count > 1;
}

/* The columns of JSON are the members of its first row, which a saved table has only if it has whole rows. */
static int key_is_every_column(const struct gf_table *table, struct gf_error *err)
{
	const struct gf_schema *schema = &table->spec.schema;
	struct gf_schema members = {0};

	if (!has_only_keys(schema, &table->shape.keys))
		return 0;
	if (!gf_format_of(schema->dialect)->has_members)
		return 1;
	if (gf_table_is_saved(table))
		return table->shape.values_vary;
	bool failed = gf_schema_copy(&members, schema, err) ||
	    gf_schema_add_members(&members, (struct gf_text){schema->header.data, schema->header.size}, err);
	int result = failed ? -1 : members.width == schema->width;

	gf_schema_free(&members);
	return result;
}

int gf_matches_literally(const struct gf_table *table, const struct gf_plan *plan, struct gf_error *err)
{
	/* A join of two files that only counts makes a compacting table for itself. */
	bool has_ids = table->spec.mode == GF_COMPACTING && gf_table_is_saved(table);
	const struct gf_schema *schema = &table->spec.schema;

	if (has_ids || gf_is_binary(schema))
		return 1;
	if (table->shape.whole_key)
		return plan->columns[0].index == GF_WHOLE_ROW || schema->width > 1 ||
		    gf_is_walked(schema->dialect);
	return key_is_every_column(table, err);
}

/* Whether the table may have the key whose columns are null where `nulls` has a bit, and otherwise empty. */
static bool may_have_empty_key(struct gf_table *table, const struct gf_plan *plan, unsigned nulls)
{
	uint8_t key[MOST_COLUMNS_TRIED * (GF_KEY_LENGTH_SIZE + GF_MAX_NULL_SIZE) + GF_SLACK] = {0}, *end = key;
	uint64_t entry;

	for (uint32_t place = 0; place < plan->key_count; place++) {
		uint8_t *length = end, *start = place + 1 < plan->key_count ? end + GF_KEY_LENGTH_SIZE : end;

		end = nulls >> place & 1 ? gf_put_null_key(start, plan, &plan->columns[place]) : start;
		memcpy(length, &(uint32_t){(uint32_t)(end - start)}, (size_t)(start - length));
	}
	struct gf_text text = {key, (size_t)(end - key)};

	/* Damage is an error only where a row meets it. */
	return gf_entry_of_key(
	           table, text, gf_hash(table->index.hasher, key, text.size), &entry, &(struct gf_error){0}) ||
	    entry;
}

uint32_t gf_empty_limit(struct gf_table *table, const struct gf_plan *plan)
{
	bool has_one = plan->key_count > MOST_COLUMNS_TRIED;
	uint32_t longest = (plan->key_count - 1) * GF_KEY_LENGTH_SIZE;
	uint8_t null[GF_MAX_NULL_SIZE];

	for (unsigned nulls = 0; !has_one && nulls < 1u << plan->key_count; nulls++)
		has_one = may_have_empty_key(table, plan, nulls);
	for (uint32_t place = 0; place < plan->key_count; place++)
		longest += (uint32_t)(gf_put_null_key(null, plan, &plan->columns[place]) - null);
	return has_one ? longest + 1 : 0;
}

void gf_match_all_prefixes(struct gf_matching *matching)
{
	matching->has_networks = true;
	for (unsigned i = 0; i < sizeof matching->prefixes; i++)
		matching->prefixes[i] = (uint8_t)(1 + (i < GF_IPV4_PREFIXES ? i : i - GF_IPV4_PREFIXES));
}

static bool is_network(struct gf_text key)
{
	return key.size == (key.bytes[0] == 4 ? 6 : GF_LONGEST_NETWORK_KEY) &&
	    key.bytes[key.size - 1] <= (key.size - 2) * 8;
}

int gf_match_stored_prefixes(struct gf_matching *matching, struct gf_table *table, struct gf_error *err)
{
	struct gf_entry entry = {.next = table->index.entries_start};
	uint8_t *prefixes = matching->prefixes;
	struct gf_stored_row row;

	matching->has_networks = true;
	memset(prefixes, 0, sizeof matching->prefixes);
	while (entry.next < table->index.entries_end) {
		if (gf_read_entry(table, entry.next, &entry, err))
			return -1;
		if (entry.key.size && !is_network(entry.key))
			return gf_blocks_damaged(&table->blocks, err);
		if (entry.key.size) {
			uint8_t length = entry.key.bytes[entry.key.size - 1];

			prefixes[gf_prefixes_start(entry.key.bytes) + length] = (uint8_t)(length + 1);
		}
		while (entry.rows_left)
			if (gf_read_row(table, &entry, &row, err))
				return -1;
	}
	for (unsigned i = 1; i < sizeof matching->prefixes; i++)
		if (!prefixes[i] && i != GF_IPV4_PREFIXES)
			prefixes[i] = prefixes[i - 1];
	return 0;
}
