// SPDX-License-Identifier: GPL-2.0-only
/* The BPF program for --filter: it keeps the samples that match the expression. */
#include "facts.bpf.h"

SEC("perf_event")
int pmutap_filter(struct bpf_perf_event_data *ctx)
{
	struct facts facts;

	find_facts(ctx, &facts);
	return filter_keeps(&facts);
}
