// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
/* Reaching an event that another CPU owns. */
#include <sched.h>
#include <sys/epoll.h>

#include "lib/harness.h"

FIXTURE(command) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(command)
{
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
	self->attr = best_attr(0);
	self->attr.disabled = 0;
}

FIXTURE_TEARDOWN(command)
{
}

TEST_F(command, a_thread_is_bound_to_each_cpu)
{
	REQUIRE_MODULE();
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		char name[32];
		cpu_set_t set;
		pid_t pid;

		snprintf(name, sizeof(name), "pmutap/%d", cpu);
		pid = kernel_thread(name);
		ASSERT_GT(pid, 0);
		must(sched_getaffinity(pid, sizeof(set), &set));
		EXPECT_EQ(1, CPU_COUNT(&set));
		EXPECT_TRUE(CPU_ISSET(cpu, &set));
		EXPECT_EQ(EINVAL, errno_of(sched_setaffinity(pid, sizeof(set), &set)));
	}
}

TEST_F(command, only_another_cpus_commands_are_queued)
{
	struct pmutap_info before, after;
	int fd;

	REQUIRE_MODULE();
	fd = event_open(&self->attr, -1, 0);
	before = module_info();
	event_spin(fd, 100);
	event_spin(fd, 100);
	after = module_info();
	EXPECT_GE(after.commands_local, before.commands_local + 3);
	EXPECT_EQ(after.commands_queued, before.commands_queued);

	pin_to_cpu(1);
	event_spin(fd, 100);
	EXPECT_GE(module_info().commands_queued, after.commands_queued + 2);
}

static void spin_on_cpu_1(void *running)
{
	pin_to_cpu(1);
	gate_open(running);
	body_spin_forever(NULL);
}

static void start_on_cpu_1(struct child *child, void (*body)(void *running))
{
	struct gate running;

	gate_init(&running);
	child_fork(child, body, &running);
	child_release(child);
	gate_wait(&running);
	gate_destroy(&running);
}

TEST_F(command, an_event_starts_on_a_task_that_is_running_elsewhere)
{
	struct child child;
	__u64 stopped;
	int fd;

	start_on_cpu_1(&child, spin_on_cpu_1);
	for (int i = 0; i < 5; i++) {
		fd = event_open(&self->attr, child.pid, -1);
		while (event_count(fd) < MSEC)
			sched_yield();
		event_disable(fd);
		stopped = event_count(fd);
		sleep_ns(MSEC);
		EXPECT_EQ(stopped, event_count(fd));
		event_reset(fd);
		EXPECT_EQ(0, event_count(fd));
		close(fd);
	}
	child_kill(&child);
}

static void migrate_forever(void *migrations)
{
	for (int cpu = 0; ; cpu = (cpu + 1) % 2) {
		pin_to_cpu(cpu);
		spin(200000);
		__atomic_fetch_add((int *)migrations, 1, __ATOMIC_RELAXED);
	}
}

TEST_F(command, a_migrating_task_is_read_from_another_cpu)
{
	int *migrations = shared_memory(sizeof(*migrations));
	struct reading last = {}, now;
	struct child child;
	int fd, on_cpu[2];
	__u64 elapsed = now_ns();

	child_fork(&child, migrate_forever, migrations);
	wait_until_asleep(child.pid);
	fd = event_open(&self->attr, child.pid, -1);
	on_cpu[0] = event_open(&self->attr, child.pid, 0);
	on_cpu[1] = event_open(&self->attr, child.pid, 1);
	child_release(&child);

	while (__atomic_load_n(migrations, __ATOMIC_RELAXED) < 40) {
		now = event_read(fd);
		ASSERT_GE(now.value, last.value);
		ASSERT_GE(now.enabled, last.enabled);
		ASSERT_EQ(now.enabled, now.running);
		last = now;
		sched_yield();
	}
	child_kill(&child);

	now = event_read(fd);
	EXPECT_WITHIN(now.value, last.value, now_ns() - elapsed);
	EXPECT_GT(event_count(on_cpu[0]), 0);
	EXPECT_GT(event_count(on_cpu[1]), 0);
	EXPECT_LT(event_read(on_cpu[0]).running, now.running);
	EXPECT_LT(event_read(on_cpu[1]).running, now.running);
}

static void hog_cpu_1(void *running)
{
	pin_to_cpu(1);
	set_fifo_priority(99);
	spin_on_cpu_1(running);
}

/*
 * The kernel leaves other tasks a moment of each second on a CPU like this.
 * Commands must not wait for that, so most are done by an IPI.
 */
TEST_F(command, a_real_time_loop_holds_up_no_open_read_or_close)
{
	struct perf_event_attr attr = best_attr(MSEC);
	struct pmutap_info before, after;
	struct child hog;

	REQUIRE_MODULE();
	start_on_cpu_1(&hog, hog_cpu_1);
	before = module_info();
	for (int round = 0; round < 4; round++) {
		struct sampler sampler;

		sampler_open(&sampler, &attr, round % 2 ? hog.pid : -1, 1);
		event_enable(sampler.fd);
		while (!sampler_drain(&sampler))
			sleep_ns(MSEC);
		EXPECT_GT(event_count(sampler.fd), 0);
		EXPECT_TRUE(sampler_balances(&sampler));
		sampler_close(&sampler);
	}
	after = module_info();
	child_kill(&hog);
	EXPECT_GE(after.commands_forced - before.commands_forced, 4);
}

/* The notify worker has to leave the CPU where the samples are taken. */
TEST_F(command, a_real_time_loop_keeps_no_reader_asleep)
{
	struct perf_event_attr attr = best_attr(MSEC);
	struct sampler sampler;
	struct child hog;

	attr.wakeup_events = 1;
	start_on_cpu_1(&hog, hog_cpu_1);
	sampler_open(&sampler, &attr, hog.pid, 1);
	event_enable(sampler.fd);
	for (int i = 0; i < 10; i++) {
		struct epoll_event ready = { .events = EPOLLIN };
		int waiter = must(epoll_create1(0));

		/* Unlike poll(), this reports nothing at its timeout unless it was woken. */
		must(epoll_ctl(waiter, EPOLL_CTL_ADD, sampler.fd, &ready));
		event_poll(sampler.fd, 0);
		ASSERT_EQ(1, epoll_wait(waiter, &ready, 1, 30000));
		sampler_drain(&sampler);
		close(waiter);
	}
	child_kill(&hog);
}

TEST_HARNESS_MAIN
