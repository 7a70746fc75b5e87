// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: pmu-intel+nowatchdog+icount kernel=6.12
/* What is in a sample. */
#include <asm/perf_regs.h>

#include "client.h"

#ifdef __aarch64__
#define ALL_REGS	((1ULL << PERF_REG_ARM64_MAX) - 1)
#define REG_SP		PERF_REG_ARM64_SP
#define REG_PC		PERF_REG_ARM64_PC
#else
/* But for the four data segments, which a 64-bit kernel does not save. */
#define ALL_REGS	(((1ULL << PERF_REG_X86_64_MAX) - 1) & ~(0xfULL << PERF_REG_X86_DS))
#define REG_SP		PERF_REG_X86_SP
#define REG_PC		PERF_REG_X86_IP
#endif

#define SP_AND_PC	(1ULL << REG_SP | 1ULL << REG_PC)

static struct sampler sampler;

static struct perf_event_attr attr_with(__u64 fields)
{
	struct perf_event_attr attr = best_attr(PERIOD);

	attr.sample_type |= fields;
	return attr;
}

static void start(struct perf_event_attr attr)
{
	if (sampler.ring.page)
		sampler_close(&sampler);
	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
}

/* Stop, and return the first sample that was taken in one mode. */
static struct sample first_sample(bool (*in_mode)(const struct sample *sample))
{
	event_disable(sampler.fd);
	for_each_sample(&sampler, sample) {
		if (in_mode(&sample))
			return sample;
	}
	die("no such sample");
}

static struct sample user_sample(struct perf_event_attr attr)
{
	start(attr);
	spin_deep(20, 2 * PERIOD + PERIOD / 2);
	return first_sample(sample_in_user);
}

static struct sample kernel_sample(struct perf_event_attr attr)
{
	start(attr);
	burn_kernel(3 * PERIOD);
	return first_sample(sample_in_kernel);
}

CLIENT(plain_fields)
{
	struct sample sample = user_sample(attr_with(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID |
						     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
						     PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT |
						     PERF_SAMPLE_DATA_SRC));

	IS(sample.misc, PERF_RECORD_MISC_USER);
	HOLDS(IN_CODE(spin, sample.ip));
	IS(sample.pid, getpid());
	IS(sample.tid, gettid());
	IS(sample.identifier, event_id(sampler.fd));
	IS(sample.id, event_id(sampler.fd));
	IS(sample.stream_id, event_id(sampler.fd));
	IS(sample.cpu, 0);
	IS(sample.cpu_reserved, 0);
	IS(sample.period, PERIOD);
	SAME(sample.addr);
	SAME(sample.weight);
	/* Linux 6.1 says "not available" in the low half only. */
	SAME((__u32)sample.data_src);

	sample = kernel_sample(attr_with(0));
	IS(sample.misc, PERF_RECORD_MISC_KERNEL);
	HOLDS(is_kernel_address(sample.ip));
}

CLIENT(a_copy_has_its_own_stream_id)
{
	struct perf_event_attr attr = attr_with(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	int in_child = 0, own_stream = 0;
	struct child child;

	attr.inherit = 1;
	sampler_open(&sampler, &attr, 0, 0);
	/* With an event that is not inherited, the kernel does not swap the two tasks' events. */
	attr = best_attr(0);
	event_open(&attr, 0, -1);
	child_fork(&child, body_spin, (void *)(3 * PERIOD));
	event_enable(sampler.fd);
	child_run(&child);
	for_each_sample(&sampler, sample) {
		IS(sample.id, event_id(sampler.fd));
		in_child += sample.pid == (__u32)child.pid;
		own_stream += sample.stream_id != sample.id;
	}
	IS(in_child, 3);
	IS(own_stream, 3);
}

CLIENT(clocks)
{
	static const clockid_t clocks[] = {
		CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI,
	};
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						    PERIOD);

	attr.use_clockid = 1;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		__u64 before = clock_ns(clocks[i]), time;

		note_case("clock %d", clocks[i]);
		attr.clockid = clocks[i];
		time = user_sample(attr).time;
		BETWEEN(time, before + PERIOD, clock_ns(clocks[i]));
	}
}

CLIENT(read_in_a_sample)
{
	struct sample sample = user_sample(attr_with(PERF_SAMPLE_READ));
	const struct reading *reading = (const void *)sample.read;

	IS(sample.nr_read * sizeof(__u64), sizeof(*reading));
	ABOUT(reading->value, sampler.samples * PERIOD, 2);
	ABOUT(reading->enabled, sampler.samples * PERIOD, 2);
	ABOUT(reading->running, sampler.samples * PERIOD, 2);
	IS(reading->id, event_id(sampler.fd));
	IS(reading->lost, 0);
}

CLIENT(a_group_read_in_its_leaders_samples)
{
	struct perf_event_attr attr = attr_with(PERF_SAMPLE_READ);
	int member;

	attr.read_format |= PERF_FORMAT_GROUP;
	sampler_open(&sampler, &attr, 0, -1);
	member = open_enabled(software_attr(PERF_COUNT_SW_TASK_CLOCK), sampler.fd);
	take_samples(sampler.fd, 4);
	for_each_sample(&sampler, sample) {
		const struct group_reading *group = (const void *)sample.read;

		IS(group->nr, 2);
		IS(group->members[1].id, event_id(member));
		ABOUT(group->running, sampler.samples * PERIOD, 3);
		ABOUT(group->members[0].value, sampler.samples * PERIOD, 3);
		ABOUT(group->members[1].value, sampler.samples * PERIOD, 3);
	}
	IS(sampler.samples, 4);
}

CLIENT(user_call_chains)
{
	struct perf_event_attr attr = attr_with(PERF_SAMPLE_CALLCHAIN);
	struct sample sample = user_sample(attr);
	struct frames frames = sample_frames(&sample, PERF_CONTEXT_USER);

	IS(sample.chain[0], PERF_CONTEXT_USER);
	IS(frames.ip[0], sample.ip);
	for (int i = 1; i <= 20; i++)
		HOLDS(IN_CODE(spin_deep, frames.ip[i]));
	SAME(frames.ip[21]);

	attr.sample_max_stack = 5;
	sample = user_sample(attr);
	IS(sample_frames(&sample, PERF_CONTEXT_USER).nr, 5);
	attr.exclude_callchain_user = 1;
	IS(user_sample(attr).nr_chain, 0);
}

CLIENT(kernel_call_chains)
{
	struct perf_event_attr attr = attr_with(PERF_SAMPLE_CALLCHAIN);
	struct sample sample = kernel_sample(attr);
	struct frames frames = sample_frames(&sample, PERF_CONTEXT_KERNEL);

	IS(sample.chain[0], PERF_CONTEXT_KERNEL);
	IS(frames.ip[0], sample.ip);
	BETWEEN(frames.nr, 2, 40);
	BETWEEN(sample_frames(&sample, PERF_CONTEXT_USER).nr, 1, 40);

	/* The limit is for both parts together. */
	attr.sample_max_stack = 2;
	sample = kernel_sample(attr);
	IS(sample_frames(&sample, PERF_CONTEXT_KERNEL).nr, 2);
	IS(sample_frames(&sample, PERF_CONTEXT_USER).nr, 0);

	attr.sample_max_stack = 0;
	attr.exclude_callchain_kernel = 1;
	IS(kernel_sample(attr).chain[0], PERF_CONTEXT_USER);
}

static __u64 reg(const struct sample_regs *regs, __u64 mask, int number)
{
	return regs->values[__builtin_popcountll(mask & ((1ULL << number) - 1))];
}

CLIENT(registers)
{
	struct perf_event_attr attr = attr_with(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR);
	__u64 frame = (uintptr_t)__builtin_frame_address(0);
	struct sample sample;

	attr.sample_regs_user = ALL_REGS;
	attr.sample_regs_intr = ALL_REGS;
	sample = user_sample(attr);
	IS(sample.regs_user.abi, PERF_SAMPLE_REGS_ABI_64);
	IS(sample.regs_intr.abi, PERF_SAMPLE_REGS_ABI_64);
	IS(reg(&sample.regs_user, ALL_REGS, REG_PC), sample.ip);
	BETWEEN(reg(&sample.regs_user, ALL_REGS, REG_SP), frame - 8192, frame);
	IS(memcmp(sample.regs_user.values, sample.regs_intr.values,
		  __builtin_popcountll(ALL_REGS) * sizeof(__u64)), 0);

	attr.sample_regs_intr = SP_AND_PC;
	sample = kernel_sample(attr);
	IS(reg(&sample.regs_intr, SP_AND_PC, REG_PC), sample.ip);
	HOLDS(is_kernel_address(reg(&sample.regs_intr, SP_AND_PC, REG_SP)));
	HOLDS(!is_kernel_address(reg(&sample.regs_user, ALL_REGS, REG_PC)));
	BETWEEN(reg(&sample.regs_user, ALL_REGS, REG_SP), frame - 8192, frame);
}

static struct perf_event_attr stack_attr(__u32 bytes)
{
	struct perf_event_attr attr = attr_with(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);

	attr.sample_regs_user = SP_AND_PC;
	attr.sample_stack_user = bytes;
	return attr;
}

CLIENT(user_stack)
{
	char marker[] = "on the stack";
	struct sample sample;
	__u64 sp, top;

	asm volatile("" : : "r" (marker) : "memory");
	sample = user_sample(stack_attr(4096));
	sp = reg(&sample.regs_user, SP_AND_PC, REG_SP);
	IS(sample.stack_size, 4096);
	BETWEEN(sample.stack_dyn_size, (uintptr_t)marker - sp + sizeof(marker), 4096);
	IS(strcmp(sample.stack + ((uintptr_t)marker - sp), marker), 0);

	/* The record must fit its header's size field, and the copy ends with the stack. */
	top = touch_stack();
	sample = user_sample(stack_attr(65528));
	DIFFERS(sample.stack_size, 65448, 64904);
	/* arm64's copy drops what it had read ahead of a fault. */
	sp = reg(&sample.regs_user, SP_AND_PC, REG_SP);
	BETWEEN(top - sp - sample.stack_dyn_size, 0, 128);
	HOLDS(sample.stack_dyn_size < sample.stack_size);
	IS(user_sample(stack_attr(0)).stack_size, 0);
}

CLIENT(a_kernel_thread_has_no_user_side)
{
	struct perf_event_attr attr = stack_attr(512);
	int idle = 0;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_open(&sampler, &attr, -1, 0);
	event_enable(sampler.fd);
	sleep_ns(50 * PERIOD);
	event_disable(sampler.fd);
	for_each_sample(&sampler, sample) {
		if (sample.pid)
			continue;
		idle++;
		IS(sample.regs_user.abi, PERF_SAMPLE_REGS_ABI_NONE);
		IS(sample.stack_size, 0);
		IS(sample_frames(&sample, PERF_CONTEXT_USER).nr, 0);
	}
	BETWEEN(idle, 1, 51);
}

TEST_HARNESS_MAIN
