// SPDX-License-Identifier: GPL-2.0-only
#include <linux/filter.h>
#include <linux/mm.h>

#include "counter/context.h"
#include "counter/counter.h"
#include "cpu/command.h"
#include "encode/cgroup_id.h"
#include "encode/path.h"
#include "encode/sideband.h"
#include "event/event.h"
#include "event/visibility.h"
#include "sched/schedule.h"
#include "task/sideband.h"
#include "unwind/code_map.h"

static char __percpu *path_buffers;

/* The enabled counter after @counter, or the first: the CPU's own, then the task's. */
static struct pmutap_counter *next_listener(struct pmutap_counter *counter)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	struct pmutap_context *ctx = counter ? counter->ctx : cpu->own;
	unsigned int here = smp_processor_id();

	/* A CPU that is going offline has left its context, and with that its rings. */
	if (!ctx)
		return NULL;
	do {
		counter = counter ? pmutap_next_on(counter, here) : pmutap_first_on(ctx, here);
		if (!counter && ctx == cpu->own && cpu->task) {
			ctx = cpu->task;
			counter = pmutap_first_on(ctx, here);
		}
	} while (counter && (counter->state != PMUTAP_ON || counter->leader->outside));
	if (counter)
		pmutap_assert_ring_writer(counter->event);
	return counter;
}

#define for_each_listener(counter) \
	for (struct pmutap_counter *counter = next_listener(NULL); counter; \
	     counter = next_listener(counter))

static void report_task(u32 type, struct task_struct *task, struct task_struct *parent,
			bool own_only)
{
	/* Pids are no secret, so these go even to events that may not see the task. */
	for_each_listener(counter)
		if (pmutap_wants_task_records(&counter->event->attr) &&
		    (counter->ctx->task || !own_only))
			pmutap_write_task(&counter->event->encoder, &counter->tally, type, task,
					  parent);
}

void pmutap_sideband_fork(struct task_struct *child)
{
	report_task(PERF_RECORD_FORK, child, current, false);
}

void pmutap_sideband_task_exit(bool own_only)
{
	rcu_read_lock();
	report_task(PERF_RECORD_EXIT, current, rcu_dereference(current->real_parent), own_only);
	rcu_read_unlock();
}

void pmutap_sideband_comm(struct task_struct *task, const char *comm, bool exec)
{
	for_each_listener(counter)
		if (counter->event->attr.comm && pmutap_may_see(counter->event, current))
			pmutap_write_comm(&counter->event->encoder, &counter->tally, task, comm,
					  exec);
}

void pmutap_sideband_switch(u16 misc, struct task_struct *task, struct task_struct *other)
{
	for_each_listener(counter)
		if (counter->event->attr.context_switch && pmutap_may_see(counter->event, task))
			pmutap_write_switch(&counter->event->encoder, &counter->tally, misc, task,
					    counter->ctx->task ? NULL : other);
}

static bool wants_mapping(const struct pmutap_event *event, const struct vm_area_struct *vma)
{
	const struct pmutap_attr *attr = &event->attr;

	return (vma->vm_flags & VM_EXEC ? attr->mmap || attr->mmap2 : attr->mmap_data) &&
	       pmutap_may_see(event, current);
}

static void report_mapping(void *vma)
{
	bool wanted = false, build_id = false;
	struct pmutap_mapping map;

	pmutap_current_context();
	for_each_listener(counter) {
		if (wants_mapping(counter->event, vma)) {
			wanted = true;
			build_id |= counter->event->attr.build_id;
		}
	}
	if (!wanted)
		return;

	pmutap_mapping_describe(&map, vma, this_cpu_ptr(path_buffers), build_id);
	for_each_listener(counter) {
		struct pmutap_event *event = counter->event;

		if (wants_mapping(event, vma))
			pmutap_write_mapping(&event->encoder, &counter->tally, &map,
					     event->attr.mmap2, event->attr.build_id);
	}
}

void pmutap_sideband_mapping(struct vm_area_struct *vma)
{
	pmutap_code_map_note(vma);
	pmutap_command_run(report_mapping, vma);
}

struct new_cgroup {
	u64 id;
	const char *path;
};

static void report_cgroup(void *arg)
{
	const struct new_cgroup *cgroup = arg;

	pmutap_current_context();
	for_each_listener(counter)
		if (counter->event->attr.cgroup && pmutap_may_see(counter->event, current))
			pmutap_write_cgroup(&counter->event->encoder, &counter->tally, cgroup->id,
					    cgroup->path);
}

void pmutap_sideband_cgroup(struct cgroup *cgroup, const char *path)
{
	if (pmutap_cgroup_is_sampled(cgroup))
		pmutap_command_run(report_cgroup, &(struct new_cgroup){ cgroup_id(cgroup), path });
}

static void report_symbol(void *symbol)
{
	pmutap_current_context();
	for_each_listener(counter)
		if (pmutap_wants_ksymbols(counter->event))
			pmutap_write_ksymbol(&counter->event->encoder, &counter->tally, symbol);
}

/* A program with functions has the name for the first of them, but not always its length. */
void pmutap_sideband_program(const struct bpf_prog *prog, bool unloaded)
{
	for (u32 i = 0; prog->jited && i < max(prog->aux->func_cnt, 1U); i++) {
		const struct bpf_prog *function = prog->aux->func_cnt ? prog->aux->func[i] : prog;
		struct pmutap_ksymbol symbol = {
			.address	= (unsigned long)function->bpf_func,
			.length		= function->jited_len,
			.gone		= unloaded,
			.name		= (i ? function : prog)->aux->ksym.name,
		};

		pmutap_command_run(report_symbol, &symbol);
	}
}

int pmutap_sideband_init(void)
{
	pmutap_path_init();
	path_buffers = __alloc_percpu(PATH_MAX, 1);
	return path_buffers ? 0 : -ENOMEM;
}

void pmutap_sideband_exit(void)
{
	free_percpu(path_buffers);
}
