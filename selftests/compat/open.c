// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
/* Which opens succeed, and the errno of those that do not. */
#include <limits.h>
#include <sys/wait.h>

#include "client.h"

/* The errno for a sampling event on the caller with some attributes changed. */
#define OPEN_WITH(changes...) ({				\
	struct perf_event_attr a = best_attr(PERIOD);		\
	changes;						\
	attempt(a, 0, -1, -1, 0);				\
})

union big_attr {
	struct perf_event_attr attr;
	char bytes[8192];
};

static int open_sized(union big_attr *big, unsigned int size)
{
	big->attr = best_attr(0);
	big->attr.size = size;
	return open_errno(&big->attr, 0, -1, NULL);
}

/* The module's is that of Linux 7.3 on every kernel. */
static bool is_understood_size(unsigned int size)
{
	return default_backend() == ON_MODULE ? size == 176 : size >= sizeof(struct perf_event_attr);
}

CLIENT(attribute_sizes)
{
	static const unsigned int good[] = { 0, 64, 72, 80, 96, 104, 112, 120, 128, 136, 4096 };
	static union big_attr big;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		note_case("size %u", good[i]);
		IS(open_sized(&big, good[i]), 0);
		IS(big.attr.size, good[i]);
	}
	note_case("%s", "");

	/* A refusal leaves the size that is understood. */
	IS(open_sized(&big, 63), E2BIG);
	HOLDS(is_understood_size(big.attr.size));
	IS(open_sized(&big, page_size() + 8), E2BIG);
	HOLDS(is_understood_size(big.attr.size));
	big.bytes[500] = 1;
	IS(open_sized(&big, 496), 0);
	IS(open_sized(&big, 512), E2BIG);
	HOLDS(is_understood_size(big.attr.size));
}

CLIENT(fields_past_an_old_size_are_not_read)
{
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_REGS_USER, a.sample_regs_user = 1), 0);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_REGS_USER, a.sample_regs_user = 1,
		     a.size = PERF_ATTR_SIZE_VER2), EINVAL);
	IS(open_errno(NULL, 0, -1, NULL), EFAULT);
}

CLIENT(malformed_attributes)
{
	IS(OPEN_WITH(), 0);
	IS(OPEN_WITH(a.__reserved_1 = 1 << 20), EINVAL);
	IS(OPEN_WITH(a.__reserved_2 = 1), EINVAL);
	IS(OPEN_WITH(a.sample_type |= 1ULL << 40), EINVAL);
	IS(OPEN_WITH(a.read_format |= 1ULL << 20), EINVAL);
	IS(OPEN_WITH(a.sample_period = 1ULL << 63), EINVAL);
	IS(OPEN_WITH(a.freq = 1, a.sample_freq = 100000000), EINVAL);
	IS(OPEN_WITH(a.inherit_thread = 1), EINVAL);
	IS(OPEN_WITH(a.remove_on_exec = 1, a.enable_on_exec = 1), EINVAL);
	IS(OPEN_WITH(a.sigtrap = 1), EINVAL);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), EINVAL);
	IS(OPEN_WITH(a.sample_type = PERF_SAMPLE_READ, a.inherit = 1), EINVAL);
	IS(OPEN_WITH(a.use_clockid = 1, a.clockid = CLOCK_THREAD_CPUTIME_ID), EINVAL);
	IS(OPEN_WITH(a.use_clockid = 1, a.clockid = -1), EINVAL);
}

CLIENT(malformed_sample_requests)
{
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_REGS_USER), EINVAL);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_REGS_INTR), EINVAL);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_STACK_USER, a.sample_stack_user = 12), EINVAL);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_STACK_USER, a.sample_stack_user = 65536), EINVAL);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_STACK_USER, a.sample_stack_user = 65528), 0);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_CALLCHAIN, a.sample_max_stack = 127), 0);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_CALLCHAIN, a.sample_max_stack = USHRT_MAX),
	   EOVERFLOW);
}

/* perf learns which registers there are by asking for them. */
CLIENT(register_masks)
{
	for (int bit = 0; bit < 64; bit++) {
		note_case("register %d", bit);
		SAME(!OPEN_WITH(a.sample_type |= PERF_SAMPLE_REGS_USER,
				a.sample_regs_user = 1ULL << bit));
		SAME(!OPEN_WITH(a.sample_type |= PERF_SAMPLE_REGS_INTR,
				a.sample_regs_intr = 1ULL << bit));
	}
}

CLIENT(hints_are_accepted)
{
	IS(OPEN_WITH(a.bpf_event = 1), 0);
	IS(OPEN_WITH(a.exclude_hv = 1), 0);
	IS(OPEN_WITH(a.exclude_guest = 1), 0);
	IS(OPEN_WITH(a.precise_ip = 3), 0);
}

CLIENT(hardware_that_is_not_driven)
{
	IS(OPEN_WITH(), 0);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_BRANCH_STACK,
		     a.branch_sample_type = PERF_SAMPLE_BRANCH_ANY), EOPNOTSUPP);
	IS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_BRANCH_STACK), EINVAL);
	IS(OPEN_WITH(a.aux_output = 1), EOPNOTSUPP);
	IS(OPEN_WITH(a.type = 12345), ENOENT);
	IS(OPEN_WITH(a.type = PERF_TYPE_SOFTWARE, a.config = 1000), ENOENT);
}

/* The rows of Documentation/compatibility.md that only the kernel's perf accepts. */
CLIENT(what_is_left_to_the_kernel)
{
	static const __u64 fields[] = {
		PERF_SAMPLE_PHYS_ADDR, PERF_SAMPLE_DATA_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE,
	};

	IS(OPEN_WITH(), 0);
	DIFFERS(OPEN_WITH(a.namespaces = 1), 0, EOPNOTSUPP);
	DIFFERS(OPEN_WITH(a.text_poke = 1), 0, EOPNOTSUPP);
	DIFFERS(OPEN_WITH(a.sigtrap = 1, a.remove_on_exec = 1), 0, EOPNOTSUPP);
	DIFFERS(OPEN_WITH(a.type = PERF_TYPE_SOFTWARE, a.config = PERF_COUNT_SW_BPF_OUTPUT),
		0, ENOENT);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		note_case("field %#llx", fields[i]);
		DIFFERS(OPEN_WITH(a.sample_type |= fields[i]), 0, EOPNOTSUPP);
	}
}

CLIENT(deeper_call_chains)
{
	DIFFERS(OPEN_WITH(a.sample_type |= PERF_SAMPLE_CALLCHAIN, a.sample_max_stack = 1024),
		EOVERFLOW, 0);
}

CLIENT(targets)
{
	struct perf_event_attr attr = best_attr(0);
	struct child child;
	siginfo_t info;

	IS(attempt(attr, getpid(), 0, -1, 0), 0);
	IS(attempt(attr, -1, 0, -1, 0), 0);
	IS(attempt(attr, -1, -1, -1, 0), EINVAL);
	IS(attempt(attr, 0, 100000, -1, 0), EINVAL);
	IS(attempt(attr, -1, 100000, -1, 0), EINVAL);
	IS(attempt(attr, 0, -2, -1, 0), EINVAL);
	IS(attempt(attr, INT_MAX, -1, -1, 0), ESRCH);
	IS(attempt(attr, -2, 0, -1, 0), ESRCH);

	child_fork(&child, body_spin, NULL);
	IS(attempt(attr, child.pid, -1, -1, 0), 0);
	child_release(&child);
	must(waitid(P_PID, child.pid, &info, WEXITED | WNOWAIT));
	IS(attempt(attr, child.pid, -1, -1, 0), ESRCH);
}

CLIENT(flags)
{
	struct perf_event_attr attr = best_attr(0);
	int plain = event_open(&attr, 0, -1);
	int closing = must(event_open_on(default_backend(), &attr, 0, -1, -1,
					 PERF_FLAG_FD_CLOEXEC));

	IS(fcntl(plain, F_GETFD), 0);
	IS(fcntl(closing, F_GETFD), FD_CLOEXEC);
	IS(fcntl(plain, F_GETFL) & O_ACCMODE, O_RDWR);
	IS(attempt(attr, 0, -1, -1, 1 << 10), EINVAL);
	IS(attempt(attr, 0, -1, -1, PERF_FLAG_FD_NO_GROUP), 0);
	IS(attempt(attr, -1, 0, -1, PERF_FLAG_PID_CGROUP), EINVAL);
	IS(attempt(attr, plain, -1, -1, PERF_FLAG_PID_CGROUP), EINVAL);
	IS(attempt(attr, plain, 0, -1, PERF_FLAG_PID_CGROUP), EBADF);
	IS(attempt(attr, 999, 0, -1, PERF_FLAG_PID_CGROUP), EBADF);
}

#define JOIN_WITH(leader, changes...) ({			\
	struct perf_event_attr a = best_attr(0);		\
	changes;						\
	attempt(a, 0, -1, leader, 0);				\
})

CLIENT(joining_a_group)
{
	struct perf_event_attr attr = best_attr(0);
	int leader = event_open(&attr, 0, -1);
	int member = event_open_member(&attr, 0, -1, leader);

	IS(JOIN_WITH(leader), 0);
	IS(JOIN_WITH(999), EBADF);
	IS(JOIN_WITH(must(open("/dev/null", O_RDONLY))), EBADF);
	IS(JOIN_WITH(member), EINVAL);
	IS(JOIN_WITH(leader, a.pinned = 1), EINVAL);
	IS(JOIN_WITH(leader, a.exclusive = 1), EINVAL);
	IS(JOIN_WITH(leader, a.inherit = 1), EINVAL);
	IS(JOIN_WITH(leader, a.use_clockid = 1, a.clockid = CLOCK_MONOTONIC), EINVAL);
	IS(attempt(attr, 0, 0, leader, 0), EINVAL);
	IS(attempt(attr, getppid(), -1, leader, 0), EINVAL);
	IS(attempt(attr, -1, 0, leader, 0), EINVAL);
}

TEST_HARNESS_MAIN
