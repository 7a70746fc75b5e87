/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking a sample when a counter's period ends: the budget, the filters, and the record. */
#ifndef PMUTAP_SAMPLE_OVERFLOW_H
#define PMUTAP_SAMPLE_OVERFLOW_H

#include "source/source.h"

/* The "expire" callback of struct pmutap_meter. */
void pmutap_overflow(struct pmutap_meter *meter, struct pt_regs *regs, u64 now);

int pmutap_overflow_init(void);
void pmutap_overflow_exit(void);

#endif /* PMUTAP_SAMPLE_OVERFLOW_H */
