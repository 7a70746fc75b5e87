// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
/* The errno for each malformed request, and the sizes of the structures. */
#include <sys/syscall.h>

#include "lib/harness.h"

/* Each case gives bits to set in a valid cpu-clock sampling event. */
static const struct {
	const char *name;
	int error;
	struct perf_event_attr extra;
} attr_cases[] = {
	{ "valid", 0, { .config = 0 } },
	{ "unknown type", ENOENT, { .type = 0x7000 } },
	{ "unknown software event", ENOENT, { .config = 1000 } },
	{ "reserved flag", EINVAL, { .__reserved_1 = 1 << 20 } },
	{ "reserved field", EINVAL, { .__reserved_2 = 1 } },
	{ "unknown sample field", EINVAL, { .sample_type = 1ULL << 50 } },
	{ "unknown read format", EINVAL, { .read_format = 1ULL << 20 } },
	{ "period with top bit", EINVAL, { .sample_period = 1ULL << 63 } },
	{ "frequency too high", EINVAL, { .freq = 1, .sample_freq = 1ULL << 40 } },
	{ "both weights", EINVAL, { .sample_type = PERF_SAMPLE_WEIGHT_TYPE } },
	{ "no user registers", EINVAL, { .sample_type = PERF_SAMPLE_REGS_USER } },
	{ "unknown register", EINVAL,
	  { .sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1ULL << 63 | 1 << 30 } },
	{ "unaligned stack size", EINVAL,
	  { .sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 12 } },
	{ "stack larger than a record", EINVAL,
	  { .sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 65536 } },
	{ "chain too deep", EOVERFLOW,
	  { .sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 60000 } },
	{ "unknown clock", EINVAL, { .use_clockid = 1, .clockid = 99 } },
	{ "cpu time as clock", EINVAL,
	  { .use_clockid = 1, .clockid = CLOCK_THREAD_CPUTIME_ID } },
	{ "inherit thread alone", EINVAL, { .inherit_thread = 1 } },
	{ "enable and remove on exec", EINVAL, { .enable_on_exec = 1, .remove_on_exec = 1 } },
	{ "branch stack", EOPNOTSUPP,
	  { .sample_type = PERF_SAMPLE_BRANCH_STACK, .branch_sample_type = PERF_SAMPLE_BRANCH_ANY } },
};

TEST(bad_attributes)
{
	for (size_t i = 0; i < ARRAY_SIZE(attr_cases); i++) {
		struct perf_event_attr attr = cpu_clock_attr(MSEC);

		for (size_t byte = 0; byte < sizeof(attr); byte++)
			((char *)&attr)[byte] |= ((const char *)&attr_cases[i].extra)[byte];
		EXPECT_EQ(attr_cases[i].error, open_errno(&attr, 0, -1, NULL))
			TH_LOG("%s: %s", attr_cases[i].name, last_reason());
	}
}

static int target_errno(pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	struct perf_event_attr attr = cpu_clock_attr(MSEC);
	int fd = event_open_on(default_backend(), &attr, pid, cpu, group_fd, flags);

	return fd < 0 ? -fd : 0;
}

TEST(bad_targets)
{
	struct child zombie;
	siginfo_t info;

	EXPECT_EQ(EINVAL, target_errno(-1, -1, -1, 0));
	EXPECT_EQ(EINVAL, target_errno(-1, 100000, -1, 0));
	EXPECT_EQ(EINVAL, target_errno(0, 100000, -1, 0));
	EXPECT_EQ(EINVAL, target_errno(-1, -2, -1, 0));
	EXPECT_EQ(ESRCH, target_errno(0x3ffffff0, -1, -1, 0));
	EXPECT_EQ(ESRCH, target_errno(-2, 0, -1, 0));
	EXPECT_EQ(EINVAL, target_errno(0, -1, -1, 1UL << 20));
	EXPECT_EQ(EBADF, target_errno(0, -1, 999, 0));
	EXPECT_EQ(EBADF, target_errno(0, -1, STDIN_FILENO, 0));

	child_fork(&zombie, body_spin, INSTRUCTIONS(100));
	child_release(&zombie);
	must(waitid(P_PID, zombie.pid, &info, WEXITED | WNOWAIT));
	EXPECT_EQ(ESRCH, target_errno(zombie.pid, -1, -1, 0));
}

TEST(hardware_events_that_do_not_exist)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, 1000);
	int error = open_errno(&attr, 0, -1, NULL);

	/* perf itself says either, depending on the driver. */
	EXPECT_TRUE(error == ENOENT || error == EINVAL);
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	EXPECT_EQ(has_pmu() ? 0 : ENOENT, open_errno(&attr, 0, -1, NULL));
}

TEST(close_on_exec_only_when_asked)
{
	struct perf_event_attr attr = cpu_clock_attr(0);
	int fd = event_open_on(default_backend(), &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(0, fcntl(event_open(&attr, 0, -1), F_GETFD));
}

TEST(bad_calls_on_an_event)
{
	struct perf_event_attr attr = cpu_clock_attr(MSEC), counting = cpu_clock_attr(0);
	__u64 zero = 0, huge = 1ULL << 63, period = MSEC;
	int fd = event_open(&attr, 0, -1);

	EXPECT_EQ(ENOTTY, errno_of(ioctl(fd, _IO('$', 99), 0)));
	EXPECT_EQ(ENOTTY, errno_of(ioctl(fd, PMUTAP_IOC_OPEN, 0)));
	EXPECT_EQ(EFAULT, errno_of(ioctl(fd, PERF_EVENT_IOC_ID, NULL)));
	EXPECT_EQ(EFAULT, errno_of(ioctl(fd, PERF_EVENT_IOC_PERIOD, NULL)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, PERF_EVENT_IOC_PERIOD, &zero)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, PERF_EVENT_IOC_PERIOD, &huge)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1)));
	EXPECT_EQ(EINVAL, errno_of(write(fd, &zero, sizeof(zero))));
	EXPECT_EQ(EFAULT, errno_of(syscall(SYS_read, fd, NULL, 64)));

	fd = event_open(&counting, 0, -1);
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, PERF_EVENT_IOC_REFRESH, 1)));
}

/* The arguments of a valid open, each with room for fields of the future. */
FIXTURE(call) {
	struct perf_event_attr attr;
	struct pmutap_open args;
	__u64 after_args;
	struct pmutap_options options;
	__u64 after_options;
	char reason[PMUTAP_REASON_MAX];
};

FIXTURE_SETUP(call)
{
	REQUIRE_MODULE();
	self->attr = cpu_clock_attr(10 * MSEC);
	self->options.size = sizeof(self->options);
	self->args = (struct pmutap_open) {
		.size = sizeof(self->args),
		.group_fd = -1,
		.attr = (uintptr_t)&self->attr,
		.options = (uintptr_t)&self->options,
		.reason = (uintptr_t)self->reason,
	};
}

FIXTURE_TEARDOWN(call)
{
}

static int call_errno(const struct pmutap_open *args)
{
	return errno_of(ioctl(session_fd(), PMUTAP_IOC_OPEN, args));
}

TEST_F(call, bad_pointers)
{
	EXPECT_EQ(0, call_errno(&self->args));
	EXPECT_EQ(EFAULT, call_errno(NULL));
	EXPECT_EQ(EFAULT, errno_of(ioctl(session_fd(), PMUTAP_IOC_INFO, NULL)));
	EXPECT_EQ(ENOTTY, errno_of(ioctl(session_fd(), PERF_EVENT_IOC_ENABLE, 0)));
	EXPECT_EQ(ENOTTY, errno_of(ioctl(session_fd(), PMUTAP_IOC_STATS, self->reason)));
	self->args.options = 8;
	EXPECT_EQ(EFAULT, call_errno(&self->args));
	self->args.options = 0;
	self->args.attr = 0;
	EXPECT_EQ(EFAULT, call_errno(&self->args));
}

TEST_F(call, larger_structures_pass_while_their_tails_are_zero)
{
	self->args.size += sizeof(self->after_args);
	self->options.size += sizeof(self->after_options);
	EXPECT_EQ(0, call_errno(&self->args));
	self->after_options = 1;
	EXPECT_EQ(E2BIG, call_errno(&self->args));
	self->after_options = 0;
	self->after_args = 1;
	EXPECT_EQ(E2BIG, call_errno(&self->args));
	self->args.size = UINT32_MAX;
	EXPECT_EQ(E2BIG, call_errno(&self->args));
}

TEST_F(call, missing_fields_are_zero)
{
	self->options.size = offsetof(struct pmutap_options, budget);
	self->options.budget = UINT32_MAX;
	EXPECT_EQ(0, call_errno(&self->args));
	self->args.size = offsetof(struct pmutap_open, options);
	self->args.options = 8;
	EXPECT_EQ(0, call_errno(&self->args));
	self->args.size = 0;
	EXPECT_EQ(EINVAL, call_errno(&self->args));
}

TEST_F(call, answers_fit_the_callers_size)
{
	int fd = event_open(&self->attr, 0, -1);
	struct {
		struct pmutap_stats stats;
		__u64 after;
	} large = { .stats.size = sizeof(large) };
	struct pmutap_info info = {
		.size = offsetof(struct pmutap_info, max_group),
		.max_group = 0xabcdef,
	};

	must(ioctl(fd, PMUTAP_IOC_STATS, &large));
	EXPECT_EQ(sizeof(large.stats), large.stats.size);
	must(ioctl(session_fd(), PMUTAP_IOC_INFO, &info));
	EXPECT_EQ(module_info().max_stack, info.max_stack);
	EXPECT_EQ(0xabcdef, info.max_group);
}

TEST_F(call, malformed_options_are_explained)
{
	const struct pmutap_options malformed[] = {
		{ .clock = PMUTAP_CLOCK_WALL + 1 },
		{ .flags = 1ULL << 40 },
		{ .budget = PMUTAP_BUDGET_MIN - 1 },
		{ .budget = PMUTAP_BUDGET_MAX + 1 },
		{ .flags = PMUTAP_F_WALL_LIGHT },
		{ .flags = PMUTAP_F_NOHZ_FULL },
		{ .idle_period = SEC },
		{ .min_wait = MSEC },
		{ .clock = PMUTAP_CLOCK_WALL, .min_wait = MSEC },
		{ .pacers = (uintptr_t)&self->after_args, .pacers_size = 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++) {
		EXPECT_EQ(EINVAL, open_errno(&self->attr, 0, 0, &malformed[i]))
			TH_LOG("options %zu", i);
		EXPECT_STRNE("", last_reason());
	}
}

TEST_F(call, options_that_do_not_suit_the_event)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };
	struct pmutap_options process = { .flags = PMUTAP_F_PROCESS };
	struct perf_event_attr dummy = dummy_attr();

	EXPECT_EQ(EINVAL, open_errno(&dummy, 0, 0, &wall));
	EXPECT_EQ(EINVAL, open_errno(&self->attr, -1, 0, &process));
	self->attr.sample_type |= PERF_SAMPLE_READ;
	EXPECT_EQ(EOPNOTSUPP, open_errno(&self->attr, 0, 0, &wall));
}

TEST_F(call, a_failure_leaves_a_terminated_reason)
{
	memset(self->reason, 'x', sizeof(self->reason));
	self->args.pid = 0x3ffffff0;
	EXPECT_EQ(ESRCH, call_errno(&self->args));
	EXPECT_NE('x', self->reason[0]);
	EXPECT_NE(NULL, memchr(self->reason, '\0', sizeof(self->reason)));
}

TEST_HARNESS_MAIN
