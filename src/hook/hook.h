/* SPDX-License-Identifier: GPL-2.0-only */
/* A hook is a tracepoint or a kprobe through which the module learns what tasks do. */
#ifndef PMUTAP_HOOK_HOOK_H
#define PMUTAP_HOOK_HOOK_H

#include <linux/bits.h>
#include <linux/types.h>

#include "compat/tracepoint.h"

struct bpf_prog;
struct cgroup;
struct task_struct;
struct vm_area_struct;

enum pmutap_hook {
	PMUTAP_HOOK_SWITCH,
	PMUTAP_HOOK_WAKING,
	PMUTAP_HOOK_WAKEUP,
	PMUTAP_HOOK_MIGRATE,
	PMUTAP_HOOK_FORK,
	PMUTAP_HOOK_RENAME,
	PMUTAP_HOOK_EXEC,
	PMUTAP_HOOK_EXIT,
	PMUTAP_HOOK_MAPPING,
	PMUTAP_HOOK_CGROUP_MOVE,
	PMUTAP_HOOK_CGROUP_MADE,
	PMUTAP_HOOK_PROGRAM,
	PMUTAP_HOOK_PERF_EXIT,
	PMUTAP_NR_HOOKS,
};

/* The hooks that it takes to follow a task through its life. */
#define PMUTAP_TASK_HOOKS	(BIT(PMUTAP_HOOK_SWITCH) | BIT(PMUTAP_HOOK_FORK) | \
				 BIT(PMUTAP_HOOK_RENAME) | BIT(PMUTAP_HOOK_EXEC) | \
				 BIT(PMUTAP_HOOK_EXIT))

/**
 * struct pmutap_hook_ops - what tasks do
 * @task_switch: current is still the old task.  Every switch on the machine pays for
 *	this one, so the tracepoint calls it directly.
 * @waking: the running code is about to wake @task
 * @wakeup: @task can run again
 * @migrate: some task moves to @to_cpu
 * @fork: current made @child, which has not run yet
 * @rename: @task is about to be called @comm.  With @exec it is current, has
 *	its new and empty address space, and still has its old credentials.
 * @exec: current's exec has succeeded, and the new program has yet to start
 * @exit: current is exiting.  Whether it still has its address space depends on the kernel.
 * @mapping: current made or changed @vma, and holds mmap_lock
 * @cgroup_move: current has moved some tasks to another cgroup, and holds
 *	cgroup_mutex and cpus_read_lock()
 * @cgroup_made: current has made @cgroup
 * @program: the kernel has loaded a BPF program, or is about to unload it
 * @perf_exit: perf is about to free current's events, in an exit or an exec
 *
 * None may sleep.  The first four run under scheduler locks with interrupts
 * off, so they may not wake a task either.
 */
struct pmutap_hook_ops {
	pmutap_switch_fn *task_switch;
	void (*waking)(struct task_struct *task);
	void (*wakeup)(struct task_struct *task);
	void (*migrate)(int to_cpu);
	void (*fork)(struct task_struct *child);
	void (*rename)(struct task_struct *task, const char *comm, bool exec);
	void (*exec)(bool gained_privilege);
	void (*exit)(void);
	void (*mapping)(struct vm_area_struct *vma);
	void (*cgroup_move)(void);
	void (*cgroup_made)(struct cgroup *cgroup, const char *path);
	void (*program)(const struct bpf_prog *prog, bool unloaded);
	void (*perf_exit)(void);
};

/*
 * Each hook is registered for as long as anyone has got it.  @hooks is a mask of enum
 * pmutap_hook.  Getting may sleep, and takes cpus_read_lock().
 */
int pmutap_hooks_get(unsigned long hooks);
void pmutap_hooks_put(unsigned long hooks);

int pmutap_hooks_init(const struct pmutap_hook_ops *ops);
/* Returns once the callbacks that were running have returned. */
void pmutap_hooks_sync(void);
/* Unregisters every hook, and returns once no callback is running. */
void pmutap_hooks_exit(void);

#endif /* PMUTAP_HOOK_HOOK_H */
