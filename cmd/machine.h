/* What this process may use of the machine, within its affinity, its limits and its control group. */
#ifndef GF_CMD_MACHINE_H
#define GF_CMD_MACHINE_H

#include <stdint.h>

unsigned usable_cpus(void);
uint64_t usable_memory(void);
/* Call before any thread starts. */
void spare_address_space(void);

#endif
