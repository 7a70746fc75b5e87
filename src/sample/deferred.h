/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SAMPLE_DEFERRED_H
#define PMUTAP_SAMPLE_DEFERRED_H

#include "counter/counter.h"

/*
 * Takes over a sample of the current task, interrupted in user mode, whose stack
 * is not all in memory.  Returns false if it cannot.  Safe in an NMI.
 */
bool pmutap_defer_sample(struct pmutap_counter *counter, struct pt_regs *regs, u64 weight);

/* No sample that was taken over before this call is written after it.  May sleep. */
void pmutap_deferred_cancel(struct pmutap_event *event);

void pmutap_deferred_init(void);
void pmutap_deferred_exit(void);

#endif /* PMUTAP_SAMPLE_DEFERRED_H */
