// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: pmu-intel+nowatchdog+icount kernel=6.12
/* Groups, and the formats in which events are read. */
#include "client.h"

#define WORK	(10 * PERIOD)

struct group {
	int leader, clock, faults;
};

/* Cycles, where there are any, with two software events; only the leader is disabled. */
static struct group open_group(__u64 read_format, bool inherit)
{
	struct perf_event_attr attr[] = {
		/* Under a cpu-clock leader, Linux 6.12 starts a task-clock member late. */
		has_pmu() ? best_attr(0) : software_attr(PERF_COUNT_SW_TASK_CLOCK),
		software_attr(PERF_COUNT_SW_TASK_CLOCK),
		software_attr(PERF_COUNT_SW_PAGE_FAULTS),
	};
	struct group group;

	attr[0].read_format = read_format;
	for (size_t i = 0; i < ARRAY_SIZE(attr); i++)
		attr[i].inherit = inherit;
	group.leader = event_open(&attr[0], 0, -1);
	group.clock = open_enabled(attr[1], group.leader);
	group.faults = open_enabled(attr[2], group.leader);
	return group;
}

CLIENT(members_follow_their_leader)
{
	struct group group = open_group(FORMAT_ALL, false);
	struct reading leader, member;

	spin(WORK);
	IS(event_count(group.clock), 0);
	IS(event_read(group.clock).enabled, 0);

	count_spin(group.leader, WORK);
	spin(WORK);
	leader = event_read(group.leader);
	member = event_read(group.clock);
	ABOUT(leader.value, WORK, 1);
	ABOUT(member.value, WORK, 1);
	ABOUT(leader.enabled, WORK, 1);
	ABOUT(member.enabled, leader.enabled, 0.1);
	IS(leader.running, leader.enabled);
	IS(member.running, member.enabled);
}

CLIENT(a_member_is_switched_alone)
{
	struct group group = open_group(FORMAT_ALL, false);

	event_disable(group.clock);
	event_enable(group.leader);
	spin(WORK);
	count_spin(group.clock, WORK);
	spin(WORK);
	event_disable(group.leader);
	ABOUT(event_count(group.leader), 3 * WORK, 1);
	ABOUT(event_count(group.clock), WORK, 1);
	ABOUT(event_read(group.clock).enabled, WORK, 1);
}

CLIENT(the_group_flag_reaches_every_member)
{
	struct group group = open_group(FORMAT_ALL, false);

	event_disable(group.clock);
	must(ioctl(group.faults, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP));
	spin(WORK);
	must(ioctl(group.leader, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP));
	ABOUT(event_count(group.leader), WORK, 1);
	ABOUT(event_count(group.clock), WORK, 1);

	/* The members are now off in their own right. */
	count_spin(group.leader, WORK);
	ABOUT(event_count(group.clock), WORK, 1);

	event_reset(group.leader);
	IS(event_count(group.leader), 0);
	ABOUT(event_count(group.clock), WORK, 1);
	must(ioctl(group.leader, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP));
	IS(event_count(group.clock), 0);
	ABOUT(event_read(group.clock).enabled, WORK, 1);
}

/* Check the words that follow a value, and return what comes after them. */
static const __u64 *check_id_and_lost(const __u64 *word, __u64 format, int fd)
{
	if (format & PERF_FORMAT_ID)
		IS(*word++, event_id(fd));
	if (format & PERF_FORMAT_LOST)
		IS(*word++, 0);
	return word;
}

static const __u64 *check_reading(const __u64 *word, __u64 format, const struct group *group)
{
	if (format & PERF_FORMAT_GROUP)
		IS(*word++, 3);
	else
		ABOUT(*word++, PERIOD, 5);
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		ABOUT(*word++, PERIOD, 5);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		ABOUT(*word++, PERIOD, 5);
	if (!(format & PERF_FORMAT_GROUP))
		return check_id_and_lost(word, format, group->leader);

	IS(*word > 0, true);
	word = check_id_and_lost(word + 1, format, group->leader);
	IS(*word, event_count(group->clock));
	word = check_id_and_lost(word + 1, format, group->clock);
	IS(*word, event_count(group->faults));
	return check_id_and_lost(word + 1, format, group->faults);
}

CLIENT(every_read_format)
{
	for (__u64 format = 0; format < PERF_FORMAT_MAX; format++) {
		struct group group = open_group(format, false);
		__u64 words[16];
		long size;

		note_case("format %#llx", format);
		count_spin(group.leader, PERIOD);
		size = read(group.leader, words, sizeof(words));
		IS(size, (check_reading(words, format, &group) - words) * sizeof(*words));
		IS(errno_of(read(group.leader, words, size - 1)), ENOSPC);
		close(group.faults);
		close(group.clock);
		close(group.leader);
	}
}

CLIENT(a_member_reads_its_whole_group)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CPU_CLOCK);
	struct group group = open_group(FORMAT_ALL, false);
	struct group_reading reading;
	int member;

	attr.read_format |= PERF_FORMAT_GROUP;
	member = open_enabled(attr, group.leader);
	event_enable(group.leader);
	spin(WORK);
	reading = group_read(member);
	IS(reading.nr, 4);
	IS(reading.members[0].id, event_id(group.leader));
	IS(reading.members[3].id, event_id(member));
	ABOUT(reading.members[0].value, WORK, 1);
	ABOUT(reading.members[1].value, WORK, 1);
	ABOUT(reading.members[3].value, WORK, 1);
	ABOUT(reading.running, WORK, 1);
}

CLIENT(closing_a_member_shrinks_the_group)
{
	struct group group = open_group(FORMAT_ALL | PERF_FORMAT_GROUP, false);

	event_enable(group.leader);
	close(group.clock);
	spin(WORK);
	IS(group_read(group.leader).nr, 2);
	IS(group_read(group.leader).members[1].id, event_id(group.faults));
	ABOUT(group_read(group.leader).members[0].value, WORK, 2);
}

CLIENT(members_outlive_their_leader)
{
	struct group group = open_group(FORMAT_ALL, false);

	event_enable(group.leader);
	spin(WORK);
	close(group.leader);
	/* The kernel puts them back on the CPU at the next switch. */
	sleep_ns(MSEC);
	spin(WORK);
	ABOUT(event_count(group.clock), 2 * WORK, 2);
}

CLIENT(a_group_is_inherited_whole)
{
	struct group group = open_group(FORMAT_ALL | PERF_FORMAT_GROUP, true);
	struct group_reading reading;

	event_enable(group.leader);
	run_in_child(body_spin, (void *)(5 * WORK));
	run_in_child(body_spin, (void *)(5 * WORK));
	event_disable(group.leader);
	reading = group_read(group.leader);
	IS(reading.nr, 3);
	ABOUT(reading.members[0].value, 10 * WORK, 3);
	ABOUT(reading.members[1].value, 10 * WORK, 3);
	ABOUT(reading.enabled, 10 * WORK, 3);
	HOLDS(reading.members[2].value > 0);
}

CLIENT(no_group_flag_shares_only_the_ring)
{
	const unsigned long flags = PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT;
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	struct sampler owner;
	int other;

	attr.sample_type = SAMPLE_BASIC;
	sampler_open(&owner, &attr, 0, 0);
	attr = best_attr(PERIOD);
	other = must(event_open_on(default_backend(), &attr, 0, 0, owner.fd, flags));

	/* As a member it would wait for the owner to be enabled. */
	take_samples(other, 5);
	IS(sampler_drain(&owner), 5);
}

TEST_HARNESS_MAIN
