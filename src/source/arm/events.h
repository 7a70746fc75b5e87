/* SPDX-License-Identifier: GPL-2.0-only */
/* From a perf_event_attr to a PMUv3 event number and filter. */
#ifndef PMUTAP_SOURCE_ARM_EVENTS_H
#define PMUTAP_SOURCE_ARM_EVENTS_H

#include <linux/types.h>

struct pmutap_attr;

/*
 * The architectural event behind a generic or cache event, out of those whose
 * bits are set in @implemented.  -ENOENT if there is none, -EINVAL if @config
 * makes no sense.
 */
int pmutap_pmuv3_event(u32 type, u32 config, u64 implemented);

/* PMEVTYPER's filter for the exclude bits. */
u32 pmutap_pmuv3_filter(const struct pmutap_attr *attr);

#endif /* PMUTAP_SOURCE_ARM_EVENTS_H */
