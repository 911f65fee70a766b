/* The part that a row belongs in: by the hashes of Spark, Kafka and Iceberg, or by ranges. */
#pragma once

#include "row/order.h"

enum gf_route_rule { GF_ROUTE_NATIVE, GF_ROUTE_SPARK, GF_ROUTE_KAFKA, GF_ROUTE_ICEBERG, GF_ROUTE_RANGE };

/* The bytes that another system hashes for a value: its text, or an integer of 4 or 8 bytes. */
struct gf_feed {
	const struct gf_value *text;
	const uint8_t *at;
	uint64_t integer;
	uint32_t size;
	uint8_t taken;
};

GF_HD struct gf_feed gf_feed_of(unsigned rule, const struct gf_column *column, const struct gf_value *value)
{
	struct gf_feed feed = {NULL, NULL, 0, 0, 0};
	bool negative, narrow = column->type == GF_I32 || (column->type == GF_SIGNED && column->size == 4);

	if (value->kind == GF_IS_TEXT) {
		feed.text = value;
		feed.at = value->at;
		for (const uint8_t *at = value->at; at < value->end; feed.size++)
			gf_text_next(value, &at, &feed.taken);
		return feed;
	}
	if (value->kind == GF_IS_DECIMAL)
		gf_decimal_to_integer(value, &feed.integer, &negative);
	else
		feed.integer = value->bits;
	feed.size = narrow && rule != GF_ROUTE_ICEBERG ? 4 : 8;
	if (rule == GF_ROUTE_KAFKA)
		feed.integer = gf_swap64(feed.integer) >> (64 - feed.size * 8);
	return feed;
}

/* Takes up to 4 bytes as a little-endian word. */
GF_HD uint32_t gf_feed_take(struct gf_feed *feed, uint32_t count)
{
	uint32_t word = 0;

	GF_ROLLED
	for (uint32_t i = 0; i < count; i++, feed->integer >>= 8)
		word |= (uint32_t)(feed->text ? gf_text_next(feed->text, &feed->at, &feed->taken)
		                              : (uint8_t)feed->integer)
		    << i * 8;
	return word;
}

GF_HD uint32_t gf_murmur3_scramble(uint32_t word)
{
	word *= 0xcc9e2d51u;
	return (word << 15 | word >> 17) * 0x1b873593u;
}

GF_HD uint32_t gf_murmur3_step(uint32_t hash, uint32_t word)
{
	hash ^= gf_murmur3_scramble(word);
	return (hash << 13 | hash >> 19) * 5 + 0xe6546b64u;
}

/* Spark differs from the standard in giving each leftover byte a whole step, extended by its sign. */
GF_HD uint32_t gf_murmur3(struct gf_feed feed, uint32_t hash, bool as_spark)
{
	for (uint32_t i = 0; i < feed.size / 4; i++)
		hash = gf_murmur3_step(hash, gf_feed_take(&feed, 4));
	if (as_spark)
		for (uint32_t i = 0; i < feed.size % 4; i++)
			hash = gf_murmur3_step(hash, (gf_feed_take(&feed, 1) ^ 128) - 128);
	else
		hash ^= gf_murmur3_scramble(gf_feed_take(&feed, feed.size % 4));
	hash ^= feed.size;
	hash = (hash ^ hash >> 16) * 0x85ebca6bu;
	hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
	return hash ^ hash >> 16;
}

GF_HD uint32_t gf_kafka_murmur2(struct gf_feed feed)
{
	const uint32_t factor = 0x5bd1e995u;
	uint32_t hash = 0x9747b28cu ^ feed.size;

	for (uint32_t i = 0; i < feed.size / 4; i++) {
		uint32_t word = gf_feed_take(&feed, 4) * factor;

		hash = hash * factor ^ (word ^ word >> 24) * factor;
	}
	if (feed.size % 4)
		hash = (hash ^ gf_feed_take(&feed, feed.size % 4)) * factor;
	hash = (hash ^ hash >> 13) * factor;
	return hash ^ hash >> 15;
}

GF_HD_COLD enum gf_verdict gf_foreign_part(const struct gf_plan *plan, unsigned rule, uint32_t parts,
    const uint8_t *data, const struct gf_span *fields, uint32_t *part)
{
	uint32_t hash = rule == GF_ROUTE_SPARK ? 42 : 0;

	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct gf_value value;

		if (!gf_parse_field(plan, &plan->columns[i], data, fields[i], &value))
			return GF_BAD_VALUE;
		if (value.kind == GF_IS_NULL && rule != GF_ROUTE_SPARK)
			return GF_BAD_NULL;
		if (value.kind == GF_IS_NULL)
			continue;
		struct gf_feed feed = gf_feed_of(rule, &plan->columns[i], &value);

		hash = rule == GF_ROUTE_KAFKA ? gf_kafka_murmur2(feed)
		                              : gf_murmur3(feed, hash, rule == GF_ROUTE_SPARK);
	}
	if (rule == GF_ROUTE_SPARK)
		*part = (uint32_t)(((int64_t)(int32_t)hash % parts + parts) % parts);
	else
		*part = (hash & 0x7fffffffu) % parts;
	return GF_GOOD;
}

/* The parts - 1 bounds of ranges, as ascending ordering keys: bound i starts at words[starts[i]]. */
struct gf_bounds {
	const uint64_t *words;
	const uint32_t *starts;
	uint32_t word_count;
};

/* Counts the bounds that are at or below the row's key. The plan puts nulls first, which is above them all. */
GF_HD uint32_t gf_range_part(const struct gf_plan *plan, struct gf_bounds bounds, uint32_t parts,
    const uint8_t *data, const struct gf_span *fields, uint64_t prefix)
{
	uint32_t low = 0, high = parts - 1;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const uint64_t *bound = bounds.words + bounds.starts[middle];
		bool reached = prefix >= *bound;

		if (GF_UNLIKELY(prefix == *bound && (prefix & 1)))
			reached = gf_order_compare(plan, data, fields, bound) >= 0;
		low = reached ? middle + 1 : low;
		high = reached ? high : middle;
	}
	return low;
}
