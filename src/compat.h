/* SPDX-License-Identifier: GPL-2.0-only */
/* The only place that asks which kernel this is, or what it exports. */
#ifndef PMUTAP_COMPAT_H
#define PMUTAP_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <linux/task_work.h>
#include <linux/version.h>

#define KERNEL_BEFORE(major, minor)	(KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

#if KERNEL_BEFORE(6, 1)
#error "pmutap needs Linux 6.1 or later"
#endif
#if !defined(CONFIG_ARM64) && !defined(CONFIG_X86_64)
#error "pmutap runs on arm64 and x86-64 only"
#endif
#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_KPROBES) || !defined(CONFIG_PERF_EVENTS) || \
	!defined(CONFIG_HIGH_RES_TIMERS) || !defined(CONFIG_SMP) || !defined(CONFIG_PROC_FS)
#error "pmutap needs a kernel with TRACEPOINTS, KPROBES, PERF_EVENTS, HIGH_RES_TIMERS, SMP and PROC_FS"
#endif

/* 6.3 put vma->vm_flags behind accessors. */
#if KERNEL_BEFORE(6, 3)
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

/* 6.5 dropped the vmas argument of get_user_pages_remote(). */
static inline long pmutap_get_remote_page(struct mm_struct *mm, unsigned long addr,
					  unsigned int flags, struct page **page)
{
#if KERNEL_BEFORE(6, 5)
	return get_user_pages_remote(mm, addr, 1, flags, page, NULL, NULL);
#else
	return get_user_pages_remote(mm, addr, 1, flags, page, NULL);
#endif
}

/* Since 6.7 a file mapped through overlayfs keeps the path that its user saw apart. */
static inline const struct path *pmutap_user_path(struct file *file)
{
#if KERNEL_BEFORE(6, 7)
	return &file->f_path;
#else
	return file_user_path(file);
#endif
}

/*
 * follow_up() without its lock and its references.  Only the start of the private
 * struct mount can tell; where that is not known, a path ends at its own mount.
 */
static inline bool pmutap_follow_up_rcu(struct path *path)
{
	struct mount_head {
		struct hlist_node hash;
		struct mount_head *parent;
		struct dentry *mountpoint;
		struct vfsmount mnt;
	} *mount = container_of(path->mnt, struct mount_head, mnt), *parent;

	if (!KERNEL_BEFORE(6, 13) || IS_ENABLED(CONFIG_RANDSTRUCT))
		return false;

	parent = READ_ONCE(mount->parent);
	if (parent == mount)
		return false;
	path->dentry = READ_ONCE(mount->mountpoint);
	path->mnt = &parent->mnt;
	return true;
}

/* Whom a file's signals go to.  6.12 made the owner a separate allocation. */
static inline enum pid_type pmutap_owner_type(struct file *file)
{
#if KERNEL_BEFORE(6, 12)
	return READ_ONCE(file->f_owner.pid_type);
#else
	struct fown_struct *owner = file_f_owner(file);

	return owner ? READ_ONCE(owner->pid_type) : PIDTYPE_PID;
#endif
}

/* Until 6.2 a task had one perf context for hardware events and one for the rest.  Under RCU. */
static inline struct perf_event_context *pmutap_perf_context(struct task_struct *task, bool hardware)
{
#if KERNEL_BEFORE(6, 2)
	return READ_ONCE(task->perf_event_ctxp[hardware ? perf_hw_context : perf_sw_context]);
#else
	return READ_ONCE(task->perf_event_ctxp);
#endif
}

/* The clock of a perf context, which runs while that is on a CPU.  On that CPU. */
static inline u64 pmutap_perf_context_time(const struct perf_event_context *ctx, u64 now)
{
	return ctx->time + (ctx->is_active ? now - ctx->timestamp : 0);
}

/* 6.13 replaced hrtimer_init(). */
static inline void pmutap_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*fn)(struct hrtimer *),
					enum hrtimer_mode mode)
{
#if KERNEL_BEFORE(6, 13)
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = fn;
#else
	hrtimer_setup(timer, fn, CLOCK_MONOTONIC, mode);
#endif
}

/* Debian exports task_work_add() and mainline does not; Kbuild looks. */
#ifdef PMUTAP_EXPORTS_TASK_WORK
#define PMUTAP_HAVE_TASK_WORK	true
#else
#define PMUTAP_HAVE_TASK_WORK	false
#endif

static inline int pmutap_task_work_add(struct task_struct *task, struct callback_head *work)
{
	return PMUTAP_HAVE_TASK_WORK ? task_work_add(task, work, TWA_RESUME) : -EOPNOTSUPP;
}

#ifdef CONFIG_ARM64
/*
 * The built-in driver's index for a counter.  6.12 made it the hardware's
 * number; before, the cycle counter (31) came first and the rest moved up.
 */
static inline unsigned int pmutap_arm_pmu_index(unsigned int counter)
{
#if KERNEL_BEFORE(6, 12)
	return (counter + 1) % 32;
#else
	return counter;
#endif
}
#endif /* CONFIG_ARM64 */

#ifdef CONFIG_X86_64
/* From 6.2 to 6.14 these two lived in pcpu_hot. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
#define pmutap_cpu_current(cpu)		READ_ONCE(per_cpu(pcpu_hot.current_task, cpu))
#define pmutap_cpu_preempt_count(cpu)	READ_ONCE(per_cpu(pcpu_hot.preempt_count, cpu))
#else
#define pmutap_cpu_current(cpu)		READ_ONCE(per_cpu(current_task, cpu))
#define pmutap_cpu_preempt_count(cpu)	READ_ONCE(per_cpu(__preempt_count, cpu))
#endif
#endif /* CONFIG_X86_64 */

#endif /* PMUTAP_COMPAT_H */
