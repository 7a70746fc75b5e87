// SPDX-License-Identifier: GPL-2.0-only
#include <linux/smp.h>

#include "bpf/verdict.h"
#include "control/ioctl.h"
#include "counter/context_call.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/event_call.h"
#include "counter/period.h"
#include "counter/user_page.h"
#include "event/event.h"
#include "sample/deferred.h"
#include "sched/schedule.h"
#include "source/shared/shared.h"
#include "task/link.h"
#include "wall/wall.h"

static void set_enabled(struct pmutap_counter *counter, u64 enabled)
{
	u64 now = local_clock();

	if (enabled ? counter->state == PMUTAP_ON && !counter->spent : counter->state != PMUTAP_ON)
		return;
	pmutap_counter_set_enabled(counter, enabled, now);
}

static void reset(struct pmutap_counter *counter, u64 unused)
{
	u64 now = local_clock();

	pmutap_counter_refresh(counter, now);
	pmutap_period_reset_count(counter);
	pmutap_user_page_update(counter, now);
}

/*
 * Kernel counters are switched after the meters, so that a meter that starts can still
 * set its period in a counter that is not running.
 */
static void switch_each(struct pmutap_event *event, pmutap_counter_fn *fn, u64 arg, bool enabled)
{
	if (!event->config.shared) {
		pmutap_event_call(event, fn, arg);
		return;
	}
	mutex_lock(&event->control_mutex);
	pmutap_event_call(event, fn, arg);
	pmutap_shared_enable(event->config.shared, enabled);
	mutex_unlock(&event->control_mutex);
}

static void control_one(struct pmutap_event *event, enum pmutap_action action)
{
	switch (action) {
	case PMUTAP_ENABLE:
		switch_each(event, set_enabled, true, true);
		break;
	case PMUTAP_DISABLE:
		switch_each(event, set_enabled, false, false);
		pmutap_deferred_cancel(event);
		break;
	case PMUTAP_RESET:
		pmutap_event_call(event, reset, 0);
		break;
	}
}

/* The leader is enabled last and disabled first, so that the group starts and stops as one. */
static void control_group(struct pmutap_event *leader, enum pmutap_action action)
{
	struct pmutap_event *member;

	if (action != PMUTAP_ENABLE)
		control_one(leader, action);
	list_for_each_entry(member, &leader->members, members)
		control_one(member, action);
	if (action == PMUTAP_ENABLE)
		control_one(leader, action);
}

void pmutap_event_control(struct pmutap_event *event, enum pmutap_action action, bool group)
{
	/* A scan can take long, so it holds no lock that others need.  Its event has no group. */
	if (action == PMUTAP_DISABLE)
		pmutap_wall_flush(event);

	down_read(&event->group->sem);
	if (group)
		control_group(event->leader, action);
	else if (!event->closing)
		control_one(event, action);
	up_read(&event->group->sem);
}

void pmutap_own_events_control(enum pmutap_action action)
{
	for (struct pmutap_event *event = NULL; (event = pmutap_next_own_event(event));)
		pmutap_event_control(event, action, false);
}

static void refresh(struct pmutap_counter *counter, u64 overflows)
{
	counter->overflows_left += overflows;
	set_enabled(counter, true);
}

int pmutap_event_refresh(struct pmutap_event *event, int overflows)
{
	if (pmutap_has_many_counters(event) || !event->config.sampling)
		return -EINVAL;

	down_read(&event->group->sem);
	switch_each(event, refresh, overflows, true);
	up_read(&event->group->sem);
	return 0;
}

static void set_period(struct pmutap_counter *counter, u64 period)
{
	u64 now = local_clock();

	pmutap_group_pause(counter->leader, now);
	pmutap_throttle_settle(counter);
	pmutap_period_set(counter, period);
	pmutap_group_resume(counter->leader, now);
}

/* A clock's frequency became a period at open, so there @value is one too, as in perf. */
int pmutap_event_set_period(struct pmutap_event *event, u64 value)
{
	if (!event->config.sampling || !value || value > (event->interval ? PMUTAP_MAX_FREQ : S64_MAX))
		return -EINVAL;

	if (event->interval) {
		WRITE_ONCE(event->interval, NSEC_PER_SEC / value);
		return 0;
	}
	down_read(&event->group->sem);
	if (event->config.shared)
		pmutap_shared_set_period(event->config.shared,
					 clamp(value, event->config.min_period, PMUTAP_MAX_PERIOD));
	pmutap_event_call(event, set_period, value);
	up_read(&event->group->sem);
	return 0;
}

int pmutap_event_set_bpf(struct pmutap_event *event, int prog_fd)
{
	struct pmutap_bpf *bpf = NULL, *old;

	if (prog_fd >= 0) {
		if (!event->takes_bpf)
			return -EOPNOTSUPP;
		bpf = pmutap_bpf_get(prog_fd, &event->attr);
		if (IS_ERR(bpf))
			return PTR_ERR(bpf);
	}

	down_write(&event->group->sem);
	old = rcu_dereference_protected(event->bpf, lockdep_is_held(&event->group->sem));
	if (!bpf || !old)
		rcu_assign_pointer(event->bpf, bpf);
	up_write(&event->group->sem);

	if (!old)
		return 0;
	if (bpf) {
		pmutap_bpf_put(bpf);
		return -EEXIST;
	}
	/* Samples are taken with interrupts off; a grace period could be starved. */
	kick_all_cpus_sync();
	pmutap_bpf_put(old);
	return 0;
}

/* A ring is written by one CPU at a time: always the same one, or the one that runs one task. */
static bool has_one_writer(const struct pmutap_event *event)
{
	return event->cpu >= 0 || !pmutap_has_many_counters(event);
}

int pmutap_event_set_output(struct pmutap_event *event, struct pmutap_event *target)
{
	if (!target)
		return pmutap_output_redirect(&event->encoder.output, NULL);

	if (target == event || target->cpu != event->cpu || !has_one_writer(event) ||
	    (event->cpu < 0 && target->task != event->task) ||
	    target->encoder.clock != event->encoder.clock ||
	    target->attr.write_backward != event->attr.write_backward)
		return -EINVAL;
	return pmutap_output_redirect(&event->encoder.output, &target->encoder.output);
}

static void describe_in_page(void *counter)
{
	u64 now = local_clock();

	pmutap_counter_refresh(counter, now);
	pmutap_user_page_update(counter, now);
}

int pmutap_event_mmap(struct pmutap_event *event, struct vm_area_struct *vma)
{
	const struct pmutap_attr *attr = &event->attr;
	int err;

	if (!has_one_writer(event))
		return -EINVAL;
	err = pmutap_output_mmap(&event->encoder.output, vma,
				 attr->watermark ? attr->wakeup_watermark : 0, attr->write_backward,
				 event->cpu);

	/* No command may be awaited under mmap_lock; elsewhere the next start or stop does this. */
	if (!err && event->origin)
		pmutap_context_try(event->origin->ctx, describe_in_page, event->origin);
	return err;
}
