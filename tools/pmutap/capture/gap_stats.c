// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/gap_stats.h"
#include "perfdata/record.h"
#include "util/alloc.h"

/* What a user may lock for each CPU beyond RLIMIT_MEMLOCK, in the module and by default in perf. */
#define FREE_RING_BYTES	(512 << 10)

static size_t count_rings(const struct sampler *sampler)
{
	size_t count = 0;

	while (pmutap_session_ring(sampler->samples, count))
		count++;
	return count;
}

/* Whether rings of twice the size would fit the memory that we may lock.  Root has no limit. */
static bool can_lock_more(const struct sampler *sampler)
{
	struct rlimit limit;

	return !geteuid() || getrlimit(RLIMIT_MEMLOCK, &limit) ||
	       2 * sampler->ring_bytes <= FREE_RING_BYTES + limit.rlim_cur / count_rings(sampler);
}

void gap_stats_init(struct gap_stats *gaps, const struct sampler *sampler,
		    const struct sampling *sampling, const struct target *target)
{
	uint64_t most = sampler->backend.limits.max_ring_bytes;
	struct perfdata_gap_settings *settings = &gaps->settings;

	*gaps = (struct gap_stats){ sampler, target, .settings.ring_bytes = sampler->ring_bytes };
	gaps->totals = xcalloc(sampler->nr_events, sizeof(*gaps->totals));
	if (most && sampler->ring_bytes >= most)
		settings->flags |= PERFDATA_GAPS_RING_AT_LIMIT;
	else if (!can_lock_more(sampler))
		settings->flags |= PERFDATA_GAPS_RING_LOCKED;
	if (backend_is_module(&sampler->backend))
		settings->budget = sampling_budget(sampling) ?: PMUTAP_BUDGET_DEFAULT;
	else
		settings->flags |= PERFDATA_GAPS_NO_TOTAL;
	if (!sampler->backend.counts_losses)
		settings->flags |= PERFDATA_GAPS_NO_LOSSES;
}

/*
 * A task has a descriptor for each CPU.  Each is enabled whenever the task runs
 * anywhere, but running only while it runs there.
 */
static void read_times(const struct gap_stats *gaps, const struct sampled_event *event,
		       const struct pmutap_count *count, struct perfdata_gap_counts *totals)
{
	const struct target *target = gaps->target;

	/* Only hardware is shared.  On chosen CPUs, a task's time elsewhere looks just the same. */
	if (event->attr.type == PERF_TYPE_SOFTWARE || event->attr.type == PERF_TYPE_TRACEPOINT ||
	    (!target->whole_cpus && target->cpus.count))
		return;
	totals->enabled = count->enabled / (target->whole_cpus ? 1 : count_rings(gaps->sampler));
	totals->running = count->running;
}

/* What cannot be read, as from a pinned event that lost its counter, stays as it was. */
static void read_totals(const struct gap_stats *gaps, int event, struct perfdata_gap_counts *totals)
{
	const struct sampler *sampler = gaps->sampler;
	struct pmutap_count count = { .size = sizeof(count) };
	struct pmutap_stats stats = { .size = sizeof(stats) };

	if (!pmutap_session_count(sampler->samples, event, &count)) {
		read_times(gaps, &sampler->events[event], &count, totals);
		totals->outcomes[PMUTAP_LOST_FULL] = count.lost;
	}
	if (pmutap_session_stats(sampler->samples, event, &stats))
		return;
	memcpy(totals->outcomes, stats.outcomes, sizeof(totals->outcomes));
	totals->throttles = stats.throttles;
	totals->inherit_failures = stats.inherit_failures;
}

void gap_stats_update(struct gap_stats *gaps, const struct stack_counts *aggregated,
		      uint64_t lost_sideband, struct bytes *out)
{
	const struct sampler *sampler = gaps->sampler;

	for (size_t i = 0; i < sampler->nr_events; i++) {
		struct perfdata_gap_counts now = gaps->totals[i];
		struct perfdata_gaps record = {
			.type = PERFDATA_UPDATE_GAPS,
			.id = sampler->events[i].ids[0],
			.settings = gaps->settings,
		};

		read_totals(gaps, i, &now);
		if (!i)
			now.lost_sideband = lost_sideband;
		if (!i && aggregated) {
			now.no_room = aggregated->no_room;
			now.collided = aggregated->collided;
		}
		for (size_t word = 0; word < ARRAY_SIZE(now.all); word++)
			record.counts.all[word] = now.all[word] - gaps->totals[i].all[word];
		gaps->totals[i] = now;
		record_end(out, record_begin(out, PERFDATA_RECORD_EVENT_UPDATE, 0, &record,
					     sizeof(record)));
	}
}
