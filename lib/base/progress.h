/* How far the reading has come. The reader writes it, and any thread may look. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct gf_progress {
	_Atomic uint64_t done;  /* bytes as stored, before any decompression */
	_Atomic uint64_t total; /* of all inputs; 0 if one of them is not a file */
	_Atomic bool parallel;  /* all threads read the current input at once: it is a plain file */
};
