// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

#include "core/observe.h"
#include "core/schedule.h"
#include "core/track.h"
#include "cpu/command.h"
#include "record/sideband.h"

static char __percpu *path_buffers;

/* A CPU that is going offline has left its context, and with that its rings. */
#define for_each_listener(counter, cpu) \
	if (!(cpu)->own) {} else \
		pmutap_for_each_context(ctx, cpu) \
			pmutap_for_each_on(counter, ctx, smp_processor_id()) \
				if (counter->state != PMUTAP_ON || counter->leader->outside) {} else

static bool tracks_tasks(const struct perf_event_attr *attr)
{
	return attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data;
}

static void track_task(u32 type, struct task_struct *task, struct task_struct *parent,
		       bool own_only)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);

	/* Pids are no secret, so these go even to events that may not see the task. */
	for_each_listener(counter, cpu)
		if (tracks_tasks(&counter->event->attr) && (ctx->task || !own_only))
			pmutap_write_task(&counter->event->stream, &counter->author, type, task,
					  parent);
}

void pmutap_track_fork(struct task_struct *child)
{
	track_task(PERF_RECORD_FORK, child, current, false);
}

void pmutap_track_death(bool own_only)
{
	rcu_read_lock();
	track_task(PERF_RECORD_EXIT, current, rcu_dereference(current->real_parent), own_only);
	rcu_read_unlock();
}

void pmutap_track_comm(struct task_struct *task, const char *comm, bool exec)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);

	for_each_listener(counter, cpu)
		if (counter->event->attr.comm && pmutap_may_see(counter->event, current))
			pmutap_write_comm(&counter->event->stream, &counter->author, task, comm,
					  exec);
}

void pmutap_track_switch(u16 misc, struct task_struct *task, struct task_struct *other)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);

	for_each_listener(counter, cpu)
		if (counter->event->attr.context_switch && pmutap_may_see(counter->event, task))
			pmutap_write_switch(&counter->event->stream, &counter->author, misc, task,
					    ctx->task ? NULL : other);
}

static bool wants_mapping(const struct pmutap_event *event, const struct vm_area_struct *vma)
{
	const struct perf_event_attr *attr = &event->attr;

	return (vma->vm_flags & VM_EXEC ? attr->mmap || attr->mmap2 : attr->mmap_data) &&
	       pmutap_may_see(event, current);
}

static void track_mapping(void *vma)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	bool wanted = false, build_id = false;
	struct pmutap_mapping map;

	pmutap_current_context();
	for_each_listener(counter, cpu) {
		if (wants_mapping(counter->event, vma)) {
			wanted = true;
			build_id |= counter->event->attr.build_id;
		}
	}
	if (!wanted)
		return;

	pmutap_mapping_describe(&map, vma, this_cpu_ptr(path_buffers), build_id);
	for_each_listener(counter, cpu) {
		struct pmutap_event *event = counter->event;

		if (wants_mapping(event, vma))
			pmutap_write_mapping(&event->stream, &counter->author, &map,
					     event->attr.mmap2, event->attr.build_id);
	}
}

void pmutap_track_mapping(struct vm_area_struct *vma)
{
	pmutap_command_run(track_mapping, vma);
}

int pmutap_track_init(void)
{
	path_buffers = __alloc_percpu(PATH_MAX, 1);
	return path_buffers ? 0 : -ENOMEM;
}

void pmutap_track_exit(void)
{
	free_percpu(path_buffers);
}
