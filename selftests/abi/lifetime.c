// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
/* Loading and unloading the module. */
#include <sys/syscall.h>

#include "lib/harness.h"

#define READERS	6
#define KPROBES	"/sys/kernel/debug/kprobes/list"

static int unload(void)
{
	session_end();
	return errno_of(syscall(SYS_delete_module, "pmutap", O_NONBLOCK));
}

FIXTURE(module) {
};

FIXTURE_SETUP(module)
{
	REQUIRE_MODULE();
}

FIXTURE_TEARDOWN_PARENT(module)
{
	if (read_number("/sys/module/pmutap/parameters/queue_depth") == 1)
		EXPECT_EQ(0, unload());
	if (access(PMUTAP_DEVICE, F_OK))
		EXPECT_EQ(0, shell("modprobe pmutap"));
}

static void await_samples(struct sampler *sampler)
{
	event_enable(sampler->fd);
	while (sampler->samples < 5) {
		spin(MSEC);
		sampler_drain(sampler);
	}
}

TEST_F(module, stays_until_its_last_user_is_gone_and_leaves_perf_working)
{
	struct perf_event_attr attr = best_attr(MSEC);
	struct sampler sampler;
	struct child heir;

	attr.inherit = 1;
	pin_to_cpu(0);
	sampler_open(&sampler, &attr, 0, 0);
	await_samples(&sampler);
	EXPECT_EQ(EWOULDBLOCK, unload());
	must(close(sampler.fd));
	EXPECT_EQ(EWOULDBLOCK, unload());

	/* It lives on with a copy of the event, but no descriptor or mapping. */
	child_fork(&heir, body_spin_forever, NULL);
	child_release(&heir);
	ring_unmap(&sampler.ring);
	ASSERT_EQ(0, unload());
	EXPECT_EQ(ENOENT, errno_of(access(PMUTAP_DEVICE, F_OK)));
	child_kill(&heir);

	sampler_attach(&sampler, &attr, must(event_open_on(ON_PERF, &attr, 0, 0, -1, 0)), 8);
	await_samples(&sampler);

	/* And it loads under a running perf event. */
	ASSERT_EQ(0, shell("modprobe pmutap"));
	sampler.samples = 0;
	await_samples(&sampler);
	sampler_open(&sampler, &attr, 0, 0);
	await_samples(&sampler);
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* Linux 5.10 does not say there whose a function is. */
static bool has_a_timer(void)
{
	return file_contains("/proc/timer_list", "[pmutap]") || file_contains("/proc/timer_list", " timer_fire,");
}

TEST_F(module, leaves_no_probe_or_timer_behind_when_unused)
{
	struct perf_event_attr attr = cpu_clock_attr(10 * MSEC);
	int fd, tries = 0;

	attr.disabled = 0;
	attr.mmap = 1;
	fd = event_open(&attr, -1, 0);
	EXPECT_TRUE(file_contains(KPROBES, "perf_event_mmap"));
	/* This list is no snapshot: it omits a timer that fires or moves while it is printed. */
	while (tries < 20 && !has_a_timer())
		tries++;
	EXPECT_LT(tries, 20);
	close(fd);

	/* The hooks linger for a moment, in case another open follows. */
	while (file_contains(KPROBES, "perf_event_mmap") || has_a_timer())
		sleep_ns(10 * MSEC);
	EXPECT_TRUE(events_alive_fall_to(0));
}

static void toggle_until_the_queue_has_filled(void *unused)
{
	struct perf_event_attr attr = cpu_clock_attr(0);
	int fd = event_open(&attr, -1, 1);
	__u64 last = 0;

	while (module_info().commands_waited < 10) {
		__u64 count;

		event_enable(fd);
		event_disable(fd);
		count = event_count(fd);
		if (count <= last)
			die("a command was lost: the count stays at %llu", count);
		last = count;
	}
	close(fd);
}

TEST_F(module, a_full_command_queue_makes_callers_wait)
{
	struct thread threads[READERS];

	REQUIRE_CPUS(2);
	ASSERT_EQ(0, unload());
	ASSERT_EQ(0, shell("modprobe pmutap queue_depth=1"));
	pin_to_cpu(0);
	session_fd();
	for (int i = 0; i < READERS; i++)
		thread_start(&threads[i], toggle_until_the_queue_has_filled, NULL);
	for (int i = 0; i < READERS; i++)
		thread_join(&threads[i]);
	EXPECT_GE(module_info().commands_queued, module_info().commands_waited);
	session_end();
}

TEST_HARNESS_MAIN
