// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <unistd.h>

#include "process/proc.h"
#include "serve/metrics.h"

static const char * const kinds[NR_PROFILE_KINDS] = { "cpu", "wall" };

static const char * const outcomes[PMUTAP_NR_OUTCOMES] = {
	[PMUTAP_DELIVERED]		= "delivered",
	[PMUTAP_LOST_FULL]		= "lost_ring_full",
	[PMUTAP_LOST_PAUSED]		= "lost_ring_paused",
	[PMUTAP_LOST_NO_RING]		= "lost_no_ring",
	[PMUTAP_FILTERED_MODE]		= "filtered_mode",
	[PMUTAP_FILTERED_IDLE]		= "filtered_idle",
	[PMUTAP_FILTERED_GUEST]		= "filtered_guest",
	[PMUTAP_FILTERED_TASK]		= "filtered_task",
	[PMUTAP_FILTERED_BPF]		= "filtered_bpf",
	[PMUTAP_FILTERED_SHORT]		= "filtered_short",
	[PMUTAP_SKIPPED_BUSY]		= "skipped_busy",
	[PMUTAP_SKIPPED_IDLE]		= "skipped_idle",
	[PMUTAP_SKIPPED_LATE]		= "skipped_late",
	[PMUTAP_SKIPPED_THROTTLED]	= "skipped_over_budget",
	[PMUTAP_SKIPPED_BPF]		= "skipped_bpf",
};

static void declare(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_by_kind(FILE *out, const char *name, const char *help, uint64_t cpu, uint64_t wall)
{
	declare(out, name, "counter", help);
	fprintf(out, "%s{profile=\"%s\"} %" PRIu64 "\n", name, kinds[PROFILE_CPU], cpu);
	fprintf(out, "%s{profile=\"%s\"} %" PRIu64 "\n", name, kinds[PROFILE_WALL], wall);
}

static void put_single(FILE *out, const char *name, const char *type, const char *help, double value)
{
	declare(out, name, type, help);
	fprintf(out, "%s %.15g\n", name, value);
}

void metrics_print(FILE *out, const struct pool *pool, const struct request_counts *requests)
{
	const struct line_of_workers *cpu = &pool->lines[PROFILE_CPU], *wall = &pool->lines[PROFILE_WALL];
	const struct worker_totals totals[NR_PROFILE_KINDS] = { line_totals(cpu), line_totals(wall) };

	declare(out, "pmutap_samples_total", "counter", "Sampling periods that have ended, by what became of them.");
	for (int kind = 0; kind < NR_PROFILE_KINDS; kind++)
		for (int outcome = 0; outcome < PMUTAP_NR_OUTCOMES; outcome++)
			fprintf(out, "pmutap_samples_total{profile=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", kinds[kind],
				outcomes[outcome], totals[kind].outcomes[outcome]);
	put_by_kind(out, "pmutap_lost_process_records_total", "Lost records of processes and their mappings.",
		    totals[PROFILE_CPU].lost_sideband, totals[PROFILE_WALL].lost_sideband);
	put_by_kind(out, "pmutap_workers_started_total", "Sampling processes that were started.", cpu->started, wall->started);
	put_by_kind(out, "pmutap_workers_failed_total", "Those that crashed or hung.", cpu->failed, wall->failed);

	declare(out, "pmutap_http_requests_total", "counter", "Requests that were answered, by status.");
	for (size_t status = 0; status < ARRAY_SIZE(requests->by_status); status++)
		if (requests->by_status[status])
			fprintf(out, "pmutap_http_requests_total{code=\"%zu\"} %" PRIu64 "\n", status,
				requests->by_status[status]);
	put_single(out, "pmutap_http_connections_dropped_total", "counter",
		   "Connections that were too slow, or had to make room for others.", requests->dropped);
	put_single(out, "pmutap_profiles_in_progress", "gauge", "Profiles that clients are waiting for.", pool->nr_jobs);

	put_single(out, "pmutap_sampling_budget_ratio", "gauge",
		   "The share of each CPU that the kernel may spend on one profile's samples; 0 without the module.",
		   sampling_budget(&cpu->settings.sampling) / 1e6);
	put_single(out, "process_cpu_seconds_total", "counter", "CPU time of the server and all its helpers.",
		   (proc_cpu_time(getpid()) + totals[PROFILE_CPU].cpu_time + totals[PROFILE_WALL].cpu_time) / 1e9);
	put_single(out, "process_resident_memory_bytes", "gauge", "Their resident memory, rings included.",
		   proc_memory(getpid(), "VmRSS") + cpu->elder.report.resident + cpu->younger.report.resident +
		   wall->elder.report.resident + wall->younger.report.resident);
}
