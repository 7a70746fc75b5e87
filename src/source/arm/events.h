/* SPDX-License-Identifier: GPL-2.0-only */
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
