// SPDX-License-Identifier: GPL-2.0-only
/* Which events may form a group, and what it takes for them to count together. */
#include "bounds.h"
#include "control/group.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/event_call.h"
#include "event/event.h"
#include "event/visibility.h"
#include "source/shared/shared.h"
#include "wall/wall.h"

static int check_room(struct pmutap_event *event, struct pmutap_event *leader,
		      struct pmutap_request *req)
{
	const struct pmutap_config *hardware[PMUTAP_MAX_GROUP];
	struct pmutap_event *member = leader;
	unsigned int size = 1, nr = 0;

	do {
		if (++size > PMUTAP_MAX_GROUP)
			return pmutap_refuse(req, -E2BIG, "a group holds at most "
					     __stringify(PMUTAP_MAX_GROUP) " events; split it");
		if (member->config.source->hardware)
			hardware[nr++] = &member->config;
		member = list_next_entry(member, members);
	} while (member != leader);

	hardware[nr] = &event->config;
	if (event->config.source->hardware && !pmutap_source_fits(hardware, nr + 1, event->cpu))
		return pmutap_refuse(req, -EINVAL,
				     "the group needs more counters than the PMU has; split it");
	return 0;
}

static void update_counter(struct pmutap_counter *counter, u64 unused)
{
	pmutap_counter_refresh(counter, local_clock());
}

/* An exec that gains privilege strips a task of perf's counters, and must stay stripped. */
static int attach_again(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;
	struct task_struct *task = counter->ctx->task;
	u64 period = READ_ONCE(counter->meter.period);
	bool visible;
	int err;

	if (!event->restricted)
		return pmutap_shared_attach(event->config.shared, task, period);
	if (!down_read_trylock(&task->signal->exec_update_lock))
		return 0;
	task_lock(task);
	visible = pmutap_may_see(event, task);
	task_unlock(task);
	err = visible ? pmutap_shared_attach(event->config.shared, task, period) : 0;
	up_read(&task->signal->exec_update_lock);
	return err;
}

/* A leader was opened before anyone knew that it would be one. */
static int pin_leader(struct pmutap_event *leader)
{
	struct pmutap_shared *shared = leader->config.shared;

	/* Once to take what its kernel counters have counted, and once to let go of them. */
	pmutap_event_call(leader, update_counter, 0);
	if (!pmutap_shared_pin(shared))
		return 0;
	pmutap_event_call(leader, update_counter, 0);
	pmutap_shared_detach(shared);

	pmutap_for_each_counter(counter, leader) {
		int err = READ_ONCE(counter->state) == PMUTAP_GONE ? 0 : attach_again(counter);

		if (err && err != -ESRCH)
			return err;
	}
	return 0;
}

int pmutap_group_join(struct pmutap_event *event, struct pmutap_event *leader,
		      struct pmutap_request *req)
{
	int err;

	if (leader->leader != leader || leader->task != event->task || leader->cpu != event->cpu ||
	    leader->cgroup != event->cgroup || leader->encoder.clock != event->encoder.clock ||
	    (event->task && leader->attr.inherit != event->attr.inherit) ||
	    (leader->options.flags ^ event->options.flags) & PMUTAP_F_PROCESS ||
	    event->attr.pinned || event->attr.exclusive)
		return -EINVAL;
	/*
	 * At a fork we follow the leader's attributes, but perf follows each kernel
	 * counter's own.
	 */
	if (event->config.shared && leader->attr.inherit_thread != event->attr.inherit_thread)
		return -EINVAL;
	err = pmutap_wall_check_group(event, leader, req) ?: check_room(event, leader, req);
	if (!err && leader->config.shared)
		err = pin_leader(leader);
	if (err)
		return err;
	if (event->config.shared)
		pmutap_shared_pin(event->config.shared);

	event->leader = leader;
	list_add_tail(&event->members, &leader->members);
	return 0;
}

int pmutap_group_confirm(struct pmutap_event *event, struct pmutap_request *req)
{
	struct pmutap_shared *first = event->leader->config.shared, *last = event->config.shared;
	int err = 0;

	/* The second member is the one that had the leader pinned. */
	if (first && list_is_singular(&event->members))
		err = pmutap_shared_check_room(first, req);
	return err || !last ? err : pmutap_shared_check_room(last, req);
}

bool pmutap_group_failed(struct pmutap_event *event)
{
	struct pmutap_event *member = event;

	do {
		if (member->config.shared && pmutap_shared_failed(member->config.shared))
			return true;
		member = list_next_entry(member, members);
	} while (member != event);
	return false;
}

void pmutap_group_leave(struct pmutap_event *event)
{
	struct pmutap_event *member, *next;

	if (event->leader == event) {
		list_for_each_entry_safe(member, next, &event->members, members) {
			member->leader = member;
			list_del_init(&member->members);
		}
	}
	event->leader = event;
	list_del_init(&event->members);
}
