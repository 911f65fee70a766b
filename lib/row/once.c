/* The host's one copy of each function that is marked GF_HD_ONCE. */
#define GF_DEFINES_ONCE
#include "row/filter.h"
