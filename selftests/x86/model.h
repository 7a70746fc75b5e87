/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The counter driver on the register model (selftests/modules/pmu_model).
 * There a nanosecond has one cycle, half an instruction and an eighth of a
 * branch.  The model itself warns of any access that would fault or do harm.
 */
#ifndef SELFTESTS_X86_MODEL_H
#define SELFTESTS_X86_MODEL_H

#include "lib/harness.h"
#include "lib/nmi.h"

#define REGISTERS	"/sys/module/pmu_model/parameters/registers"
#define PERIOD		longer_if_debug(250 * USEC, 8)
#define RUN		(60 * PERIOD)

static char registers_at_load[1024];

static inline void remove_all(void)
{
	module_remove("model_watchdog");
	module_remove("pmutap_on_model");
	module_remove("pmu_model");
	module_remove("pmutap");
}

static inline void boot_model(const char *parameters)
{
	remove_all();
	prepare_for_nmis();
	if (module_try_insert("pmu_model", parameters))
		die("the model refused %s", parameters);
	must(read_text(REGISTERS, registers_at_load, sizeof(registers_at_load)));
	if (module_try_insert("pmutap_on_model", ""))
		die("the driver would not load on %s", parameters);
}

static inline bool registers_are_as_found(void)
{
	char now[sizeof(registers_at_load)];

	must(read_text(REGISTERS, now, sizeof(now)));
	if (strcmp(now, registers_at_load))
		fprintf(TH_LOG_STREAM, "# registers were:\n%s# and are:\n%s", registers_at_load, now);
	return !strcmp(now, registers_at_load);
}

static inline int start_counting(__u32 type, __u64 config, pid_t pid, int cpu)
{
	struct perf_event_attr attr = counting_attr(type, config);
	int fd = event_open(&attr, pid, cpu);

	event_enable(fd);
	return fd;
}

/* Closes the event, and gives its count for each nanosecond that it ran. */
static inline double final_rate(int fd)
{
	struct reading reading = event_read(fd);

	close(fd);
	return (double)reading.value / reading.running;
}

static inline double rate_of(__u32 type, __u64 config)
{
	int fd = start_counting(type, config, 0, -1);

	spin(RUN / 10);
	return final_rate(fd);
}

static inline int refusal(__u32 type, __u64 config, int cpu)
{
	struct perf_event_attr attr = counting_attr(type, config);

	return open_errno(&attr, 0, cpu, NULL);
}

static inline bool reason_has(const char *text)
{
	if (!strstr(last_reason(), text))
		fprintf(TH_LOG_STREAM, "# the reason was: %s\n", last_reason());
	return strstr(last_reason(), text);
}

static inline void start_sampling(struct sampler *sampler, __u64 event, __u64 period)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, event, period);

	sampler_open(sampler, &attr, 0, -1);
	event_enable(sampler->fd);
}

/* Stops and closes it; true if every period is accounted for, and this share was sampled. */
static inline bool sampled(struct sampler *sampler, double share)
{
	bool good = sampler_balances(sampler);
	double periods = event_count(sampler->fd) / sampler->attr.sample_period;

	good &= is_within(event_stats(sampler->fd).triggers, periods - 1, periods, "triggers");
	good &= is_within(sampler->samples, share * periods, periods, "samples") && periods > 20;
	sampler_close(sampler);
	return good;
}

/* How many cycle counters fit in one group, all of them counting. */
static inline int largest_group(int cpu)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int fds[16] = { event_open(&attr, -1, cpu) }, nr;

	attr.disabled = 0;
	for (nr = 1; nr < 16; nr++) {
		fds[nr] = event_open_on(ON_MODULE, &attr, -1, cpu, fds[0], 0);
		if (fds[nr] < 0)
			break;
	}
	event_enable(fds[0]);
	spin(RUN / 10);
	for (int i = nr - 1; i >= 0; i--)
		if (!is_near(final_rate(fds[i]), 1, 5, "a member's rate"))
			return -1;
	return nr;
}

#endif /* SELFTESTS_X86_MODEL_H */
