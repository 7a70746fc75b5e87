// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,debug,rt,16k
/* The access rules, from the outside, as a user who may open the device. */
#include <asm/perf_regs.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "lib/harness.h"

#define PERIOD	longer_if_debug(MSEC, 4)
#define WORK	(50 * PERIOD)

#ifdef __aarch64__
#define POINTER_REGISTERS \
	(1ULL << PERF_REG_ARM64_PC | 1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_LR)
#else
#define POINTER_REGISTERS \
	(1ULL << PERF_REG_X86_IP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_BP)
#endif

FIXTURE(access) {
	/* What anyone may ask for. */
	struct perf_event_attr attr;
};

FIXTURE_SETUP(access)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	/* Opened as root: what counts is who makes each call. */
	session_fd();
	self->attr = best_attr(PERIOD);
	self->attr.exclude_kernel = 1;
}

FIXTURE_TEARDOWN(access)
{
}

static void be_another_user(void)
{
	become_user(PLAIN_UID - 1);
}

static void be_the_same_user(void)
{
	become_user(PLAIN_UID);
}

static void be_undumpable(void)
{
	become_user(PLAIN_UID);
	must(prctl(PR_SET_DUMPABLE, 0));
}

static void be_more_capable(void)
{
	become_user_with(CAP_NET_ADMIN);
}

/* A process with other credentials, which ends when this one does. */
static pid_t start_process(void (*change)(void))
{
	struct gate ready, never;
	pid_t pid;
	char byte;

	gate_init(&ready);
	gate_init(&never);
	pid = must(fork());
	if (!pid) {
		change();
		close(never.pipe[1]);
		gate_open(&ready);
		_exit(read(never.pipe[0], &byte, 1));
	}
	gate_wait(&ready);
	return pid;
}

TEST_F(access, the_device_is_roots_alone)
{
	struct stat status;

	must(stat(PMUTAP_DEVICE, &status));
	EXPECT_EQ(S_IFCHR | 0600, status.st_mode);
	EXPECT_EQ(0, status.st_uid);
	become_user(PLAIN_UID);
	EXPECT_EQ(EACCES, errno_of(open(PMUTAP_DEVICE, O_RDWR)));
}

TEST_F(access, only_tasks_that_the_user_could_inspect)
{
	struct pmutap_options process = { .flags = PMUTAP_F_PROCESS };
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };
	const struct pmutap_options *ways[] = { NULL, &process, &wall };
	struct perf_event_attr attr = cpu_clock_attr(10 * MSEC);
	pid_t own = start_process(be_the_same_user);
	pid_t forbidden[] = {
		1, 2, start_process(be_another_user), start_process(be_undumpable),
		start_process(be_more_capable),
	};

	attr.exclude_kernel = 1;
	become_user(PLAIN_UID);
	for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
		EXPECT_EQ(0, open_errno(&attr, own, 0, ways[way]));
		for (size_t i = 0; i < ARRAY_SIZE(forbidden); i++) {
			EXPECT_EQ(EACCES, open_errno(&attr, forbidden[i], 0, ways[way]))
				TH_LOG("target %zu, way %zu", i, way);
		}
	}
}

/* What a CPU-wide event, a kernel event and one on init all give, or -1. */
static int privileged_errno(struct perf_event_attr attr)
{
	int error = open_errno(&attr, -1, 0, NULL);

	if (open_errno(&attr, 1, -1, NULL) != error)
		return -1;
	attr.exclude_kernel = 0;
	return open_errno(&attr, 0, -1, NULL) == error ? error : -1;
}

TEST_F(access, cpus_and_the_kernel_need_privilege)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };
	struct perf_event_attr attr = cpu_clock_attr(10 * MSEC), dummy = dummy_attr();

	attr.exclude_kernel = 1;
	dummy.exclude_kernel = 1;
	become_user(PLAIN_UID);
	EXPECT_EQ(EACCES, privileged_errno(self->attr));
	EXPECT_NE(NULL, strstr(last_reason(), "CAP_PERFMON"));
	EXPECT_EQ(EACCES, open_errno(&attr, -1, 0, &wall));
	EXPECT_EQ(EACCES, open_errno(&dummy, -1, 0, NULL));
}

TEST_F(access, cap_perfmon_is_enough)
{
	become_user_with(CAP_PERFMON);
	EXPECT_EQ(0, privileged_errno(self->attr));
}

TEST_F(access, cap_sys_admin_is_enough)
{
	become_user_with(CAP_SYS_ADMIN);
	EXPECT_EQ(0, privileged_errno(self->attr));
}

TEST_F(access, root_of_a_user_namespace_has_no_privilege)
{
	become_user(PLAIN_UID);
	must(unshare(CLONE_NEWUSER));
	EXPECT_EQ(EACCES, privileged_errno(self->attr));
	EXPECT_EQ(0, open_errno(&self->attr, 0, -1, NULL));
}

TEST_F(access, a_cgroup_needs_privilege)
{
	int cgroup = open("/sys/fs/cgroup", O_RDONLY | O_DIRECTORY);

	REQUIRE(!access("/sys/fs/cgroup/cgroup.procs", F_OK), "a cgroup2 mount");
	become_user(PLAIN_UID);
	EXPECT_EQ(-EACCES, event_open_on(ON_MODULE, &self->attr, cgroup, 0, -1,
					 PERF_FLAG_PID_CGROUP));
}

TEST_F(access, bpf_needs_privilege)
{
	int program = load_bpf_program(""), fd;

	EXPECT_EQ(0, ioctl(event_open(&self->attr, 0, -1), PERF_EVENT_IOC_SET_BPF, program));

	become_user(PLAIN_UID);
	fd = event_open(&self->attr, 0, -1);
	EXPECT_EQ(EACCES, errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, program)));
}

/* As in a program that takes up its privileges only for a moment. */
TEST_F(access, a_plain_users_event_is_not_told_where_bpf_programs_lie)
{
	struct perf_event_attr attr = dummy_attr();
	struct sampler plain, privileged;

	attr.exclude_kernel = 1;
	attr.disabled = 0;
	attr.ksymbol = 1;
	sampler_open(&privileged, &attr, 0, -1);
	must(seteuid(PLAIN_UID));
	sampler_open(&plain, &attr, 0, -1);
	must(seteuid(0));
	load_bpf_program("secret");
	EXPECT_NE(0, ring_pending(&privileged.ring));
	EXPECT_EQ(0, ring_pending(&plain.ring));
}

/* Counts the words of all records that could be addresses in the kernel. */
static int kernel_addresses_in(struct sampler *sampler)
{
	const struct perf_event_header *header;
	struct sample sample;
	int found = 0;

	while ((header = sampler_next_record(sampler, &sample))) {
		const __u64 *words = (const __u64 *)header;

		found += sample_in_kernel(&sample);
		for (size_t i = 1; i < header->size / sizeof(*words); i++)
			found += words[i] >> 48 == 0xffff && words[i] < 0xffffffffff000000;
	}
	return found;
}

TEST_F(access, no_field_carries_a_kernel_address)
{
	struct perf_event_attr *attr = &self->attr;
	struct sampler sampler;

	become_user(PLAIN_UID);
	attr->sample_period = PERIOD / 50;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_INTR |
			     PERF_SAMPLE_REGS_USER;
	attr->sample_regs_intr = POINTER_REGISTERS;
	attr->sample_regs_user = POINTER_REGISTERS;
	sampler_open_with(&sampler, attr, 0, -1, NULL, 8 * RING_PAGES);

	/* Many crossings, so that overflows skid into the kernel. */
	event_enable(sampler.fd);
	for (int i = 0; i < 5000; i++) {
		spin(4000);
		getppid();
	}
	event_disable(sampler.fd);
	EXPECT_EQ(0, kernel_addresses_in(&sampler));
	EXPECT_GE(sampler.samples, 100);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(access, a_blocked_thread_shows_no_kernel_stack)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };
	struct perf_event_attr attr = cpu_clock_attr(4 * PERIOD);
	struct sampler sampler;

	become_user(PLAIN_UID);
	attr.exclude_kernel = 1;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_open_with(&sampler, &attr, 0, 0, &wall, RING_PAGES);
	event_enable(sampler.fd);
	sleep_ns(4 * WORK);
	burn_kernel(WORK / 4);
	event_disable(sampler.fd);

	EXPECT_EQ(0, kernel_addresses_in(&sampler));
	EXPECT_GE(sampler.periods, 4 * WORK * 0.97);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(access, physical_addresses_need_privilege)
{
	int error;

	become_user(PLAIN_UID);
	self->attr.sample_type |= PERF_SAMPLE_PHYS_ADDR;
	error = open_errno(&self->attr, 0, -1, NULL);
	EXPECT_TRUE(error == EACCES || error == EOPNOTSUPP);
}

static void hide_and_spin(void *unused)
{
	spin_a(2 * WORK);
	must(prctl(PR_SET_DUMPABLE, 0));
	must(prctl(PR_SET_NAME, "secret"));
	spin_b(WORK);
}

TEST_F(access, a_task_that_turns_undumpable_goes_silent)
{
	const struct perf_event_header *header;
	struct sampler sampler;
	struct sample sample;
	struct child child;

	become_user(PLAIN_UID);
	self->attr.comm = 1;
	child_fork(&child, hide_and_spin, NULL);
	sampler_open(&sampler, &self->attr, child.pid, -1);
	event_enable(sampler.fd);
	child_run(&child);

	while ((header = sampler_next_record(&sampler, &sample))) {
		EXPECT_NE(PERF_RECORD_COMM, header->type);
		EXPECT_FALSE(IN_CODE(spin_b, sample.ip));
	}
	EXPECT_NEAR(sampler.samples, 2 * WORK / PERIOD, 10);
	EXPECT_TRUE(sampler_balances(&sampler));
}

#define COPY	"/tmp/pmutap-access-copy"

/* A copy of this program, executed by a child that a plain user observes. */
FIXTURE(exec) {
};

FIXTURE_VARIANT(exec) {
	mode_t mode;
	bool capability;
	bool followed;
};

FIXTURE_VARIANT_ADD(exec, ordinary) { .mode = 0755, .followed = true };
FIXTURE_VARIANT_ADD(exec, setuid) { .mode = 04755 };
FIXTURE_VARIANT_ADD(exec, setgid) { .mode = 02755 };
FIXTURE_VARIANT_ADD(exec, unreadable) { .mode = 0711 };
FIXTURE_VARIANT_ADD(exec, file_capability) { .mode = 0755, .capability = true };

FIXTURE_SETUP(exec)
{
	const struct vfs_cap_data capability = {
		.magic_etc = VFS_CAP_REVISION_2 | VFS_CAP_FLAGS_EFFECTIVE,
		.data[0].permitted = CAP_TO_MASK(CAP_NET_ADMIN),
	};
	int from, to;

	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	from = must(open(THIS_PROGRAM, O_RDONLY));
	to = must(creat(COPY, 0700));
	while (must(sendfile(to, from, NULL, 1 << 20)))
		;
	must(fchmod(to, variant->mode));
	if (variant->capability)
		must(fsetxattr(to, "security.capability", &capability, sizeof(capability), 0));
	close(to);
	session_fd();
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN_PARENT(exec)
{
	unlink(COPY);
}

static void exec_the_copy(void *unused)
{
	exec_spin(COPY, 10 * WORK);
}

TEST_F(exec, is_followed_only_if_it_gains_nothing)
{
	struct perf_event_attr attr = best_attr(10 * PERIOD);
	const struct perf_event_header *header;
	struct sampler sampler;
	struct sample sample;
	struct child child;
	int maps = 0;

	become_user(PLAIN_UID);
	attr.exclude_kernel = 1;
	attr.enable_on_exec = 1;
	attr.inherit = 1;
	attr.mmap = 1;
	child_fork(&child, exec_the_copy, NULL);
	sampler_open(&sampler, &attr, child.pid, 0);
	child_run(&child);

	while ((header = sampler_next_record(&sampler, &sample)))
		maps += header->type == PERF_RECORD_MMAP;
	EXPECT_EQ(variant->followed, maps > 0);
	EXPECT_NEAR(sampler.samples, variant->followed ? WORK / PERIOD : 0, 10);
	EXPECT_EQ(variant->followed, event_count(sampler.fd) > WORK);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
