/* Fetching scattered memory ahead of its use. */
#ifndef GF_BASE_PREFETCH_H
#define GF_BASE_PREFETCH_H

/*
 * How many items ahead to fetch. A miss of both the cache and the TLB takes as long as some 20 rows do.
 * Prefetches must also be spread through the work: a processor drops those of a burst that it has no room for.
 */
#define GF_LEAD ((size_t)32)

#endif
