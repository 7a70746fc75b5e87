// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest
// guests: icount arch=x86_64 kernel=debug suite=extra
// guests: pmu-intel+nowatchdog+icount kernel=6.12
// guests: pmu-amd+nowatchdog+icount kernel=6.1
/* Counting: what is counted and when, and what read() gives. */
#include "lib/harness.h"

#define WORK	longer_if_debug(20 * MSEC, 30)

FIXTURE(count) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(count)
{
	REQUIRE_EXACT_TIME();
	self->attr = best_attr(0);
}

FIXTURE_TEARDOWN(count)
{
}

TEST_F(count, only_while_enabled)
{
	int fd = event_open(&self->attr, 0, -1);
	__u64 first;

	spin(WORK);
	EXPECT_EQ(0, event_count(fd));

	event_spin(fd, WORK);
	first = event_count(fd);
	EXPECT_NEAR(first, WORK, 5);
	spin(WORK);
	EXPECT_EQ(first, event_count(fd));

	event_spin(fd, WORK);
	EXPECT_NEAR(event_count(fd), 2 * WORK, 5);
}

TEST_F(count, from_the_open_unless_disabled)
{
	int fd;

	self->attr.disabled = 0;
	fd = event_open(&self->attr, 0, -1);
	spin(WORK);
	EXPECT_NEAR(event_count(fd), WORK, 5);
}

TEST_F(count, enable_and_disable_do_not_nest)
{
	int fd = event_open(&self->attr, 0, -1);

	event_enable(fd);
	event_spin(fd, WORK);
	event_disable(fd);
	spin(WORK);
	event_spin(fd, WORK);
	EXPECT_NEAR(event_count(fd), 2 * WORK, 5);
}

TEST_F(count, reset_clears_the_count_and_keeps_the_times)
{
	int fd = event_open(&self->attr, 0, -1);
	struct reading reading;

	event_spin(fd, WORK);
	event_reset(fd);
	EXPECT_EQ(0, event_count(fd));

	event_enable(fd);
	spin(WORK);
	event_reset(fd);
	spin(WORK);
	reading = event_read(fd);
	EXPECT_NEAR(reading.value, WORK, 5);
	EXPECT_NEAR(reading.enabled, 3 * WORK, 5);
}

TEST_F(count, a_task_is_not_charged_for_others_or_for_sleep)
{
	int fd = event_open(&self->attr, 0, -1);
	__u64 used = cpu_time_ns();
	struct reading reading;

	event_enable(fd);
	spin(WORK);
	run_in_child(body_spin, INSTRUCTIONS(WORK));
	sleep_ns(WORK);
	event_disable(fd);
	used = cpu_time_ns() - used;

	reading = event_read(fd);
	EXPECT_NEAR(reading.value, used, 3);
	EXPECT_NEAR(reading.enabled, used, 3);
	EXPECT_EQ(reading.enabled, reading.running);
}

TEST_F(count, a_cpu_is_charged_for_everyone)
{
	int fd = event_open(&self->attr, -1, 0);
	struct reading reading;
	__u64 elapsed;

	pin_to_cpu(0);
	elapsed = now_ns();
	event_enable(fd);
	spin(WORK);
	run_in_child(body_spin, INSTRUCTIONS(WORK));
	event_disable(fd);
	elapsed = now_ns() - elapsed;

	reading = event_read(fd);
	EXPECT_NEAR(reading.value, elapsed, 2);
	EXPECT_NEAR(reading.enabled, elapsed, 2);
	EXPECT_EQ(reading.enabled, reading.running);
}

TEST_F(count, tasks_that_take_turns_keep_their_own_counts)
{
	struct child children[3];
	int fds[3];

	self->attr.disabled = 0;
	for (int i = 0; i < 3; i++) {
		child_fork(&children[i], body_spin, INSTRUCTIONS((i + 1) * 5 * WORK));
		fds[i] = event_open(&self->attr, children[i].pid, -1);
	}
	for (int i = 0; i < 3; i++)
		child_release(&children[i]);
	for (int i = 0; i < 3; i++) {
		child_join(&children[i]);
		EXPECT_NEAR(event_count(fds[i]), (i + 1) * 5 * WORK, 5);
	}
}

TEST_F(count, a_dead_task_keeps_its_total)
{
	struct reading first, later;
	struct child child;
	int fd;

	child_fork(&child, body_spin, INSTRUCTIONS(5 * WORK));
	fd = event_open(&self->attr, child.pid, -1);
	event_enable(fd);
	child_run(&child);

	first = event_read(fd);
	EXPECT_NEAR(first.value, 5 * WORK, 5);
	event_spin(fd, WORK);
	later = event_read(fd);
	EXPECT_EQ(first.value, later.value);
	EXPECT_EQ(first.enabled, later.enabled);
}

TEST_F(count, user_and_kernel_add_up)
{
	struct perf_event_attr user = self->attr, kernel = self->attr;
	int user_fd, kernel_fd;
	__u64 used;

	REQUIRE_PMU();
	user.exclude_kernel = 1;
	kernel.exclude_user = 1;
	kernel.exclude_hv = 1;
	user_fd = event_open(&user, 0, -1);
	kernel_fd = event_open(&kernel, 0, -1);

	used = cpu_time_ns();
	event_enable(user_fd);
	event_enable(kernel_fd);
	spin(2 * WORK);
	burn_kernel(WORK / 2);
	used = cpu_time_ns() - used;

	EXPECT_NEAR(event_count(user_fd), 2 * WORK, 1);
	EXPECT_NEAR(event_count(kernel_fd), used - 2 * WORK, 5);
}

TEST_F(count, every_read_format)
{
	const __u64 bits[] = {
		PERF_FORMAT_TOTAL_TIME_ENABLED, PERF_FORMAT_TOTAL_TIME_RUNNING,
		PERF_FORMAT_ID, PERF_FORMAT_LOST,
	};

	for (unsigned int choice = 0; choice < 16; choice++) {
		size_t size = (1 + __builtin_popcount(choice)) * sizeof(__u64);
		__u64 words[8], *word = words;
		int fd;

		self->attr.read_format = 0;
		for (int i = 0; i < 4; i++)
			if (choice & 1 << i)
				self->attr.read_format |= bits[i];
		fd = event_open(&self->attr, 0, -1);
		event_spin(fd, WORK);
		event_reset(fd);
		event_spin(fd, WORK);

		EXPECT_EQ(ENOSPC, errno_of(read(fd, words, size - 1)));
		ASSERT_EQ(size, (size_t)read(fd, words, sizeof(words)));
		EXPECT_NEAR(*word++, WORK, 5);
		for (int i = 0; i < __builtin_popcount(choice & 3); i++)
			EXPECT_NEAR(*word++, 2 * WORK, 5);
		if (self->attr.read_format & PERF_FORMAT_ID)
			EXPECT_EQ(event_id(fd), *word++);
		if (self->attr.read_format & PERF_FORMAT_LOST)
			EXPECT_EQ(0, *word++);
		close(fd);
	}
}

TEST_F(count, ids_are_never_reused)
{
	__u64 ids[16];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		int fd = event_open(&self->attr, 0, -1);

		ids[i] = event_id(fd);
		close(fd);
		EXPECT_NE(0, ids[i]);
		for (size_t j = 0; j < i; j++)
			EXPECT_NE(ids[j], ids[i]);
	}
}

TEST_F(count, dummy_counts_nothing)
{
	struct perf_event_attr attr = dummy_attr();
	int fd = event_open(&attr, 0, -1);
	struct reading reading;

	event_spin(fd, WORK);
	reading = event_read(fd);
	EXPECT_EQ(0, reading.value);
	EXPECT_NEAR(reading.running, WORK, 5);
}

TEST_F(count, an_event_outlives_its_session)
{
	int fd = event_open(&self->attr, 0, -1);

	session_end();
	event_spin(fd, WORK);
	EXPECT_NEAR(event_count(fd), WORK, 5);
}

TEST_HARNESS_MAIN
