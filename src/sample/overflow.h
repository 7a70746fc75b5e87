/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SAMPLE_OVERFLOW_H
#define PMUTAP_SAMPLE_OVERFLOW_H

#include "source/source.h"

/* A meter's expire callback. */
void pmutap_overflow(struct pmutap_meter *meter, struct pt_regs *regs);

int pmutap_overflow_init(void);
void pmutap_overflow_exit(void);

#endif /* PMUTAP_SAMPLE_OVERFLOW_H */
