/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The direct driver on the emulated PMU (selftests/qemu), which can be made any
 * of several parts while the kernel's perf has no hardware event.  A nanosecond
 * there has one cycle, half an instruction and an eighth of a branch.
 */
#ifndef SELFTESTS_X86_PARTS_H
#define SELFTESTS_X86_PARTS_H

#include <cpuid.h>

#include "lib/harness.h"
#include "lib/nmi.h"
#include "qemu/control.h"

#define PERIOD		longer_if_debug(250 * USEC, 8)
#define RUN		(60 * PERIOD)
#define MAX_CPUS	2

/* What the emulator is to be; see enum emu_request. */
struct machine {
	enum emu_part part;
	enum emu_pretence pretence;
	unsigned int firmware;
	bool acknowledged;
	unsigned int nmi_delay;
};

static const struct pmutap_options direct = { .counters = PMUTAP_COUNTERS_DIRECT };
static __u64 registers_at_load[MAX_CPUS][EMU_NR_REGISTERS];

static inline __u64 emulator(enum emu_request request, unsigned int argument)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(request, argument, eax, ebx, ecx, edx);
	if (ebx != EMU_SIGNATURE)
		die("request %#x was not understood; this test needs scripts/vm --pmu", request);
	return (__u64)edx << 32 | eax;
}

static inline __u64 peek(int cpu, unsigned int reg)
{
	return emulator(EMU_GET_REGISTER, cpu << 8 | reg);
}

/* The module reads CPUID when it is loaded. */
static inline void load_on(struct machine machine)
{
	module_remove("pmutap");
	prepare_for_nmis();
	emulator(EMU_SET_PART, machine.part);
	emulator(EMU_SET_PRETENCE, machine.pretence);
	emulator(EMU_SET_FIRMWARE, machine.firmware);
	emulator(EMU_SET_ACKNOWLEDGED, machine.acknowledged);
	emulator(EMU_SET_NMI_DELAY, machine.nmi_delay);
	for (int cpu = 0; cpu < MAX_CPUS && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		for (int reg = 0; reg < EMU_NR_REGISTERS; reg++)
			registers_at_load[cpu][reg] = peek(cpu, reg);
	if (module_try_insert("pmutap", ""))
		die("the module would not load on part %d", machine.part);
}

#define LOAD_ON(...)	load_on((struct machine) { __VA_ARGS__ })

/* For a case in which the kernel's driver takes part. */
static inline void load_as_booted(void)
{
	module_remove("pmutap");
	prepare_for_nmis();
	if (module_try_insert("pmutap", ""))
		die("the module would not load");
}

/* For a teardown.  True if the driver did nothing that enum emu_offence lists. */
static inline bool unload(void)
{
	__u64 offences;

	module_remove("pmutap");
	offences = emulator(EMU_GET_OFFENCES, 0);
	emulator(EMU_RESET, 0);
	if (offences)
		fprintf(TH_LOG_STREAM, "# offences: %#llx\n", offences);
	return !offences;
}

static inline bool registers_are_as_found(void)
{
	bool same = true;

	for (int cpu = 0; cpu < MAX_CPUS && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		for (int reg = 0; reg < EMU_NR_REGISTERS; reg++) {
			if (peek(cpu, reg) == registers_at_load[cpu][reg])
				continue;
			fprintf(TH_LOG_STREAM, "# register %d of CPU %d was %#llx, and is %#llx\n",
				reg, cpu, registers_at_load[cpu][reg], peek(cpu, reg));
			same = false;
		}
	}
	return same;
}

/* A descriptor or a negative errno. */
static inline int try_member(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	return event_request(ON_MODULE, &(struct open_request) { attr, pid, cpu, leader, 0, &direct });
}

static inline int start_counting(__u32 type, __u64 config, pid_t pid, int cpu)
{
	struct perf_event_attr attr = counting_attr(type, config);
	int fd = event_open_with(&attr, pid, cpu, &direct);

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

	return open_errno(&attr, 0, cpu, &direct);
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

	sampler_open_with(sampler, &attr, 0, -1, &direct, RING_PAGES);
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

/* How many cycle counters fit in one group, all of them counting.  This moves to @cpu. */
static inline int largest_group(int cpu)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int fds[16] = { event_open_with(&attr, -1, cpu, &direct) }, nr;

	pin_to_cpu(cpu);
	attr.disabled = 0;
	for (nr = 1; nr < 16; nr++) {
		fds[nr] = try_member(&attr, -1, cpu, fds[0]);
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

#endif /* SELFTESTS_X86_PARTS_H */
