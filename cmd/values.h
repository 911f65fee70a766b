/* The values of options. A wrong one ends the program with a message that names `option`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* With `most` at UINT64_MAX - 1, which no count reaches, a larger number counts as that. */
#define NO_MOST (UINT64_MAX - 1)

uint64_t parse_number(const char *option, const char *value, uint64_t least, uint64_t most);
/* Bytes, at least 1, with an optional K, M, G or T. */
uint64_t parse_size(const char *option, const char *value);
/* A number from 0 to 100 and a percent sign, in parts of `whole`, which is a power of ten. */
uint64_t parse_percentage(const char *option, const char *value, uint64_t whole);
/* Up to 8 bytes, the first lowest, in which \t is a tab. */
uint64_t parse_packed(const char *option, const char *value);
/* The same for one byte, or one character of UTF-8. */
uint32_t parse_character(const char *option, const char *value);
/* The place of the value among `choices`, which are separated by |. */
int parse_choice(const char *option, const char *value, const char *choices);
/* Adds COLS to a list of them, which is NULL at first and is never freed. */
void add_columns(const char *option, const char **list, const char *value);
/* Whether two paths name one regular file, which need not exist yet, or are both -. */
bool same_path(const char *a, const char *b);
/* Neither need exist yet. */
bool is_inside(const char *path, const char *directory);

/* A variable of the environment, or NULL. An empty one counts as unset. */
const char *variable(const char *name);

/* Refuses `option` if the condition holds. */
void refuse_if(bool condition, const char *option, const char *reason);
/* Remembers one of several options that exclude each other, and refuses a second. */
void choose_one(const char **chosen, const char *option);

/* Memory that lasts as long as the program. Ends it if there is none. */
void *grow_for_good(void *memory, uint64_t size);
