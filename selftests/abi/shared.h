/* SPDX-License-Identifier: GPL-2.0-only */
/* Hardware events on the kernel's counters. */
#ifndef SELFTESTS_ABI_SHARED_H
#define SELFTESTS_ABI_SHARED_H

#include "lib/harness.h"
#include "lib/watchdog.h"

#define WORK	(20 * MSEC)
#define PERIOD	(WORK / 100)

static inline struct perf_event_attr user_cycles(__u64 period)
{
	struct perf_event_attr attr =
		sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);

	attr.exclude_kernel = 1;
	return attr;
}

/* A descriptor or a negative errno.  The test fails if no kernel counter feeds the event. */
static inline int try_shared(struct open_request request, __u64 flags)
{
	struct pmutap_options options = { .counters = PMUTAP_COUNTERS_SHARED, .flags = flags };
	int fd;

	request.options = &options;
	fd = event_request(ON_MODULE, &request);
	if (fd >= 0 && !(event_stats(fd).flags & PMUTAP_STATS_SHARED))
		die("the event is not on shared counters");
	return fd;
}

static inline int open_shared(struct perf_event_attr *attr, pid_t pid, int cpu, __u64 flags)
{
	int fd = try_shared((struct open_request){ attr, pid, cpu, -1 }, flags);

	if (fd < 0)
		die("cannot open a shared event: %s. %s", strerror(-fd), last_reason());
	return fd;
}

static inline void sample_shared(struct sampler *sampler, struct perf_event_attr *attr, pid_t pid,
				 int cpu, __u64 flags)
{
	sampler_attach(sampler, attr, open_shared(attr, pid, cpu, flags), RING_PAGES);
}

/* On x86 the watchdog stays, as on a stock boot.  See watchdog.h for why it does not on Arm. */
static inline bool free_the_punctual_counter(void)
{
#ifdef __aarch64__
	return watchdog_stop();
#else
	return false;
#endif
}

#endif /* SELFTESTS_ABI_SHARED_H */
