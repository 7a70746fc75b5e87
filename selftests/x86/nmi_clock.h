/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of the NMI clock have in common. */
#ifndef SELFTESTS_X86_NMI_CLOCK_H
#define SELFTESTS_X86_NMI_CLOCK_H

#include "lib/harness.h"
#include "lib/nmi.h"

#define PERIOD		longer_if_debug(250 * USEC, 8)
#define RUN		(600 * PERIOD)
#define BIG_RING	256

static const struct pmutap_options nmi_clock_options = { .clock = PMUTAP_CLOCK_NMI };

static inline struct perf_event_attr clock_attr(__u64 period)
{
	return sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, period);
}

static inline void start_with(struct sampler *sampler, struct perf_event_attr attr, pid_t pid,
			      int cpu, struct pmutap_options options)
{
	options.clock = PMUTAP_CLOCK_NMI;
	sampler_open_with(sampler, &attr, pid, cpu, &options, BIG_RING);
	event_enable(sampler->fd);
	give_way();
}

static inline struct pmutap_options paced_by(const unsigned long *cpus)
{
	return (struct pmutap_options) {
		.clock = PMUTAP_CLOCK_NMI,
		.pacers = (uintptr_t)cpus,
		.pacers_size = sizeof(*cpus),
	};
}

static inline int refusal(struct pmutap_options options)
{
	struct perf_event_attr attr = clock_attr(PERIOD);

	return open_errno(&attr, 0, -1, &options);
}

/* Stops it; true if the samples are within 5% of one for each period. */
static inline bool kept_its_rate(struct sampler *sampler, __u64 period)
{
	return sampler_balances(sampler) &&
	       is_near(sampler->samples, (double)event_count(sampler->fd) / period, 5, "samples");
}

#endif /* SELFTESTS_X86_NMI_CLOCK_H */
