// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12,debug
/* Pids are those of the namespace that opened the event. */
#include <sched.h>

#include "lib/harness.h"

#define PERIOD	longer_if_debug(MSEC, 8)
#define WORK	(80 * PERIOD)

/* Go on as process 1 of a new namespace; the caller stays behind to wait. */
static void enter_pid_namespace(void)
{
	int status;

	must(unshare(CLONE_NEWPID));
	if (!must(fork()))
		return;
	must(wait(&status));
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : KSFT_FAIL);
}

FIXTURE(namespace) {
	struct perf_event_attr attr;
	struct sampler sampler;
};

FIXTURE_SETUP(namespace)
{
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = best_attr(PERIOD);
}

FIXTURE_TEARDOWN(namespace)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

static int samples_of(struct sampler *sampler, pid_t pid)
{
	int found = 0;

	for_each_sample(sampler, sample)
		found += IN_CODE(spin, sample.ip) && (pid_t)sample.pid == pid &&
			 (pid_t)sample.tid == pid;
	return found;
}

TEST_F(namespace, inside_one)
{
	const struct task_record *fork_record;
	pid_t outside = getpid();
	struct child child;

	enter_pid_namespace();
	EXPECT_EQ(ESRCH, open_errno(&self->attr, outside, 0, NULL));
	self->attr.inherit = 1;
	self->attr.task = 1;
	self->attr.exclude_kernel = 1;
	sampler_open(&self->sampler, &self->attr, 1, 0);
	event_enable(self->sampler.fd);
	child_fork(&child, body_spin, INSTRUCTIONS(WORK));

	do
		fork_record = (const void *)sampler_next_record(&self->sampler, &(struct sample){});
	while (fork_record && fork_record->header.type != PERF_RECORD_FORK);
	ASSERT_NE(NULL, fork_record);
	EXPECT_EQ(2, fork_record->pid);
	EXPECT_EQ(1, fork_record->ppid);
	child_run(&child);
	EXPECT_NEAR(samples_of(&self->sampler, 2), WORK / PERIOD, 10);
}

/* /proc belongs to the outer namespace, where process 2 is a kernel thread. */
TEST_F(namespace, a_plain_user_inside_one)
{
	struct child child;

	REQUIRE_MODULE();
	session_fd();
	enter_pid_namespace();
	become_user(PLAIN_UID);
	self->attr.exclude_kernel = 1;
	child_fork(&child, body_spin, INSTRUCTIONS(WORK));
	sampler_open(&self->sampler, &self->attr, child.pid, 0);
	event_enable(self->sampler.fd);
	child_run(&child);
	EXPECT_NEAR(samples_of(&self->sampler, 2), WORK / PERIOD, 10);
}

static void load_in_a_container(void *unused)
{
	enter_pid_namespace();
	must(-module_try_insert("pmutap", ""));
}

TEST_F(namespace, a_plain_user_outside_the_one_that_loaded_the_module)
{
	struct child child;

	REQUIRE_MODULE();
	session_end();
	module_remove("pmutap");
	run_in_child(load_in_a_container, NULL);

	session_fd();
	become_user(PLAIN_UID);
	self->attr.exclude_kernel = 1;
	child_fork(&child, body_spin, INSTRUCTIONS(WORK));
	EXPECT_EQ(0, open_errno(&self->attr, child.pid, 0, NULL));
	EXPECT_EQ(EACCES, open_errno(&self->attr, 1, 0, NULL));
	child_kill(&child);
}

TEST_F(namespace, from_outside_one)
{
	struct child child;

	self->attr.inherit = 1;
	sampler_open(&self->sampler, &self->attr, 0, 0);
	event_enable(self->sampler.fd);
	must(unshare(CLONE_NEWPID));
	child_fork(&child, body_spin, INSTRUCTIONS(WORK));
	child_run(&child);
	EXPECT_NEAR(samples_of(&self->sampler, child.pid), WORK / PERIOD, 10);
}

TEST_F(namespace, a_task_outside_has_no_pid)
{
	struct child outsider;

	child_fork(&outsider, body_spin, INSTRUCTIONS(WORK));
	if (must(fork())) {
		child_join(&outsider);
		must(wait(NULL));
		return;
	}
	enter_pid_namespace();
	sampler_open(&self->sampler, &self->attr, -1, 0);
	event_enable(self->sampler.fd);
	child_release(&outsider);
	sleep_ns(2 * WORK);
	EXPECT_NEAR(samples_of(&self->sampler, 0), WORK / PERIOD, 10);
	_exit(0);
}

TEST_HARNESS_MAIN
