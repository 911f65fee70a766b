#include "base/shortcuts.h"

static _Atomic uint64_t counts[GF_SHORTCUTS];

void gf_count_shortcut(enum gf_shortcut shortcut, uint64_t count)
{
	counts[shortcut] += count;
}

uint64_t gf_shortcut_count(enum gf_shortcut shortcut)
{
	return counts[shortcut];
}

const char *gf_shortcut_name(enum gf_shortcut shortcut)
{
	static const char *const names[GF_SHORTCUTS] = {
	    "pattern_rows", "grid_rows", "early_rows", "partial_rows", "guesses", "wrong_guesses"};

	return names[shortcut];
}
