/* SPDX-License-Identifier: GPL-2.0-only */
/* Running meters on a CPU's general counters. */
#ifndef PMUTAP_SOURCE_X86_COUNTERS_H
#define PMUTAP_SOURCE_X86_COUNTERS_H

#include "source/source.h"

/*
 * For a CPU's owner: from now on meters may run on these counters, or on none.
 * @global is what the global enable register holds for the counters' other users.
 */
void pmutap_x86_set_counters(u8 counters, u64 global);
u8 pmutap_x86_usable_counters(unsigned int cpu);

unsigned int pmutap_x86_overflow(struct pt_regs *regs, u64 now);

/* As in struct pmutap_source. */
bool pmutap_x86_fits(const struct pmutap_config *const *configs, unsigned int nr, int cpu);
int pmutap_x86_start(struct pmutap_meter *meter, u64 now);
void pmutap_x86_stop(struct pmutap_meter *meter, u64 now);
void pmutap_x86_update(struct pmutap_meter *meter, u64 now);

void pmutap_x86_counters_init(void);
void pmutap_x86_counters_exit(void);

#endif /* PMUTAP_SOURCE_X86_COUNTERS_H */
