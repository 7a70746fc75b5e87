/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_IRQ_WORK_H
#define PMUTAP_COMPAT_IRQ_WORK_H

#include <linux/irq_work.h>

/* 5.11 added this.  On PREEMPT_RT the flag keeps the work in the interrupt. */
#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(fn) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (fn) })
#endif

#endif /* PMUTAP_COMPAT_IRQ_WORK_H */
