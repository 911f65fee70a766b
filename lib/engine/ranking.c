#include "engine/ranking.h"

#include "base/partition.h"

/* Arrays up to this long lie in the store's arena. */
enum { SMALL_ARRAY = 4096, SMALLEST_TIDYING = 1 << 20, FEW_KEPT = 8 };

int gf_pack_row(struct gf_buffer *out, const struct gf_plan *plan, const uint8_t *data, struct gf_span row,
    const struct gf_span *fields, uint64_t prefix, unsigned line_end, struct gf_error *err)
{
	bool whole = gf_prefix_is_whole(plan, prefix);
	size_t words = 0;

	for (uint32_t i = 0; !whole && i < plan->order_count; i++)
		words += gf_order_bound(gf_grown_size(&plan->columns[plan->key_count + i], fields[i].size));
	if (gf_buffer_reserve(out, sizeof(struct gf_kept) + (words + 1) * sizeof(uint64_t) + row.size, err))
		return -1;
	struct gf_kept *kept = (struct gf_kept *)(out->data + out->size);
	uint32_t word_count = whole ? 0 : gf_order_words(plan, data, fields, kept->words);

	*kept = (struct gf_kept){row.size, word_count, line_end, false};
	gf_copy_loosely((uint8_t *)(kept->words + word_count), data + row.start, row.size);
	out->size += gf_kept_size(kept);
	return 0;
}

/* Pivots are chosen by a hash of the addresses, which no input can foresee. They decide only the speed. */
static size_t random_place(const void *array, size_t count)
{
	return gf_scale(gf_fold((uintptr_t)array ^ GF_HASH_A, count ^ GF_HASH_B), count);
}

uint64_t gf_nth_largest(uint64_t *words, size_t count, size_t place)
{
	for (;;) {
		uint64_t pivot = words[random_place(words, count)];
		size_t passed = gf_partition_words(words, count, pivot, GF_ABOVE_PIVOT);

		if (place < passed) {
			count = passed;
			continue;
		}
		passed += pivot ? gf_partition_words(words + passed, count - passed, pivot - 1, GF_ABOVE_PIVOT)
		                : count - passed;
		if (place < passed)
			return pivot;
		words += passed;
		count -= passed;
		place -= passed;
	}
}

static size_t move_better_forward(struct gf_ranked *items, size_t count, struct gf_ranked pivot, int least)
{
	size_t better = 0;

	for (size_t i = 0; i < count; i++) {
		struct gf_ranked item = items[i];

		if (gf_compare_ranked(item, pivot) >= least) {
			items[i] = items[better];
			items[better++] = item;
		}
	}
	return better;
}

/* What a cut keeps: all that is better than `worst`, and `wanted` of the `tied` rows that equal it. */
struct cut {
	struct gf_ranked worst;
	size_t wanted, tied;
};

/* Settles a cut among rows that share their first word. */
static void refine_cut(struct cut *cut, struct gf_ranked *items)
{
	for (size_t count = cut->tied;;) {
		cut->worst = items[random_place(items, count)];
		size_t better = move_better_forward(items, count, cut->worst, 1);

		if (cut->wanted <= better) {
			count = better;
			continue;
		}
		cut->tied = move_better_forward(items + better, count - better, cut->worst, 0);
		cut->wanted -= better;
		if (cut->wanted <= cut->tied)
			return;
		cut->wanted -= cut->tied;
		items += better + cut->tied;
		count -= better + cut->tied;
	}
}

/* Leaves room in the scratch for all of the ranking's items. */
int gf_nth_word(struct gf_store *store, const struct gf_ranking *ranking, size_t place, uint64_t *word,
    struct gf_error *err)
{
	if (gf_bulk_reserve(&store->scratch, ranking->count * sizeof(struct gf_ranked), err))
		return -1;
	uint64_t *words = (uint64_t *)store->scratch.data;

	for (size_t i = 0; i < ranking->count; i++)
		words[i] = ranking->items[i].word;
	*word = gf_nth_largest(words, ranking->count, place);
	return 0;
}

static int find_cut(
    struct gf_store *store, const struct gf_ranking *ranking, struct cut *cut, struct gf_error *err)
{
	uint64_t word;

	if (gf_nth_word(store, ranking, store->limit - 1, &word, err))
		return -1;
	struct gf_ranked *tied = (struct gf_ranked *)store->scratch.data;

	*cut = (struct cut){.wanted = store->limit};
	for (size_t i = 0; i < ranking->count; i++) {
		cut->wanted -= ranking->items[i].word > word;
		if (ranking->items[i].word == word)
			tied[cut->tied++] = ranking->items[i];
	}
	cut->worst = tied[0];
	if (!store->one_column || (word & 1))
		refine_cut(cut, tied);
	return 0;
}

static int cut_back(struct gf_store *store, struct gf_ranking *ranking, struct gf_error *err)
{
	struct cut cut;
	size_t kept = 0, ties_seen = 0;

	if (find_cut(store, ranking, &cut, err))
		return -1;
	size_t first_tie = store->ties == GF_TIES_LAST ? cut.tied - cut.wanted : 0;
	size_t tie_count = store->ties == GF_TIES_ALL ? cut.tied : cut.wanted;

	for (size_t i = 0; i < ranking->count; i++) {
		struct gf_ranked item = ranking->items[i];
		bool keep = item.word > cut.worst.word;

		if (GF_UNLIKELY(item.word == cut.worst.word)) {
			int order = gf_compare_ranked(item, cut.worst);

			keep = order > 0 || (order == 0 && ties_seen++ - first_tie < tie_count);
			if (keep && order == 0)
				ranking->cutoff = item;
		}
		ranking->items[kept] = item;
		kept += keep;
	}
	store->dropped += ranking->count - kept;
	store->live -= ranking->count - kept;
	ranking->count = kept;
	return 0;
}

static int grow_large_array(struct gf_ranking *ranking, size_t capacity, struct gf_error *err)
{
	struct gf_ranked *items =
	    gf_bulk_resize(ranking->items, ranking->count * sizeof *items, capacity * sizeof *items, err);

	if (!items)
		return -1;
	ranking->items = items;
	ranking->capacity = capacity;
	return 0;
}

static int move_items(struct gf_ranking *ranking, size_t capacity, struct gf_arena *arena, struct gf_error *err)
{
	if (ranking->capacity > SMALL_ARRAY)
		return grow_large_array(ranking, capacity, err);
	struct gf_ranked *items = capacity > SMALL_ARRAY ? gf_bulk_alloc(capacity, sizeof *items, err)
	                                                 : gf_arena_alloc(arena, capacity * sizeof *items, err);

	if (!items)
		return -1;
	if (ranking->count)
		memcpy(items, ranking->items, ranking->count * sizeof *items);
	ranking->items = items;
	ranking->capacity = capacity;
	return 0;
}

static inline const struct gf_kept *copy_row(
    struct gf_arena *arena, const struct gf_kept *row, struct gf_error *err)
{
	size_t size = gf_kept_size(row);
	uint8_t *copy = gf_arena_alloc(arena, size, err);

	if (copy)
		gf_copy_loosely(copy, (const uint8_t *)row, size);
	return (const struct gf_kept *)copy;
}

static int move_ranking(struct gf_ranking *ranking, struct gf_arena *arena, struct gf_error *err)
{
	if (ranking->capacity <= SMALL_ARRAY && move_items(ranking, ranking->capacity, arena, err))
		return -1;
	for (struct gf_ranked *item = ranking->items; item < ranking->items + ranking->count; item++) {
		const struct gf_kept *copy = copy_row(arena, item->item, err);

		if (!copy)
			return -1;
		if (item->item == ranking->cutoff.item)
			ranking->cutoff.item = copy;
		item->item = copy;
	}
	return 0;
}

/* Once most of the arena is rows that were dropped, the rest move to a new one. */
static int tidy(struct gf_store *store, struct gf_error *err)
{
	struct gf_arena fresh = {0};

	if (store->dropped <= 2 * store->live || store->arena.total < SMALLEST_TIDYING ||
	    store->arena.total < 2 * store->size_when_tidy)
		return 0;
	for (struct gf_ranking *ranking = store->rankings; ranking; ranking = ranking->next) {
		if (move_ranking(ranking, &fresh, err)) {
			gf_arena_adopt(&store->arena, &fresh);
			return -1;
		}
	}
	gf_arena_free(&store->arena);
	store->arena = fresh;
	store->size_when_tidy = fresh.total;
	store->dropped = 0;
	return 0;
}

/* Cuts a full ranking back or lets it grow; or both, if a cut under --ties=all frees too little. */
static int make_room(struct gf_store *store, struct gf_ranking *ranking, struct gf_error *err)
{
	size_t capacity = ranking->capacity;

	if (capacity == 0) {
		ranking->next = store->rankings;
		store->rankings = ranking;
	}
	if (capacity / 2 >= store->limit) {
		if (cut_back(store, ranking, err) || tidy(store, err))
			return -1;
		return ranking->count > capacity / 2 ? move_items(ranking, 2 * capacity, &store->arena, err)
		                                     : 0;
	}
	capacity = capacity ? 2 * capacity : 1;
	return move_items(
	    ranking, capacity / 2 < store->limit ? capacity : 2 * store->limit, &store->arena, err);
}

/* When only a few rows are wanted, as for the latest row of each key, a better one takes the worst one's place.
 */
static inline bool keeps_few(const struct gf_store *store)
{
	return store->limit <= FEW_KEPT && store->ties != GF_TIES_ALL;
}

/* Returns the dropped row's memory if this row fits there, or else NULL. */
static inline struct gf_kept *drop_cutoff(
    struct gf_store *store, struct gf_ranking *ranking, const struct gf_kept *row)
{
	struct gf_kept *dropped = (struct gf_kept *)ranking->cutoff.item;
	size_t kept = 0;

	for (size_t i = 0; i < ranking->count; i++) {
		struct gf_ranked item = ranking->items[i];

		ranking->items[kept] = item;
		kept += item.item != dropped;
	}
	ranking->count = kept;
	store->live--;
	if (gf_kept_size(row) <= gf_kept_size(dropped))
		return dropped;
	store->dropped++;
	return NULL;
}

/* The row that loses every tie. */
static inline struct gf_ranked worst_of(const struct gf_store *store, const struct gf_ranking *ranking)
{
	struct gf_ranked worst = ranking->items[0];

	for (size_t i = 1; i < ranking->count; i++)
		if (gf_compare_ranked(ranking->items[i], worst) < (store->ties == GF_TIES_FIRST))
			worst = ranking->items[i];
	return worst;
}

GF_HD int offer(
    struct gf_store *store, struct gf_ranking *ranking, struct gf_ranked row, bool copy, struct gf_error *err)
{
	struct gf_kept *room = NULL;

	if (ranking->cutoff.item && gf_compare_ranked(row, ranking->cutoff) < (store->ties == GF_TIES_FIRST))
		return 0;
	if (keeps_few(store) && ranking->cutoff.item && !(room = drop_cutoff(store, ranking, row.item)) &&
	    tidy(store, err))
		return -1;
	if (GF_UNLIKELY(ranking->count == ranking->capacity) && make_room(store, ranking, err))
		return -1;
	if (copy &&
	    !(row.item = room ? memcpy(room, row.item, gf_kept_size(row.item))
	                      : copy_row(&store->arena, row.item, err)))
		return -1;
	ranking->items[ranking->count++] = row;
	if (keeps_few(store) && ranking->count == store->limit)
		ranking->cutoff = worst_of(store, ranking);
	store->live++;
	return 0;
}

int gf_offer(struct gf_store *store, struct gf_ranking *ranking, struct gf_ranked row, struct gf_error *err)
{
	return offer(store, ranking, row, true, err);
}

int gf_offer_in_place(struct gf_store *store, struct gf_ranking *ranking, const struct gf_ranked *rows,
    size_t count, struct gf_error *err)
{
	for (size_t i = 0; i < count; i++)
		if (offer(store, ranking, rows[i], false, err))
			return -1;
	return 0;
}

struct gf_ranked *gf_claim_places(struct gf_store *store, struct gf_ranking *ranking, size_t count)
{
	if (!ranking->items || count > ranking->capacity - ranking->count)
		return NULL;
	store->live += count;
	ranking->count += count;
	return ranking->items + ranking->count - count;
}

void gf_store_free(struct gf_store *store)
{
	for (struct gf_ranking *ranking; (ranking = store->rankings); *ranking = (struct gf_ranking){0}) {
		store->rankings = ranking->next;
		if (ranking->capacity > SMALL_ARRAY)
			gf_bulk_free(ranking->items);
	}
	gf_arena_free(&store->arena);
	gf_bulk_free(store->scratch.data);
	*store = (struct gf_store){.limit = store->limit, .ties = store->ties, .one_column = store->one_column};
}
