/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * PMUTAP_F_FINISH_STACKS: a sample whose user stack is not all in memory is deferred
 * until its task can fault the missing pages in.
 */
#ifndef PMUTAP_SAMPLE_DEFERRED_H
#define PMUTAP_SAMPLE_DEFERRED_H

#include "counter/counter.h"

/*
 * Defers a sample of the current task, which was interrupted in user mode.  Returns
 * false if it cannot, and then the caller writes the sample as it is.  Safe in an NMI.
 */
bool pmutap_defer_sample(struct pmutap_counter *counter, struct pt_regs *regs, u64 weight);

/* Begins a new epoch, so that no record deferred before this is written after it.  May sleep. */
void pmutap_deferred_cancel(struct pmutap_event *event);

void pmutap_deferred_init(void);
void pmutap_deferred_exit(void);

#endif /* PMUTAP_SAMPLE_DEFERRED_H */
