// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether a CPU's task is inside a cgroup changes at a context switch, and when a
 * running task is moved.  The switch hook sees the first.  The second takes an IPI.
 */
#include "compat/smp.h"
#include "counter/context.h"
#include "counter/counter.h"
#include "cpu/command.h"
#include "event/visibility.h"
#include "sched/cgroup.h"
#include "sched/schedule.h"

static DEFINE_PER_CPU(call_single_data_t, move_notice);	/* sent under cgroup_mutex */
static atomic_t move_notices_in_flight;

/* All that leave go first, so that those that enter find their counters free. */
void pmutap_cgroups_follow(struct pmutap_context *ctx, struct task_struct *task, u64 now)
{
	struct cgroup *cgroup;

	pmutap_assert_context_owner(ctx);
	rcu_read_lock();
	cgroup = pmutap_cgroup_of(task);
	for (int entering = false; entering <= true; entering++) {
		pmutap_for_each_on(group, ctx, smp_processor_id()) {
			if (group->leader != group || group->outside != entering ||
			    pmutap_covers_cgroup(group->event, cgroup) != entering)
				continue;
			pmutap_group_pause(group, now);
			group->outside = !entering;
			pmutap_group_resume(group, now);
		}
	}
	rcu_read_unlock();
}

static void follow_current(void *unused)
{
	struct pmutap_context *ctx = this_cpu_read(pmutap_cpu.own);

	if (ctx)
		pmutap_cgroups_follow(ctx, current, local_clock());
}

static void on_move_notice(void *unused)
{
	/* The notice can be sent again from here on; pairs with pmutap_on_cgroup_move(). */
	smp_mb();
	pmutap_command_run(follow_current, NULL);
	atomic_dec(&move_notices_in_flight);
}

/*
 * The threads that moved may be anywhere, and the hook cannot wait for a command.
 * So each CPU with a cgroup's event gets an IPI, unless one is still on its way.
 */
void pmutap_on_cgroup_move(void)
{
	unsigned int cpu;

	/*
	 * Where no IPI is sent, a first event or a pending notice must see the move.
	 * Pairs with pmutap_counter_link() and on_move_notice().
	 */
	smp_mb();
	for_each_online_cpu(cpu) {
		if (!(READ_ONCE(per_cpu(pmutap_cpu_context, cpu)->needs) & PMUTAP_NEED_CGROUP))
			continue;
		atomic_inc(&move_notices_in_flight);
		if (smp_call_function_single_async(cpu, per_cpu_ptr(&move_notice, cpu)))
			atomic_dec(&move_notices_in_flight);
	}
}

/* Not by an initialiser: the module loader does not relocate per-CPU data. */
void pmutap_cgroups_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(&move_notice, cpu), on_move_notice, NULL);
}

/* A notice that has been counted off may still be running, with interrupts off. */
void pmutap_cgroups_exit(void)
{
	while (atomic_read(&move_notices_in_flight))
		cond_resched();
	synchronize_rcu();
}
