// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "event/event.h"
#include "hook/hook.h"
#include "sched/watch.h"
#include "wall/off_cpu.h"
#include "wall/scan.h"
#include "wall/waker.h"
#include "wall/wall.h"
#include "wall/wall_event.h"

/* Guards what all wall clocks share.  The first and the last visit every thread under it. */
static DEFINE_MUTEX(walls_mutex);

int pmutap_wall_create(struct pmutap_event *event)
{
	if (event->options.clock != PMUTAP_CLOCK_WALL)
		return 0;
	event->wall = kzalloc(sizeof(*event->wall), GFP_KERNEL_ACCOUNT);
	if (!event->wall)
		return -ENOMEM;

	event->needs |= PMUTAP_NEED_WAITS;
	event->quota = PMUTAP_QUOTA_WAITS;
	event->takes_bpf = false;
	event->thread_state = PMUTAP_THREAD_RUNNING;
	event->special = true;
	event->drop_idle = true;

	/*
	 * A thread's samples must add up to its own time.  So time in a kernel that may not be
	 * shown is still sampled, a late period still counts, and no other thread continues
	 * its period.
	 */
	event->drop_kernel = false;
	event->keeps_late_periods = true;
	event->shares_phase = false;
	/* One event sees all of a thread's time, unless that is spread over one for each CPU. */
	event->stagger = event->cpu >= 0 ? PMUTAP_STAGGER_ALL : PMUTAP_STAGGER_NONE;
	return 0;
}

static bool samples_wakers(const struct pmutap_event *event)
{
	return event->options.flags & PMUTAP_F_WAITS;
}

unsigned long pmutap_wall_hooks(const struct pmutap_event *event)
{
	if (!event->wall)
		return 0;
	return PMUTAP_TASK_HOOKS | BIT(PMUTAP_HOOK_WAKEUP) |
	       (samples_wakers(event) ? BIT(PMUTAP_HOOK_WAKING) : 0);
}

int pmutap_wall_check_group(const struct pmutap_event *event, const struct pmutap_event *leader,
			    struct pmutap_request *req)
{
	if (!event->wall && !leader->wall)
		return 0;
	return pmutap_refuse(req, -EOPNOTSUPP,
			     "wall-clock cannot be part of a group; open it by itself");
}

int pmutap_wall_watch(struct pmutap_event *event)
{
	int err;

	if (!event->wall)
		return 0;

	mutex_lock(&walls_mutex);
	err = pmutap_off_cpu_get();
	if (!err && !event->task) {
		err = pmutap_watch_all();
		if (err)
			pmutap_off_cpu_put();
	}
	if (!err)
		WRITE_ONCE(pmutap_waker_users, pmutap_waker_users + samples_wakers(event));
	mutex_unlock(&walls_mutex);
	event->wall->watching = !err;
	return err;
}

void pmutap_wall_unwatch(struct pmutap_event *event)
{
	if (!event->wall || !event->wall->watching)
		return;

	mutex_lock(&walls_mutex);
	if (!event->task)
		pmutap_unwatch_all();
	WRITE_ONCE(pmutap_waker_users, pmutap_waker_users - samples_wakers(event));
	pmutap_off_cpu_put();
	if (!pmutap_off_cpu_active())
		pmutap_scan_forget();
	mutex_unlock(&walls_mutex);
}

int pmutap_wall_start(struct pmutap_event *event, u64 period)
{
	if (!event->wall || event->options.flags & PMUTAP_F_WALL_LIGHT)
		return 0;
	event->wall->scanner = pmutap_scan_start(event, period);
	return event->wall->scanner ? 0 : -ENOMEM;
}

void pmutap_wall_flush(struct pmutap_event *event)
{
	if (event->wall && event->wall->scanner)
		pmutap_scan(event->wall->scanner);
}

void pmutap_wall_stats(const struct pmutap_event *event, struct pmutap_stats *stats)
{
	if (!event->wall)
		return;
	stats->wakers = atomic64_read(&event->wall->wakers);
	stats->wakers_missed = atomic64_read(&event->wall->wakers_missed);
}

void pmutap_wall_stop(struct pmutap_event *event)
{
	if (event->wall && event->wall->scanner)
		pmutap_scan_stop(event->wall->scanner);
}

void pmutap_wall_free(struct pmutap_event *event)
{
	if (event->wall)
		kfree(event->wall->scanner);
	kfree(event->wall);
}

int pmutap_wall_init(void)
{
	int err = pmutap_scan_init();

	if (err)
		return err;
	err = pmutap_off_cpu_init();
	if (err)
		pmutap_scan_exit();
	return err;
}

void pmutap_wall_exit(void)
{
	pmutap_off_cpu_exit();
	pmutap_scan_exit();
}
