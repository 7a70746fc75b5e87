// SPDX-License-Identifier: GPL-2.0-only
/* The perf client: opening, mapping and draining. */
#include <linux/bpf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

/* What pmutap record asks for when it is not told otherwise. */
#define WALL_IDLE_PERIOD	SEC

struct perf_event_attr counter_attr(enum source source)
{
	bool cycles = source == CYCLES || source == SHARED_CYCLES;

	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
	};
}

int open_event(struct perf_event_attr *attr, enum source source, pid_t pid, int cpu)
{
	static const struct pmutap_options options[] = {
		[CYCLES] = { .counters = PMUTAP_COUNTERS_DIRECT },
		[SHARED_CYCLES] = { .counters = PMUTAP_COUNTERS_SHARED },
		[NMI_CLOCK] = { .clock = PMUTAP_CLOCK_NMI },
		[WALL_CLOCK] = { .clock = PMUTAP_CLOCK_WALL, .idle_period = WALL_IDLE_PERIOD },
		[WALL_WAITS] = {
			.clock = PMUTAP_CLOCK_WALL, .idle_period = WALL_IDLE_PERIOD, .flags = PMUTAP_F_WAITS,
		},
		[WALL_LIGHT] = { .clock = PMUTAP_CLOCK_WALL, .flags = PMUTAP_F_WALL_LIGHT },
	};
	struct pmutap_options chosen = options[source];
	const struct open_request request = {
		.attr = attr,
		.pid = pid,
		.cpu = cpu,
		.group_fd = -1,
		.options = bench.module ? &chosen : NULL,
	};
	int fd;

	chosen.flags |= bench.flags;
	fd = event_request(bench.module ? ON_MODULE : ON_PERF, &request);
	if (fd < 0)
		unavailable("cannot open the event: %s", *last_reason() ? last_reason() : strerror(-fd));
	return fd;
}

/* Observe the caller as @setup asks, and return the event that runs on its CPU. */
int open_observer(struct perf_event_attr *attr, const struct setup *setup)
{
	int fd;

	attr->inherit = setup->threads || setup->every_cpu;
	if (!attr->inherit)
		return open_event(attr, setup->source, 0, -1);

	for (int cpu = 0; setup->every_cpu && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		if (cpu != bench.cpu)
			open_event(attr, setup->source, 0, cpu);
	}
	fd = open_event(attr, setup->source, 0, bench.cpu);
	start_sleepers(setup->threads);
	return fd;
}

struct tally map_ring(int fd, size_t bytes)
{
	struct tally tally = { .fd = fd };

	ring_map(&tally.ring, fd, bytes / page_size());
	return tally;
}

/* Consume the ring.  Its samples hold SAMPLE_BASIC, then perhaps a call chain. */
void drain(struct tally *tally)
{
	enum { LOST_COUNT = 2, SAMPLE_IP = 1, SAMPLE_TIME = 3, SAMPLE_CHAIN = 5 };
	const struct perf_event_header *header;

	while ((header = ring_next(&tally->ring))) {
		const __u64 *words = (const __u64 *)header;

		if (header->type == PERF_RECORD_LOST)
			tally->lost += words[LOST_COUNT];
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		tally->samples++;
		tally->last_time = words[SAMPLE_TIME];
		if (header->size > SAMPLE_CHAIN * sizeof(*words) && IN_CODE(spin, words[SAMPLE_IP]))
			tally->last_chain = words[SAMPLE_CHAIN];
	}
}

/* Attach "return 1", so that all that is measured is the way in and out. */
void attach_bpf(int fd)
{
	static const struct bpf_insn keep[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr load;
	int program;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	load.insns = (unsigned long)keep;
	load.insn_cnt = sizeof(keep) / sizeof(*keep);
	load.license = (unsigned long)"GPL";
	program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (program < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
		unavailable("BPF: %m");
}
