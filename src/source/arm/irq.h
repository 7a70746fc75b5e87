/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU's interrupt, on a machine where no built-in driver has taken it. */
#ifndef PMUTAP_SOURCE_ARM_IRQ_H
#define PMUTAP_SOURCE_ARM_IRQ_H

#include <linux/interrupt.h>

/* These may sleep.  A machine without a PMU node is no error. */
int pmutap_pmuv3_irq_init(irq_handler_t handler);
void pmutap_pmuv3_irq_exit(void);

bool pmutap_pmuv3_irq_owned(void);

/* For this CPU, if the interrupt is ours. */
void pmutap_pmuv3_irq_enable(void);
void pmutap_pmuv3_irq_disable(void);

#endif /* PMUTAP_SOURCE_ARM_IRQ_H */
