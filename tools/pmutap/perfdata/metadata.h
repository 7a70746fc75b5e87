/* SPDX-License-Identifier: GPL-2.0-only */
/* What perf.data says about a recording, as against what happened in it. */
#ifndef PMUTAP_PERFDATA_METADATA_H
#define PMUTAP_PERFDATA_METADATA_H

#include "profile/profile.h"

/* Each returns false if its input is malformed, and ignores what it has no use for. */
bool feature_read(struct profile *profile, uint64_t feature, const void *data, size_t size);
/* The same from the records that a pipe has instead: ATTR, FEATURE and EVENT_UPDATE. */
bool feature_read_record(struct profile *profile, const struct perf_event_header *record);

#endif
