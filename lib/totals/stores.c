/* Passes the calls of a pass on to the value stores of its totals. */
#include "totals/totals.h"

static int add_values(void *context, struct gf_step *step, struct gf_error *err)
{
	const struct gf_totals *totals = context;

	for (const struct gf_open_store *open = totals->stores.items;
	     open < totals->stores.items + totals->stores.count; open++)
		if (open->kind->add &&
		    open->kind->add(open->store, (uint8_t *)step->local + open->local_offset, step, err))
			return -1;
	return 0;
}

static void close_step(void *context, struct gf_step *step)
{
	const struct gf_totals *totals = context;

	for (const struct gf_open_store *open = totals->stores.items;
	     open < totals->stores.items + totals->stores.count; open++)
		if (open->kind->close)
			open->kind->close(open->store, (uint8_t *)step->local + open->local_offset);
}

static int spill_values(void *context, struct gf_error *err)
{
	const struct gf_totals *totals = context;

	for (const struct gf_open_store *open = totals->stores.items;
	     open < totals->stores.items + totals->stores.count; open++)
		if (open->kind->spill && open->kind->spill(open->store, err))
			return -1;
	return 0;
}

/* A pass with no `work` or `spill` has quicker ways, so it gets only those that a store needs. */
static int open_store(
    struct gf_totals *totals, const struct gf_value_store *kind, struct gf_pass *pass, struct gf_error *err)
{
	struct gf_open_store open = {kind, gf_alloc(1, kind->size, err), pass->local_size};

	if (!open.store || gf_array_push(&totals->stores, open, err)) {
		free(open.store);
		return -1;
	}
	pass->local_size += kind->local_size;
	pass->work = kind->add ? add_values : pass->work;
	pass->spill = kind->spill ? spill_values : pass->spill;
	pass->close = close_step;
	return kind->open(open.store, totals, err);
}

static int bind_store(
    struct gf_totals *totals, struct gf_bound_total *total, struct gf_pass *pass, struct gf_error *err)
{
	const struct gf_value_store *kind = total->accumulator->store;
	size_t i = 0;

	if (!kind)
		return 0;
	while (i < totals->stores.count && totals->stores.items[i].kind != kind)
		i++;
	if (i == totals->stores.count && open_store(totals, kind, pass, err))
		return -1;
	total->store = totals->stores.items[i].store;
	total->local_offset = totals->stores.items[i].local_offset;
	return 0;
}

int gf_value_stores_open(
    struct gf_totals *totals, const struct gf_keymap *keys, struct gf_pass *pass, struct gf_error *err)
{
	totals->keys = keys;
	for (size_t i = 0; i < totals->states.count; i++)
		if (bind_store(totals, &totals->states.items[i], pass, err))
			return -1;
	for (size_t i = 0; i < totals->list.count; i++)
		if (bind_store(totals, &totals->list.items[i], pass, err))
			return -1;
	return 0;
}

int gf_value_stores_flush(struct gf_totals *totals, struct gf_error *err)
{
	for (size_t i = 0; i < totals->stores.count; i++)
		if (totals->stores.items[i].kind->flush(totals->stores.items[i].store, err))
			return -1;
	return 0;
}
