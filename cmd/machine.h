/* What this process may use of the machine, within its affinity, its limits and its control group. */
#pragma once

#include <stdint.h>

unsigned usable_cpus(void);
uint64_t usable_memory(void);
/* Call before any thread starts. */
void spare_address_space(void);
/* Fewer, if their own memory would use up a limit on address space. */
unsigned threads_that_fit(unsigned wanted);
