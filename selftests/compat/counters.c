// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1,6.12
/* Hardware counters: how they are named, shared out and multiplexed. */
#include "client.h"

#define COUNTERS	6	/* that the emulated PMU has, beside the cycle counter */
#define WORK		(10 * PERIOD)
#define LONG_WORK	(600 * PERIOD)
#define INST_RETIRED	0x08

static struct perf_event_attr instructions_attr(void)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

	attr.exclude_kernel = 1;
	return attr;
}

static __u64 scaled(struct reading reading)
{
	return reading.running ? (double)reading.value * reading.enabled / reading.running : 0;
}

/* In thousandths of the time that it was enabled. */
static __u64 share(struct reading reading)
{
	return reading.enabled ? 1000 * reading.running / reading.enabled : 0;
}

static __u64 count_work(struct perf_event_attr attr)
{
	int fd = event_open(&attr, 0, -1);
	__u64 count;

	count_spin(fd, WORK);
	count = event_count(fd);
	close(fd);
	return count;
}

static long core_pmu_type(void)
{
	long type = read_number("/sys/bus/event_source/devices/armv8_pmuv3/type");

	return must(type >= 0 ? type :
		    read_number("/sys/bus/event_source/devices/armv8_pmuv3_0/type"));
}

CLIENT(three_names_for_one_event)
{
	struct perf_event_attr attr = instructions_attr();
	__u64 generic = count_work(attr);

	BETWEEN(generic, WORK, WORK + 200);
	SAME(generic);
	attr.type = PERF_TYPE_RAW;
	attr.config = INST_RETIRED;
	IS(count_work(attr), generic);
	attr.type = core_pmu_type();
	IS(count_work(attr), generic);
}

CLIENT(which_events_exist)
{
	for (__u64 config = 0; config < PERF_COUNT_HW_MAX; config++) {
		note_case("hardware event %llu", config);
		SAME(attempt(counting_attr(PERF_TYPE_HARDWARE, config), 0, -1, -1, 0));
	}
	for (__u64 cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (__u64 kind = 0; kind < 6; kind++) {
			__u64 config = cache | (kind / 2) << 8 | (kind % 2) << 16;

			note_case("cache event %#llx", config);
			SAME(attempt(counting_attr(PERF_TYPE_HW_CACHE, config), 0, -1, -1, 0));
		}
	}
}

CLIENT(a_group_must_fit)
{
	struct perf_event_attr attr = instructions_attr();
	int leader = open_enabled(attr, -1);

	for (int i = 1; i < COUNTERS; i++)
		open_enabled(attr, leader);
	attr.disabled = 0;
	IS(attempt(attr, 0, -1, leader, 0), EINVAL);
	IS(attempt(best_attr(0), 0, -1, leader, 0), 0);
	IS(attempt(software_attr(PERF_COUNT_SW_TASK_CLOCK), 0, -1, leader, 0), 0);
	count_spin(leader, WORK);
	IS(share(event_read(leader)), 1000);
}

CLIENT(a_software_event_leads_hardware)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_TASK_CLOCK);
	int leader = event_open(&attr, 0, -1);
	int member = open_enabled(instructions_attr(), leader);

	spin(WORK);
	count_spin(leader, WORK);
	ABOUT(event_count(leader), WORK, 1);
	BETWEEN(event_count(member), WORK, WORK + 200);
}

CLIENT(multiplexing_is_fair_and_scales)
{
	int fds[15];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open_enabled(instructions_attr(), -1);
	spin(LONG_WORK);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		struct reading reading = event_read(fds[i]);

		note_case("event %zu", i);
		ABOUT(reading.enabled, LONG_WORK, 2);
		ABOUT(scaled(reading), LONG_WORK, 1);
		ABOUT(share(reading), 1000 * COUNTERS / ARRAY_SIZE(fds), 10);
	}
}

CLIENT(groups_take_turns_whole)
{
	struct perf_event_attr attr = instructions_attr();
	int leaders[2];

	attr.read_format |= PERF_FORMAT_GROUP;
	for (int i = 0; i < 2; i++) {
		leaders[i] = event_open(&attr, 0, -1);
		for (int member = 1; member < 4; member++)
			open_enabled(attr, leaders[i]);
		open_enabled(software_attr(PERF_COUNT_SW_TASK_CLOCK), leaders[i]);
		event_enable(leaders[i]);
	}
	spin(LONG_WORK / 3);
	for (int i = 0; i < 2; i++) {
		struct group_reading group = group_read(leaders[i]);

		ABOUT(group.running, group.enabled / 2, 10);
		ABOUT(group.members[0].value, group.running, 2);
		IS(group.members[3].value, group.members[0].value);
		ABOUT(group.members[4].value, group.running, 2);
	}
}

CLIENT(a_pinned_event_keeps_its_counter)
{
	struct perf_event_attr attr = instructions_attr();
	int flexible = -1, pinned;

	for (int i = 0; i < 10; i++)
		flexible = open_enabled(attr, -1);
	attr.pinned = 1;
	pinned = open_enabled(attr, -1);
	spin(LONG_WORK / 3);
	IS(share(event_read(pinned)), 1000);
	ABOUT(share(event_read(flexible)), 1000 * (COUNTERS - 1) / 10, 15);
}

CLIENT(a_pinned_event_without_a_counter_is_in_error)
{
	struct perf_event_attr attr = instructions_attr();
	struct reading reading;
	int first, extra;

	attr.pinned = 1;
	first = open_enabled(attr, -1);
	for (int i = 1; i < COUNTERS; i++)
		open_enabled(attr, -1);
	extra = open_enabled(attr, -1);
	IS(read(extra, &reading, sizeof(reading)), 0);

	/* Only being enabled again ends that. */
	close(first);
	sleep_ns(MSEC);
	IS(read(extra, &reading, sizeof(reading)), 0);
	count_spin(extra, WORK);
	BETWEEN(event_count(extra), WORK, WORK + 200);
}

CLIENT(an_exclusive_event_runs_alone)
{
	struct perf_event_attr attr = instructions_attr();
	int ordinary = open_enabled(attr, -1), exclusive, software;

	attr.exclusive = 1;
	exclusive = open_enabled(attr, -1);
	software = open_enabled(software_attr(PERF_COUNT_SW_TASK_CLOCK), -1);
	spin(LONG_WORK / 3);
	ABOUT(share(event_read(exclusive)), 500, 10);
	ABOUT(share(event_read(ordinary)), 500, 10);
	IS(share(event_read(software)), 1000);
}

CLIENT(user_and_kernel_counts_add_up)
{
	struct perf_event_attr attr = instructions_attr();
	int user = event_open(&attr, 0, -1), kernel, both;

	attr.exclude_kernel = 0;
	both = open_enabled(attr, user);
	attr.exclude_user = 1;
	kernel = open_enabled(attr, user);
	event_enable(user);
	spin(WORK);
	burn_kernel(WORK);
	event_disable(user);
	ABOUT(event_count(user), WORK, 5);
	ABOUT(event_count(kernel), WORK, 5);
	ABOUT(event_count(user) + event_count(kernel), event_count(both), 0.1);
}

TEST_HARNESS_MAIN
