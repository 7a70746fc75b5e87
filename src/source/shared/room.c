// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether pinned kernel counters fit the PMU.  Only the kernel's driver knows the
 * constraints, and what the watchdog and others have pinned, so the test is to try.
 */
#include <linux/slab.h>

#include "compat/workqueue.h"
#include "source/shared/counters.h"

/* No PMU has this many counters. */
#define MAX_REHEARSED	64

struct rehearsal {
	struct work_struct work;
	const struct task_struct *task;
	int cpu;
	int err;
	unsigned int nr;
	struct perf_event *counters[MAX_REHEARSED];
};

static int rehearse_one(struct rehearsal *rehearsal, const struct pmutap_shared *shared)
{
	struct perf_event_attr attr = shared->attr;
	struct perf_event *counter;

	if (rehearsal->nr == MAX_REHEARSED)
		return -ENOSPC;
	if (attr.sample_period)
		attr.sample_period = S32_MAX;
	counter = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	rehearsal->counters[rehearsal->nr++] = counter;
	return READ_ONCE(counter->state) == PERF_EVENT_STATE_ERROR ? -ENOSPC : 0;
}

/* The task may be asleep, so a worker takes its place. */
static void rehearse(struct work_struct *work)
{
	struct rehearsal *rehearsal = container_of(work, struct rehearsal, work);
	struct pmutap_shared *shared;

	list_for_each_entry(shared, &pmutap_shared_events, node)
		if (!rehearsal->err && shared->attr.pinned && shared->task == rehearsal->task &&
		    (shared->cpu < 0 || shared->cpu == rehearsal->cpu))
			rehearsal->err = rehearse_one(rehearsal, shared);
	while (rehearsal->nr)
		perf_event_release_kernel(rehearsal->counters[--rehearsal->nr]);
}

static int room_for_task(struct pmutap_shared *shared)
{
	struct rehearsal *rehearsal = kzalloc(sizeof(*rehearsal), GFP_KERNEL);
	int err;

	if (!rehearsal)
		return -ENOMEM;
	rehearsal->task = shared->task;
	rehearsal->cpu = shared->cpu < 0 ? raw_smp_processor_id() : shared->cpu;
	INIT_WORK(&rehearsal->work, rehearse);

	mutex_lock(&pmutap_shared_events_mutex);
	queue_work(system_dfl_wq, &rehearsal->work);
	flush_work(&rehearsal->work);
	mutex_unlock(&pmutap_shared_events_mutex);

	err = rehearsal->err;
	kfree(rehearsal);
	return err;
}

/* A CPU's counter was put on the PMU when it was made. */
static int room_on_cpu(struct pmutap_shared *shared)
{
	struct perf_event *counter;
	bool failed;

	rcu_read_lock();
	counter = pmutap_shared_find(shared, NULL);
	failed = counter && READ_ONCE(counter->state) == PERF_EVENT_STATE_ERROR;
	rcu_read_unlock();
	return failed ? -ENOSPC : 0;
}

int pmutap_shared_check_room(struct pmutap_shared *shared, struct pmutap_request *req)
{
	int err;

	if (!shared->hardware)
		return 0;
	err = shared->task ? room_for_task(shared) : room_on_cpu(shared);
	if (err != -ENOSPC)
		return err;
	return pmutap_refuse(req, -EINVAL,
			     "shared counters keep every group on the PMU all the time, and beside the other groups and the NMI watchdog this one does not fit; split it, or use direct counters");
}
