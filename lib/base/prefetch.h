/* Fetching scattered memory ahead of its use. */
#pragma once

/*
 * How many items ahead to fetch. A miss of both the cache and the TLB takes as long as some 20 rows do.
 * Prefetches do best in bursts of 4 to 8, whose page walks overlap. A processor drops part of a longer burst.
 */
#define GF_LEAD ((size_t)32)
