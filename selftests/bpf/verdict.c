// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.12
// ldflags: -lbpf
/* PERF_EVENT_IOC_SET_BPF: what a program decides, what it sees, and how long it stays. */
#include "contexts.h"
#include "verdict.skel.h"

#define PERIOD	MSEC

FIXTURE(bpf) {
	struct verdict_bpf *skel;
};

FIXTURE_SETUP(bpf)
{
	self->skel = verdict_bpf__open_and_load();
	ASSERT_NE(NULL, self->skel);
}

FIXTURE_TEARDOWN(bpf)
{
	verdict_bpf__destroy(self->skel);
}

static void spin_and_sleep(void *unused)
{
	for (int i = 0; i < 30; i++) {
		spin(PERIOD);
		sleep_ns(MSEC);
	}
}

TEST_F(bpf, zero_drops_the_sample_of_every_source)
{
	struct perf_event_attr sources[] = {
		best_attr(PERIOD),
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, PERIOD),
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, PERIOD),
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct sampler sampler;
		__u64 runs;

		self->skel->bss->runs = 0;
		sampler_open(&sampler, &sources[i], 0, -1);
		ASSERT_EQ(0, set_program(sampler.fd, self->skel->progs.keep_every_third));
		event_enable(sampler.fd);
		spin_and_sleep(NULL);
		EXPECT_TRUE(sampler_balances(&sampler));

		runs = self->skel->bss->runs;
		EXPECT_WITHIN(runs, 28, 45);
		EXPECT_EQ(runs / 3, sampler.samples);
		EXPECT_EQ(runs - runs / 3, event_outcome(sampler.fd, PMUTAP_FILTERED_BPF));
		sampler_close(&sampler);
	}
}

TEST_F(bpf, runs_in_children_and_without_a_ring)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	__u64 runs;
	int fd;

	attr.inherit = 1;
	fd = event_open(&attr, 0, -1);
	ASSERT_EQ(0, set_program(fd, self->skel->progs.keep_every_third));
	event_enable(fd);
	run_in_child(spin_and_sleep, NULL);
	event_disable(fd);

	runs = self->skel->bss->runs;
	EXPECT_WITHIN(runs, 28, 36);
	EXPECT_EQ(runs / 3, event_outcome(fd, PMUTAP_LOST_NO_RING));
	EXPECT_TRUE(stats_balance(fd, 0));
}

/* Stacks share a map's buckets as their addresses happen to hash, and the latest one stays. */
static const struct sighting *last_with_same_id(const struct sighting *seen,
						const struct sighting *end)
{
	while ((--end)->user_id != seen->user_id)
		;
	return end;
}

/* The program and the ring are told of the same samples, and must agree. */
TEST_F(bpf, sees_the_sampled_registers_stack_and_count)
{
	struct pmutap_options jitter = { .flags = PMUTAP_F_JITTER };
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sighting *seen = self->skel->bss->seen, *end;
	int in_spin = 0, in_kernel = 0;
	struct sampler sampler;
	__u64 stored[DEPTH];

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_READ;
	attr.read_format = FORMAT_TIMES;
	sampler_open_with(&sampler, &attr, 0, -1, &jitter, RING_PAGES);
	ASSERT_EQ(0, set_program(sampler.fd, self->skel->progs.look_around));
	event_enable(sampler.fd);
	spin_deep(8, 15 * PERIOD);
	burn_kernel(15 * PERIOD);
	event_disable(sampler.fd);
	ASSERT_LE(self->skel->bss->runs, ARRAY_SIZE(self->skel->bss->seen));
	end = seen + self->skel->bss->runs;

	for_each_sample(&sampler, sample) {
		struct frames user = sample_frames(&sample, PERF_CONTEXT_USER);

		EXPECT_EQ(sample.ip, seen->ip);
		EXPECT_EQ(sample.period, seen->period);
		EXPECT_EQ(0, seen->addr);
		/* The record's values are read a moment after the program's. */
		EXPECT_WITHIN(sample.read[0] - seen->value.counter, 0, PERIOD / 10);
		EXPECT_WITHIN(sample.read[1] - seen->value.enabled, 0, PERIOD / 10);
		EXPECT_WITHIN(sample.read[2] - seen->value.running, 0, PERIOD / 10);
		EXPECT_EQ(sample_in_kernel(&sample) ? sample.ip : 0, seen->kernel[0]);
		EXPECT_EQ(user.ip[0], seen->user[0]);
		in_kernel += sample_in_kernel(&sample);
		if (IN_CODE(spin, sample.ip) && user.nr >= ARRAY_SIZE(stored)) {
			EXPECT_EQ(0, memcmp(user.ip, seen->user, sizeof(stored)));
			EXPECT_TRUE(IN_CODE(spin_deep, seen->user[DEPTH - 1]));
			must(bpf_map_lookup_elem(bpf_map__fd(self->skel->maps.stacks),
						 &seen->user_id, stored));
			EXPECT_EQ(0, memcmp(last_with_same_id(seen, end)->user, stored, sizeof(stored)));
			in_spin++;
		}
		seen++;
	}
	EXPECT_EQ(self->skel->bss->runs, sampler.samples);
	EXPECT_GE(in_spin, 8);
	EXPECT_GE(in_kernel, 4);
}

/* Samples without a call chain, at a fixed period, take a shorter way. */
TEST_F(bpf, sees_plain_samples_alike)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sighting *seen = self->skel->bss->seen;
	struct sampler sampler;
	__u64 periods = 0;

	sampler_open(&sampler, &attr, 0, -1);
	ASSERT_EQ(0, set_program(sampler.fd, self->skel->progs.look_around));
	event_enable(sampler.fd);
	spin(15 * PERIOD);
	event_disable(sampler.fd);
	ASSERT_LE(self->skel->bss->runs, ARRAY_SIZE(self->skel->bss->seen));

	for_each_sample(&sampler, sample) {
		periods += sample.period;
		EXPECT_EQ(sample.ip, seen->ip);
		EXPECT_EQ(sample.period, seen->period);
		EXPECT_NEAR(seen->value.counter, periods, 2);
		EXPECT_NEAR(seen->value.running, periods, 5);
		seen++;
	}
	EXPECT_EQ(self->skel->bss->runs, sampler.samples);
	EXPECT_GE(sampler.samples, 14);
}

TEST_F(bpf, one_at_a_time_and_minus_one_detaches)
{
	int fd = open_in(IN_TIMER, 0, -1, PERIOD);

	ASSERT_EQ(0, set_program(fd, self->skel->progs.keep_every_third));
	EXPECT_EQ(EEXIST, set_program(fd, self->skel->progs.look_around));
	must(ioctl(fd, PERF_EVENT_IOC_SET_BPF, -1));
	event_enable(fd);
	spin(5 * PERIOD);
	EXPECT_EQ(0, self->skel->bss->runs);

	ASSERT_EQ(0, set_program(fd, self->skel->progs.look_around));
	spin(5 * PERIOD);
	event_disable(fd);
	EXPECT_WITHIN(self->skel->bss->runs, 4, 6);
}

TEST_F(bpf, refuses_what_is_not_a_perf_event_program)
{
	int fd = open_in(IN_TIMER, 0, -1, PERIOD);

	EXPECT_EQ(EINVAL, set_program(fd, self->skel->progs.other_type));
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, fd)));
	EXPECT_EQ(EBADF, errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, 9999)));
	EXPECT_EQ(0, set_program(fd, self->skel->progs.look_around));
}

/* Its samples are of threads other than the one that the helpers would see. */
TEST_F(bpf, refuses_the_wall_clock)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						    10 * MSEC);
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };
	int fd = event_open_with(&attr, 0, 0, &wall);

	EXPECT_EQ(EOPNOTSUPP, set_program(fd, self->skel->progs.look_around));
}

TEST_F(bpf, refuses_to_allocate_in_the_scheduler)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE,
						    PERF_COUNT_SW_CPU_MIGRATIONS, 1);
	const struct bpf_program *program = self->skel->progs.allocate;
	bool real_time = is_real_time_kernel();

	EXPECT_EQ(EOPNOTSUPP, set_program(open_in(IN_SWITCH, 0, -1, 1), program));
	EXPECT_EQ(EOPNOTSUPP, set_program(event_open(&attr, 0, -1), program));
	EXPECT_EQ(real_time ? EOPNOTSUPP : 0, set_program(open_in(IN_TIMER, 0, -1, PERIOD), program));
}

static void attach_as_user(void *skel)
{
	int fd = open_in(IN_TIMER, 0, -1, PERIOD), err;

	become_user(PLAIN_UID);
	err = set_program(fd, ((struct verdict_bpf *)skel)->progs.look_around);
	if (err != EACCES)
		die("a plain user got %d", err);
}

TEST_F(bpf, needs_privilege)
{
	run_in_child(attach_as_user, self->skel);
}

static bool program_exists(__u32 id)
{
	int fd = bpf_prog_get_fd_by_id(id);

	return fd >= 0 && !close(fd);
}

TEST_F(bpf, the_event_holds_the_program_until_it_closes)
{
	const struct bpf_program *program = self->skel->progs.keep_every_third;
	struct perf_event_attr attr = best_attr(PERIOD);
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);
	struct child child;
	int fd;

	must(bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size));
	attr.inherit = 1;
	fd = event_open(&attr, 0, -1);
	ASSERT_EQ(0, set_program(fd, program));
	verdict_bpf__destroy(self->skel);
	self->skel = NULL;

	event_enable(fd);
	child_fork(&child, spin_and_sleep, NULL);
	child_run(&child);
	EXPECT_GE(event_outcome(fd, PMUTAP_FILTERED_BPF), 18);
	EXPECT_TRUE(program_exists(info.id));
	close(fd);
	EXPECT_FALSE(program_exists(info.id));
}

TEST_HARNESS_MAIN
