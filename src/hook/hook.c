// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoints and two kprobes, each registered only while an event needs it. */
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/kprobes.h>
#include <linux/sched/coredump.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include "hook/hook.h"

/*
 * Registering patches the kernel's text and unregistering waits for RCU.  Tools
 * probe by opening and closing many events, so an unused hook stays this long.
 */
#define LINGER	(HZ / 10)

/* An event on the same tracepoint must get its sample while the task's meters still run. */
#define AFTER_PERF	(TRACEPOINT_DEFAULT_PRIO - 1)

static struct pmutap_hook_ops ops __read_mostly;

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	ops.task_switch(next, preempt || prev_state == TASK_RUNNING || task_is_running(prev));
}

static void probe_wakeup(void *data, struct task_struct *task)
{
	ops.wakeup(task);
}

static void probe_migrate(void *data, struct task_struct *task, int to_cpu)
{
	if (task_cpu(task) != to_cpu)
		ops.migrate(to_cpu);
}

static void probe_fork(void *data, struct task_struct *child, unsigned long clone_flags)
{
	ops.fork(child);
}

static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	ops.rename(task, comm, task == current && task->in_execve);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	ops.exec(bprm->secureexec || get_dumpable(task->mm) != SUID_DUMP_USER);
}

static void probe_exit(void *data, struct task_struct *task)
{
	ops.exit();
}

static int probe_mapping(struct kprobe *kprobe, struct pt_regs *regs)
{
	ops.mapping((struct vm_area_struct *)regs_get_kernel_argument(regs, 0));
	return 0;
}

static int probe_perf_exit(struct kprobe *kprobe, struct pt_regs *regs)
{
	ops.perf_exit();
	return 0;
}

static void probe_cgroup_move(void *data, struct cgroup *to, const char *path,
			      struct task_struct *task, bool whole_process)
{
	ops.cgroup_move();
}

static struct hook {
	const char *name;
	void *probe;
	kprobe_pre_handler_t on_entry;	/* instead, if the name is a function's */
	struct tracepoint *tracepoint;
	struct kprobe kprobe;
	atomic_t users;			/* raised under hooks_mutex */
	bool registered;		/* hooks_mutex */
} hooks[PMUTAP_NR_HOOKS] = {
	[PMUTAP_HOOK_SWITCH]	= { "sched_switch", probe_switch },
	[PMUTAP_HOOK_WAKEUP]	= { "sched_wakeup", probe_wakeup },
	[PMUTAP_HOOK_MIGRATE]	= { "sched_migrate_task", probe_migrate },
	/* sched_process_fork misses io_uring's threads. */
	[PMUTAP_HOOK_FORK]	= { "task_newtask", probe_fork },
	[PMUTAP_HOOK_RENAME]	= { "task_rename", probe_rename },
	[PMUTAP_HOOK_EXEC]	= { "sched_process_exec", probe_exec },
	[PMUTAP_HOOK_EXIT]	= { "sched_process_exit", probe_exit },
	/* No tracepoint sees these two. */
	[PMUTAP_HOOK_MAPPING]	= { "perf_event_mmap", .on_entry = probe_mapping },
	[PMUTAP_HOOK_PERF_EXIT]	= { "perf_event_exit_task", .on_entry = probe_perf_exit },
	/* Without cgroups the kernel has no such tracepoint, and no event asks for it. */
	[PMUTAP_HOOK_CGROUP_MOVE] = { "cgroup_attach_task",
				      IS_ENABLED(CONFIG_CGROUPS) ? probe_cgroup_move : NULL },
};

static DEFINE_MUTEX(hooks_mutex);

static int hook_register(struct hook *hook)
{
	if (hook->probe)
		return tracepoint_probe_register_prio(hook->tracepoint, hook->probe, NULL,
						      AFTER_PERF);

	hook->kprobe = (struct kprobe){ .symbol_name = hook->name, .pre_handler = hook->on_entry };
	return register_kprobe(&hook->kprobe);
}

static void hook_unregister(struct hook *hook)
{
	if (hook->probe)
		tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
	else
		unregister_kprobe(&hook->kprobe);
}

static void drop_unused(struct work_struct *work)
{
	/*
	 * A real-time task can hold up grace periods for as long as it likes.  Meanwhile
	 * the hooks had better stay, or opens would wait for the mutex or to put them back.
	 */
	synchronize_rcu();

	mutex_lock(&hooks_mutex);
	for (struct hook *hook = hooks; hook < hooks + PMUTAP_NR_HOOKS; hook++) {
		if (hook->registered && !atomic_read(&hook->users)) {
			hook_unregister(hook);
			hook->registered = false;
		}
	}
	mutex_unlock(&hooks_mutex);
}

static DECLARE_DELAYED_WORK(drop_work, drop_unused);

int pmutap_hooks_get(unsigned long wanted)
{
	unsigned int i;
	int err = 0;

	if (!wanted)
		return 0;

	mutex_lock(&hooks_mutex);
	for_each_set_bit(i, &wanted, PMUTAP_NR_HOOKS) {
		atomic_inc(&hooks[i].users);
		if (!err && !hooks[i].registered) {
			err = hook_register(&hooks[i]);
			hooks[i].registered = !err;
		}
	}
	mutex_unlock(&hooks_mutex);

	if (err)
		pmutap_hooks_put(wanted);
	return err;
}

void pmutap_hooks_put(unsigned long unwanted)
{
	unsigned int i;

	for_each_set_bit(i, &unwanted, PMUTAP_NR_HOOKS)
		if (atomic_dec_and_test(&hooks[i].users))
			mod_delayed_work(system_unbound_wq, &drop_work, LINGER);
}

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	for (struct hook *hook = hooks; hook < hooks + PMUTAP_NR_HOOKS; hook++)
		if (!strcmp(hook->name, tracepoint->name))
			hook->tracepoint = tracepoint;
}

int pmutap_hooks_init(const struct pmutap_hook_ops *hook_ops)
{
	ops = *hook_ops;
	for_each_kernel_tracepoint(match_tracepoint, NULL);

	for (struct hook *hook = hooks; hook < hooks + PMUTAP_NR_HOOKS; hook++) {
		if (hook->probe && !hook->tracepoint) {
			pr_err("this kernel has no %s tracepoint\n", hook->name);
			return -ENODEV;
		}
	}
	return 0;
}

void pmutap_hooks_sync(void)
{
	tracepoint_synchronize_unregister();
}

void pmutap_hooks_exit(void)
{
	cancel_delayed_work_sync(&drop_work);
	drop_unused(NULL);
	pmutap_hooks_sync();
}
