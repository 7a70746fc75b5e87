// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "sched/thread_list.h"

static unsigned int list_threads(struct task_struct *process, struct task_struct **list,
				 unsigned int room)
{
	struct task_struct *leader, *thread;
	unsigned int nr = 0;

	rcu_read_lock();
	if (process) {
		for_each_thread(process, thread)
			if (!(thread->flags & PF_EXITING) && nr++ < room)
				list[nr - 1] = get_task_struct(thread);
	} else {
		for_each_process_thread(leader, thread)
			if (!(thread->flags & PF_EXITING) && nr++ < room)
				list[nr - 1] = get_task_struct(thread);
	}
	rcu_read_unlock();
	return nr;
}

void pmutap_threads_release(struct task_struct **list)
{
	for (struct task_struct **thread = list; *thread; thread++)
		put_task_struct(*thread);
	kvfree(list);
}

struct task_struct **pmutap_threads_collect(struct task_struct *process)
{
	for (;;) {
		unsigned int room = 2 * list_threads(process, NULL, 0) + 1;
		struct task_struct **list = kvcalloc(room + 1, sizeof(*list), GFP_KERNEL);

		if (!list || list_threads(process, list, room) <= room)
			return list;
		pmutap_threads_release(list);
	}
}
