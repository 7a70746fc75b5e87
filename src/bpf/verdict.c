// SPDX-License-Identifier: GPL-2.0-only
/*
 * The programs were verified for the kernel's perf, and rely on two things that it
 * provides.
 *
 * First, a program's context points to a perf_event and a perf_sample_data.  Each CPU
 * has a stand-in for both, which only that CPU's owner touches.  The stand-in event is
 * off, on no CPU and in an empty context, so perf_event_read_local() returns the count
 * and times stored in it and never calls a PMU.  It has a call chain only if that is
 * walked by tables; otherwise the stack helpers unwind from the sampled registers.
 * There are no branch records.
 *
 * Second, bpf_prog_active is raised while a program runs.  That keeps it from
 * interrupting, or being interrupted by, a tracing program or a bpf(2) call that holds
 * a map's lock.  Modules cannot reach that variable, but the exported function that
 * runs tracepoint programs raises it for them.  So we go in that way, with a tracepoint
 * of our own that has no perf events and whose only "program" is run_guarded().
 */
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "bpf/verdict.h"
#include "compat/bpf.h"
#include "compat/perf_event.h"
#include "compat/ptrace.h"
#include "counter/count.h"
#include "cpu/owner.h"
#include "unwind/user_stack.h"

/* One run.  The tracepoint entry stores the registers in the first word. */
struct call {
	struct pt_regs *regs;
	const struct bpf_prog *prog;
	struct bpf_perf_event_data_kern ctx;
	enum pmutap_outcome outcome;
};

struct stand_in {
	struct call call;
	struct perf_sample_data data;
	struct perf_event event;
	struct bpf_prog_stats stats;	/* of the runner's own program */
	/* A struct perf_callchain_entry: the count, the kernel's frames, a marker, the user's. */
	u64 chain[2 + 2 * PERF_MAX_STACK_DEPTH];
};

/* Shared by all attached programs, and constant while there are any. */
struct runner {
	struct stand_in __percpu *stand_ins;
	struct trace_event_call tracepoint;
	struct hlist_head no_events;
	struct bpf_prog_array *array;
	struct bpf_prog *prog;
	struct bpf_prog_aux aux;
	struct perf_event_context no_context;
	struct pmu no_pmu;
};

struct pmutap_bpf {
	struct bpf_prog *prog;
	bool allocates;
	bool takes_chain;
};

/* Anything more that a kernel hands to programs would have no stand-in. */
static_assert(sizeof(struct bpf_perf_event_data_kern) == 3 * sizeof(void *));

static DEFINE_MUTEX(runner_lock);
static unsigned int runner_users;	/* under runner_lock */
static struct runner runner;

/* Called under RCU, and only if no other program is active on this CPU. */
static unsigned int run_guarded(const void *arg, const struct bpf_insn *unused)
{
	struct call *call = (struct call *)arg;

	call->outcome = bpf_prog_run(call->prog, &call->ctx) ? PMUTAP_DELIVERED :
							       PMUTAP_FILTERED_BPF;
	return 0;
}

static void runner_free(void)
{
	free_percpu(runner.stand_ins);
	kfree(runner.array);
	kfree(runner.prog);
}

static int runner_create(void)
{
	int cpu;

	runner.stand_ins = alloc_percpu(struct stand_in);
	/* The second item stays empty, which ends the array. */
	runner.array = kzalloc(struct_size(runner.array, items, 2), GFP_KERNEL);
	runner.prog = kzalloc(sizeof(*runner.prog), GFP_KERNEL);
	if (!runner.stand_ins || !runner.array || !runner.prog) {
		runner_free();
		return -ENOMEM;
	}

	for_each_possible_cpu(cpu) {
		struct stand_in *stand_in = per_cpu_ptr(runner.stand_ins, cpu);
		struct perf_event *event = &stand_in->event;

		stand_in->call.ctx.data = &stand_in->data;
		stand_in->call.ctx.event = event;
		event->state = PERF_EVENT_STATE_OFF;
		event->group_leader = event;
		event->ctx = &runner.no_context;
		event->pmu = &runner.no_pmu;
		event->cpu = cpu;
		event->oncpu = -1;
	}
	runner.prog->bpf_func = run_guarded;
	runner.prog->aux = &runner.aux;
	pmutap_bpf_set_stats(runner.prog, &runner.stand_ins->stats);
	runner.array->items[0].prog = runner.prog;
	RCU_INIT_POINTER(runner.tracepoint.prog_array, runner.array);
	return 0;
}

static int runner_get(void)
{
	int err = 0;

	mutex_lock(&runner_lock);
	if (!runner_users)
		err = runner_create();
	if (!err)
		runner_users++;
	mutex_unlock(&runner_lock);
	return err;
}

static void runner_put(void)
{
	mutex_lock(&runner_lock);
	if (!--runner_users)
		runner_free();
	mutex_unlock(&runner_lock);
}

/* Might the program reach kmalloc(), and so wake kswapd, through @map? */
static bool map_may_allocate(const struct bpf_map *map)
{
	if (map->inner_map_meta)
		map = map->inner_map_meta;
	if (map->map_flags & BPF_F_RDONLY_PROG)
		return false;

	switch ((u32)map->map_type) {
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
	case BPF_MAP_TYPE_CGROUP_ARRAY:
	case BPF_MAP_TYPE_PERF_EVENT_ARRAY:
	case BPF_MAP_TYPE_HASH:
	case BPF_MAP_TYPE_PERCPU_HASH:
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_LRU_PERCPU_HASH:
	case BPF_MAP_TYPE_STACK_TRACE:
	case BPF_MAP_TYPE_QUEUE:
	case BPF_MAP_TYPE_STACK:
	case BPF_MAP_TYPE_BLOOM_FILTER:
	case BPF_MAP_TYPE_RINGBUF:
	case BPF_MAP_TYPE_USER_RINGBUF:
		return false;
	default:	/* tries, local storage, and tail calls to who knows what */
		return true;
	}
}

/* Most kernels' bpf_get_stackid() overruns its bucket with a chain that is given to it. */
static bool map_may_store_stacks(const struct bpf_map *map)
{
	if (map->inner_map_meta)
		map = map->inner_map_meta;
	return map->map_type == BPF_MAP_TYPE_STACK_TRACE || map->map_type == BPF_MAP_TYPE_PROG_ARRAY;
}

static bool prog_uses(const struct bpf_prog *prog, bool (*matches)(const struct bpf_map *map))
{
	struct bpf_prog_aux *aux = prog->aux;
	bool found = false;
	u32 i;

	mutex_lock(&aux->used_maps_mutex);
	for (i = 0; i < aux->used_map_cnt && !found; i++)
		found = matches(aux->used_maps[i]);
	mutex_unlock(&aux->used_maps_mutex);
	return found;
}

static bool is_software(const struct pmutap_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static int check_prog(struct pmutap_bpf *bpf, const struct pmutap_attr *attr)
{
	bpf->allocates = prog_uses(bpf->prog, map_may_allocate);
	bpf->takes_chain = bpf->prog->call_get_stack && !prog_uses(bpf->prog, map_may_store_stacks);
	if (!bpf->allocates)
		return 0;

	/* On RT the allocator's locks sleep; these two events are sampled in the scheduler. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	    is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS))
		return -EOPNOTSUPP;
	return 0;
}

struct pmutap_bpf *pmutap_bpf_get(int prog_fd, const struct pmutap_attr *attr)
{
	struct pmutap_bpf *bpf;
	int err;

	if (!IS_ENABLED(CONFIG_BPF_EVENTS))
		return ERR_PTR(-EOPNOTSUPP);

	bpf = kzalloc(sizeof(*bpf), GFP_KERNEL_ACCOUNT);
	if (!bpf)
		return ERR_PTR(-ENOMEM);

	bpf->prog = bpf_prog_get_type(prog_fd, BPF_PROG_TYPE_PERF_EVENT);
	err = PTR_ERR_OR_ZERO(bpf->prog);
	if (err)
		goto free;

	err = check_prog(bpf, attr) ?: runner_get();
	if (!err)
		return bpf;

	bpf_prog_put(bpf->prog);
free:
	kfree(bpf);
	return ERR_PTR(err);
}

void pmutap_bpf_put(struct pmutap_bpf *bpf)
{
	runner_put();
	bpf_prog_put(bpf->prog);
	kfree(bpf);
}

/*
 * Networking and raw tracepoint programs take map locks without raising
 * bpf_prog_active, and the allocator has locks too.  All of these are held with
 * interrupts off, so if an NMI found interrupts on, none is held on this CPU.
 */
static bool may_run(const struct pmutap_bpf *bpf, struct pt_regs *regs)
{
	/* KASAN records a stack for each allocation, and warns if that is in an NMI. */
	return !in_nmi() ||
	       (pmutap_had_interrupts_on(regs) && !(IS_ENABLED(CONFIG_KASAN) && bpf->allocates));
}

/*
 * Lockdep validates nothing in an NMI, but objects there to any lock that is
 * used elsewhere, since it might be held.  may_run() has ruled that out.
 */
static void lockdep_excuse_nmi(int step)
{
#ifdef CONFIG_PROVE_LOCKING
	if (in_nmi())
		raw_cpu_add(lockdep_recursion, step);
#endif
}

/* The helpers take the kernel's frames to end at the user's marker, so that is always there. */
static noinline struct perf_callchain_entry *walk_for_helpers(u64 *chain, struct pt_regs *regs,
							      const struct pmutap_walker *walker)
{
	struct pt_regs *user = user_mode(regs) ? regs : pmutap_user_regs(current);
	struct pmutap_walk walk = { .next = chain + 1, .end = chain + 1 + PERF_MAX_STACK_DEPTH };

	if (user != regs)
		pmutap_arch_walk_kernel(&walk, regs);
	*walk.next++ = PERF_CONTEXT_USER;
	/* With the marker and the mark of a cut, they fit what the helpers give. */
	walk = (struct pmutap_walk){ .next = walk.next, .end = walk.next + PERF_MAX_STACK_DEPTH - 2 };
	if (user)
		pmutap_user_walk_by(&walk, user, walker);
	if (walk.cut)
		*walk.next++ = pmutap_cut_mark(walk.cut);
	chain[0] = walk.next - chain - 1;
	return (struct perf_callchain_entry *)chain;
}

/* What bpf_perf_prog_read_value() gives. */
static void show_counts(struct perf_event *event, struct pmutap_counter *counter, u64 now)
{
	struct pmutap_totals totals = {};

	/* A PMU's handler has only just read the counter. */
	if (counter->meter.config->source->hardware)
		pmutap_counter_advance_time(counter, pmutap_context_time_here(counter->ctx, now));
	else
		pmutap_counter_refresh(counter, now);
	pmutap_totals_add(&totals, counter);
	local64_set(&event->count, totals.count);
	event->total_time_enabled = totals.running + totals.waiting;
	event->total_time_running = totals.running;
}

enum pmutap_outcome pmutap_bpf_verdict(struct pmutap_counter *counter, struct pt_regs *regs, u64 now,
				       u64 period, struct pmutap_bpf *bpf, struct pt_regs *interrupted)
{
	const struct pmutap_walker *walker = &counter->event->encoder.walker;
	struct stand_in *stand_in = this_cpu_ptr(runner.stand_ins);
	struct call *call = &stand_in->call;
	int level;

	pmutap_assert_owner();
	if (!IS_ENABLED(CONFIG_BPF_EVENTS) || !may_run(bpf, interrupted))
		return PMUTAP_SKIPPED_BPF;

	call->prog = bpf->prog;
	call->ctx.regs = perf_arch_bpf_user_pt_regs(regs);
	call->outcome = PMUTAP_SKIPPED_BPF;
	stand_in->data.period = period;
	stand_in->data.addr = counter->meter.detail ? counter->meter.detail->addr : 0;
	show_counts(&stand_in->event, counter, now);
	pmutap_perf_set_chain(&stand_in->event, &stand_in->data, bpf->takes_chain && walker->tables ?
			      walk_for_helpers(stand_in->chain, regs, walker) : NULL);

	/* The tracepoint entry gives this back. */
	level = perf_swevent_get_recursion_context();
	if (level < 0)
		return PMUTAP_SKIPPED_BPF;

	lockdep_excuse_nmi(1);
	perf_trace_run_bpf_submit(call, sizeof(*call), level, &runner.tracepoint, 0, regs,
				  &runner.no_events, NULL);
	lockdep_excuse_nmi(-1);
	return call->outcome;
}
