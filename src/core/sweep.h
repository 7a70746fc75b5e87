/* SPDX-License-Identifier: GPL-2.0-only */
/* All of these may sleep, and do nothing for an event that does not sweep. */
#ifndef PMUTAP_CORE_SWEEP_H
#define PMUTAP_CORE_SWEEP_H

#include "core/types.h"

int pmutap_sweep_start(struct pmutap_event *event, u64 period);
void pmutap_sweep_stop(struct pmutap_event *event);

/* One pass, here and now. */
void pmutap_sweep_flush(struct pmutap_event *event);

#endif /* PMUTAP_CORE_SWEEP_H */
