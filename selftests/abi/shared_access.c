// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1,6.12
// guests: pseudo-nmi+icount arch=arm64 kernel=debug
// guests: pmu-intel+icount kernel=6.1,6.12
/* Perf checks nothing of a kernel counter.  A plain user must gain nothing by that. */
#include <glob.h>
#include <sys/prctl.h>

#include "abi/shared.h"

static const struct pmutap_options shared = { .counters = PMUTAP_COUNTERS_SHARED };

FIXTURE(plain) {
	bool watchdog;
	long tracepoint;
};

FIXTURE_SETUP(plain)
{
	REQUIRE_PMU();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->watchdog = free_the_punctual_counter();
	self->tracepoint = tracepoint_id("sched/sched_switch");
	session_fd();
}

FIXTURE_TEARDOWN_PARENT(plain)
{
	watchdog_restore(self->watchdog);
}

TEST_F(plain, samples_the_user_side_of_its_own_tasks)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	become_user(PLAIN_UID);
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sample_shared(&sampler, &attr, 0, -1, 0);
	event_enable(sampler.fd);
	spin(5 * WORK / 2);
	burn_kernel(WORK);
	for_each_sample(&sampler, sample) {
		EXPECT_FALSE(is_kernel_address(sample.ip));
		EXPECT_EQ(0, sample_frames(&sample, PERF_CONTEXT_KERNEL).nr);
	}
	EXPECT_GE(sampler.samples, 249);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(plain, gets_no_kernel_no_cpu_and_no_other_task)
{
	struct perf_event_attr attr = user_cycles(PERIOD);

	become_user(PLAIN_UID);
	EXPECT_EQ(EACCES, open_errno(&attr, -1, 0, &shared));
	EXPECT_EQ(EACCES, open_errno(&attr, 1, -1, &shared));
	attr.exclude_kernel = 0;
	EXPECT_EQ(EACCES, open_errno(&attr, 0, -1, &shared));
}

TEST_F(plain, gets_no_tracepoint_and_no_fault_samples)
{
	struct perf_event_attr attr = user_cycles(1);

	become_user(PLAIN_UID);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = self->tracepoint;
	EXPECT_EQ(ENOENT, open_errno(&attr, 0, -1, &shared));
	EXPECT_NE(NULL, strstr(last_reason(), "CAP_PERFMON"));

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	EXPECT_EQ(EOPNOTSUPP, open_errno(&attr, 0, -1, &shared));
	EXPECT_NE(NULL, strstr(last_reason(), "CAP_PERFMON"));
}

/* Not even root gets these: the kprobe PMU would take config1 for a pointer. */
TEST_F(plain, only_the_core_pmu_is_reached)
{
	struct perf_event_attr attr = user_cycles(0);
	unsigned int others = 0;
	glob_t types;

	attr.config1 = (uintptr_t)"schedule";
	ASSERT_EQ(0, glob("/sys/bus/event_source/devices/*/type", 0, NULL, &types));
	for (size_t i = 0; i < types.gl_pathc; i++) {
		const char *path = types.gl_pathv[i];

		attr.type = read_number(path);
		if (attr.type < PERF_TYPE_BREAKPOINT || strstr(path, "/armv"))
			continue;
		others++;
		EXPECT_EQ(ENOENT, open_errno(&attr, 0, -1, &shared)) TH_LOG("%s", path);
	}
	EXPECT_GE(others, 1);
}

TEST_F(plain, is_held_to_a_few_of_them)
{
	struct perf_event_attr attr = user_cycles(0);
	int opened = 0, fd = -1;

	become_user(PLAIN_UID);
	for (; opened < 32; opened++)
		fd = open_shared(&attr, 0, -1, 0);
	EXPECT_EQ(ENOSPC, open_errno(&attr, 0, -1, &shared));
	while (event_try(&attr, 0, 0, &shared) >= 0)
		opened++;
	EXPECT_EQ(32 + 8 * nr_cpus(), opened);
	EXPECT_EQ(EMFILE, open_errno(&attr, 0, 0, &shared));
	close(fd);
	EXPECT_EQ(0, open_errno(&attr, 0, 0, &shared));
}

static void hide_and_spin(void *unused)
{
	must(prctl(PR_SET_DUMPABLE, 0));
	spin(WORK);
}

TEST_F(plain, gets_no_samples_of_a_child_that_hides)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	become_user(PLAIN_UID);
	attr.inherit = 1;
	sample_shared(&sampler, &attr, 0, 0, 0);
	event_enable(sampler.fd);
	run_in_child(hide_and_spin, NULL);
	for_each_sample(&sampler, sample)
		EXPECT_FALSE(IN_CODE(spin, sample.ip));
	EXPECT_WITHIN(event_outcome(sampler.fd, PMUTAP_FILTERED_TASK), 99, 101);
	EXPECT_TRUE(sampler_balances(&sampler));
}

static void exec_setuid_copy(void *unused)
{
	spin(WORK);
	exec_spin("/tmp/setuid", WORK);
}

/* Perf frees the task's kernel counters in the middle of such an exec. */
TEST_F(plain, loses_a_child_that_gains_privilege)
{
	struct perf_event_attr attr = user_cycles(0);
	int fd;

	ASSERT_EQ(0, shell("cp /proc/%d/exe /tmp/setuid && chmod 4755 /tmp/setuid", getpid()));
	become_user(PLAIN_UID);
	attr.inherit = 1;
	fd = open_shared(&attr, 0, -1, 0);
	event_enable(fd);
	run_in_child(exec_setuid_copy, NULL);
	EXPECT_NEAR(event_count(fd), WORK, 0.1);
}

TEST_HARNESS_MAIN
