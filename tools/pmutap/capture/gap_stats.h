/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading the events' statistics of what they have missed, such as lost and skipped
 * samples, and turning them into PERFDATA_UPDATE_GAPS records.
 */
#ifndef PMUTAP_CAPTURE_GAP_STATS_H
#define PMUTAP_CAPTURE_GAP_STATS_H

#include "capture/sampler.h"
#include "perfdata/gaps.h"
#include "util/bytes.h"

struct gap_stats {
	const struct sampler *sampler;
	const struct target *target;
	struct perfdata_gap_settings settings;
	struct perfdata_gap_counts *totals;	/* for each event, as last written */
};

void gap_stats_init(struct gap_stats *gaps, const struct sampler *sampler,
		    const struct sampling *sampling, const struct target *target);
/*
 * Append one record for each event, with what it has missed since the last call.
 * @aggregated may be NULL.  Reading the statistics may interrupt every CPU, so do not call
 * this on every pass over the rings.
 */
void gap_stats_update(struct gap_stats *gaps, const struct stack_counts *aggregated,
		      uint64_t lost_sideband, struct bytes *out);

#endif
