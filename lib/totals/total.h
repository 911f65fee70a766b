/*
 * The totals of gtopk. Each is one file, and one entry in table.c.
 *
 * A gf_total is an option such as --mean, and makes a result from a state. Its gf_accumulator defines that
 * state, and adds rows to it. Totals with the same accumulator and column share a state, as --sum and --mean
 * do. A gf_bound_total is a total on one column of a run.
 *
 * Any thread may call the functions, but a state is used by one thread at a time. A state owns nothing: what it
 * points to is in an arena of the group-by. A function that returns int fails with -1 and sets err.
 */
#pragma once

#include "engine/aggregate.h"

struct gf_quotient;
struct gf_totals;

/* A total as the command line gives it. */
struct gf_total_option {
	const struct gf_total *kind;
	const char *name;    /* without dashes; it starts the names of its columns */
	const char *columns; /* NULL if it takes none */
	uint32_t parameter;  /* from `parse_name` */
};

struct gf_bound_total {
	const struct gf_total *kind;
	const struct gf_accumulator *accumulator; /* the kind's */
	const struct gf_totals *totals;
	const struct gf_run *run;
	const char *name;
	uint32_t parameter;
	const struct gf_column *column; /* in the run's plan, or NULL if the total takes none */
	uint32_t value_column;          /* its place among the plan's value columns */
	uint32_t distance;              /* from the state to the key's record */
	uint32_t earlier_sharers;       /* the totals before it that have the same state */
	bool is_typed;                  /* the column was given a type, or has one from a layout */
	bool is_binary;                 /* the column has the type of a layout, and so does the result */
	int decimals;                   /* of --decimals, or -1 */
	void *store;                    /* of its accumulator, once that is open */
	size_t local_offset;            /* of the store's memory in a step's */
};

#define gf_total_state(total, record, type) ((type *)((record) - (size_t)(total)->distance))

/*
 * Holds what lies outside the states: values, which can spill, or a figure for all keys. A run has one store
 * for all of an accumulator's columns. `store` and each step's `local` have the sizes below, start as zeros,
 * and belong to the caller. Only `open` and `flush` are required.
 */
struct gf_value_store {
	size_t size, local_size; /* multiples of 8 */

	int (*open)(void *store, const struct gf_totals *, struct gf_error *err);
	/* As a gf_pass's `work`, `close` and `spill`. A step's rows have their records by then. */
	int (*add)(void *store, void *local, struct gf_step *, struct gf_error *err);
	void (*close)(void *store, void *local);
	int (*spill)(void *store, struct gf_error *err);
	/* Sets the states of the keys in memory, once all their rows are added, and empties the store. */
	int (*flush)(void *store, struct gf_error *err);
	/* Also after `open` has failed. */
	void (*free)(void *store);
};

/* The accumulators that fused.c updates together, in one loop over a column's rows. */
enum gf_fused { GF_NOT_FUSED, GF_FUSED_SUM, GF_FUSED_MIN, GF_FUSED_MAX, GF_FUSED_KINDS };

typedef int gf_state_merger(
    const struct gf_bound_total *, void *state, const void *other, struct gf_arena *, struct gf_error *err);

struct gf_accumulator {
	size_t state_size; /* a multiple of 8; a state starts as zeros */

	/* Unused if its option takes no columns. */
	enum gf_use use;           /* the words that it needs of each field; addends must be numbers */
	enum gf_type default_type; /* of a column that is given none */
	bool minds_typing;         /* a column that is given its default type needs a state of its own */

	/* The rows go to one of these three, in any order. gf_position_of gives a row's place. */
	int (*update)(const struct gf_bound_total *, struct gf_step *, struct gf_update, struct gf_error *err);
	enum gf_fused fused;
	const struct gf_value_store *store;

	/* Adds a thread's partial state, which is not used again. NULL if a store gets the rows. */
	gf_state_merger *merge;
	/* For totals with `offload`: the state that a GPU keeps (device/totalling.h), and its merge. */
	enum gf_kept_kind kept_kind;
	gf_state_merger *merge_kept;
};

/* The form of a result decides how it is ranked, spilled and printed. */
enum gf_result_form {
	GF_RESULT_COUNT,  /* the uint64_t that the state starts with; never null */
	GF_RESULT_NUMBER, /* decimal text, to which --decimals applies; in binary, of gf_number_type */
	GF_RESULT_FIELD,  /* a field of the column, as it was written */
};

/* How a GPU ranks keys by the state that it keeps of a total. */
struct gf_offloaded_total {
	bool is_mean;     /* the sum is divided by its number of addends */
	bool is_exact;    /* its ranking has the host's ties */
	double rounding;  /* as in gf_totalling */
	bool is_unranked; /* only the host can tell, so all keys come back */
};

struct gf_total {
	const char *name; /* of its option, without dashes */
	/* In place of that, for a family such as p95: whether this is the name of one, and of which. */
	bool (*parse_name)(const char *name, uint32_t *parameter);
	const struct gf_accumulator *accumulator;
	/* Optional: fails unless it can go with this first total. */
	int (*check)(const struct gf_total_option *first, struct gf_error *err);

	enum gf_result_form form;
	bool keeps_integers;   /* a number made of binary integers is an integer */
	bool doubts_total_row; /* a file's own row of totals would count the others twice */
	/* Appends one result, with a function at the end of this file. NULL for a count. */
	int (*finish)(
	    const struct gf_bound_total *, const void *state, struct gf_buffer *, struct gf_error *err);
	/*
	 * Optional, for a result that depends on all keys: appends it in place of the bytes that `finish` gave.
	 * One thread at a time. Such a total cannot be the first.
	 */
	int (*complete)(const struct gf_bound_total *, const uint8_t *record, struct gf_text,
	    struct gf_buffer *, struct gf_error *err);
	/*
	 * Optional: the result's first ordering word, without a direction, so that most keys need no `finish`.
	 * Returns false, or gives 0, if only the result can tell.
	 */
	bool (*rank_word)(const struct gf_bound_total *, const void *state, uint64_t *word);

	/* Optional. If a total with a state lacks it, or it returns false, all totals stay on the host. */
	bool (*offload)(const struct gf_bound_total *, struct gf_offloaded_total *);
};

/* Its `kind` is NULL if no total has this name. It keeps both strings. */
struct gf_total_option gf_total_named(const char *name, const char *columns);

static inline void *gf_store_local(const struct gf_bound_total *total, const struct gf_step *step)
{
	return (uint8_t *)step->local + total->local_offset;
}

/* Whether a field with this first ordering word is empty text. */
static inline bool gf_is_empty_word(const struct gf_bound_total *total, uint64_t word)
{
	return word == gf_text_word(0, 0, false) && gf_is_text_type(total->column->type);
}

/* A total's field in a row of a step. */
static inline struct gf_text gf_total_field(
    const struct gf_bound_total *total, const struct gf_step *step, uint32_t row)
{
	struct gf_span field =
	    gf_step_fields(step, row)[gf_first_value(step->pass->task.plan) + total->value_column];

	return (struct gf_text){step->chunk->data + field.start, field.size};
}

/* GF_SIGNED, GF_UNSIGNED or GF_FLOAT, each of 8 bytes. */
static inline enum gf_type gf_number_type(const struct gf_bound_total *total)
{
	enum gf_type type = total->kind->keeps_integers ? total->column->type : GF_FLOAT;

	return type == GF_SIGNED || type == GF_UNSIGNED ? type : GF_FLOAT;
}

/* Copies the bytes. A null has none in text, and in binary has those that stand for it. */
GF_MUST_USE int gf_append_result(struct gf_buffer *, struct gf_text, bool is_null, struct gf_error *err);
/* The same in two steps, for text that is written in place. The first returns NULL with err set. */
GF_MUST_USE static inline uint8_t *gf_start_result(struct gf_buffer *out, size_t most, struct gf_error *err)
{
	return gf_buffer_reserve(out, GF_VARINT_MAX + most, err) ? NULL : out->data + out->size + 1;
}

/* No bytes are a null. */
void gf_end_result(struct gf_buffer *, size_t size);
GF_MUST_USE int gf_append_null_field(const struct gf_bound_total *, struct gf_buffer *, struct gf_error *err);
/* A number, rounded to `decimals` and perhaps without the zeros that end those; or as --decimals says. */
GF_MUST_USE int gf_append_quotient(const struct gf_bound_total *, struct gf_quotient *, int decimals,
    bool drops_zeros, struct gf_buffer *, struct gf_error *err);
/* An infinity, or a null number for NaN. */
GF_MUST_USE int gf_append_nonfinite(
    const struct gf_bound_total *, double, struct gf_buffer *, struct gf_error *err);
/* Where a result that one of these has appended ends. */
const uint8_t *gf_result_end(const uint8_t *result);
