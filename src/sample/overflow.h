/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking a sample when a counter's period ends: the budget, the filters, and the record. */
#ifndef PMUTAP_SAMPLE_OVERFLOW_H
#define PMUTAP_SAMPLE_OVERFLOW_H

#include "source/source.h"

struct pmutap_event;

/* The "expire" callback for the meters of @event. */
pmutap_expire_fn *pmutap_overflow_for(const struct pmutap_event *event);

int pmutap_overflow_init(void);
void pmutap_overflow_exit(void);

#endif /* PMUTAP_SAMPLE_OVERFLOW_H */
