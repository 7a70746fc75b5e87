// SPDX-License-Identifier: GPL-2.0-only
/* Keep the samples that match an expression. */
#include "facts.bpf.h"

SEC("perf_event")
int pmutap_filter(struct bpf_perf_event_data *ctx)
{
	struct facts facts;

	find_facts(ctx, &facts);
	return filter_keeps(&facts);
}
