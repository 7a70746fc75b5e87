// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoints and kprobes, each registered only while an event needs it. */
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/sched.h"
#include "compat/tracepoint.h"
#include "compat/workqueue.h"
#include "hook/hook.h"

/*
 * Registering patches the kernel's text and unregistering waits for RCU.  Tools
 * probe by opening and closing many events, so an unused hook stays this long.
 */
#define LINGER	(HZ / 10)

/* An event on the same tracepoint must get its sample while the task's meters still run. */
#define AFTER_PERF	(TRACEPOINT_DEFAULT_PRIO - 1)

static struct pmutap_hook_ops ops __read_mostly;

static void probe_waking(void *data, struct task_struct *task)
{
	ops.waking(task);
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

/* Newer kernels call probes with preemption on, and these must stay on one CPU. */
static void probe_fork(void *data, TASK_NEWTASK_PROTO)
{
	preempt_disable();
	ops.fork(child);
	preempt_enable();
}

static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	preempt_disable();
	ops.rename(task, comm, task == current && task->in_execve);
	preempt_enable();
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	preempt_disable();
	ops.exec(bprm->secureexec || !pmutap_is_dumpable(task));
	preempt_enable();
}

static void probe_exit(void *data, SCHED_PROCESS_EXIT_PROTO)
{
	preempt_disable();
	ops.exit();
	preempt_enable();
}

static int probe_mapping(struct kprobe *kprobe, struct pt_regs *regs)
{
	ops.mapping((struct vm_area_struct *)regs_get_kernel_argument(regs, 0));
	return 0;
}

static int probe_program(struct kprobe *kprobe, struct pt_regs *regs)
{
	enum perf_bpf_event_type type = regs_get_kernel_argument(regs, 1);

	if (type == PERF_BPF_EVENT_PROG_LOAD || type == PERF_BPF_EVENT_PROG_UNLOAD)
		ops.program((struct bpf_prog *)regs_get_kernel_argument(regs, 0),
			    type == PERF_BPF_EVENT_PROG_UNLOAD);
	return 0;
}

static int probe_perf_exit(struct kprobe *kprobe, struct pt_regs *regs)
{
	ops.perf_exit();
	return 0;
}

#ifdef CONFIG_CGROUPS
static void probe_cgroup_move(void *data, struct cgroup *to, const char *path,
			      struct task_struct *task, bool whole_process)
{
	preempt_disable();
	ops.cgroup_move();
	preempt_enable();
}

static void probe_cgroup_made(void *data, struct cgroup *cgroup, const char *path)
{
	preempt_disable();
	ops.cgroup_made(cgroup, path);
	preempt_enable();
}
#endif

/*
 * Hooks are found by name, so the compiler would not notice a probe that takes other
 * arguments than the kernel passes.  These stop the build at one.
 */
#define PROBE(tracepoint, fn) \
	((void *)(fn) + BUILD_BUG_ON_ZERO(!__same_type(check_trace_callback_type_##tracepoint, \
						       void (typeof(&*(fn))))))
#define TRACEPOINT(tracepoint, fn)	{ .name = #tracepoint, .probe = PROBE(tracepoint, fn) }

#define FUNCTION(function, fn, arguments...) { \
	.name		= #function + BUILD_BUG_ON_ZERO(!__same_type(function, void (arguments))), \
	.on_entry	= (fn), \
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
	[PMUTAP_HOOK_SWITCH]		= { .name = "sched_switch" },
	[PMUTAP_HOOK_WAKING]		= TRACEPOINT(sched_waking, probe_waking),
	[PMUTAP_HOOK_WAKEUP]		= TRACEPOINT(sched_wakeup, probe_wakeup),
	[PMUTAP_HOOK_MIGRATE]		= TRACEPOINT(sched_migrate_task, probe_migrate),
	/* sched_process_fork misses io_uring's threads. */
	[PMUTAP_HOOK_FORK]		= TRACEPOINT(task_newtask, probe_fork),
	[PMUTAP_HOOK_RENAME]		= TRACEPOINT(task_rename, probe_rename),
	[PMUTAP_HOOK_EXEC]		= TRACEPOINT(sched_process_exec, probe_exec),
	[PMUTAP_HOOK_EXIT]		= TRACEPOINT(sched_process_exit, probe_exit),
#ifdef CONFIG_CGROUPS
	[PMUTAP_HOOK_CGROUP_MOVE]	= TRACEPOINT(cgroup_attach_task, probe_cgroup_move),
	[PMUTAP_HOOK_CGROUP_MADE]	= TRACEPOINT(cgroup_mkdir, probe_cgroup_made),
#endif
	/* No tracepoint sees these. */
	[PMUTAP_HOOK_MAPPING]		= FUNCTION(perf_event_mmap, probe_mapping,
						   struct vm_area_struct *),
	[PMUTAP_HOOK_PROGRAM]		= FUNCTION(perf_event_bpf_event, probe_program,
						   struct bpf_prog *, enum perf_bpf_event_type, u16),
	[PMUTAP_HOOK_PERF_EXIT]		= FUNCTION(perf_event_exit_task, probe_perf_exit,
						   struct task_struct *),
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
			mod_delayed_work(system_dfl_wq, &drop_work, LINGER);
}

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	for (struct hook *hook = hooks; hook < hooks + PMUTAP_NR_HOOKS; hook++)
		if (hook->probe && !strcmp(hook->name, tracepoint->name))
			hook->tracepoint = tracepoint;
}

int pmutap_hooks_init(const struct pmutap_hook_ops *hook_ops)
{
	ops = *hook_ops;
	hooks[PMUTAP_HOOK_SWITCH].probe = PROBE(sched_switch, ops.task_switch);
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
