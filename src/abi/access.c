// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's test of whether one task may inspect another weighs ids, capabilities,
 * dumpability and the security modules, and is not exported.  Opening the task's "maps"
 * file as the caller runs that very test.  The file is opened in a procfs mount of our
 * own, since the caller may have mounted anything on /proc.
 */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/workqueue.h>

#include "abi/access.h"
#include "compat/fs.h"

static struct vfsmount *proc;

bool pmutap_privileged(void)
{
	return perfmon_capable();
}

/* Opening "maps" takes the right to inspect the task, and "mem" the right to attach to it. */
static int may_open(struct task_struct *task, const char *name)
{
	pid_t pid = task_pid_nr(task);
	struct file *file;
	char path[32];

	if (same_thread_group(task, current))
		return 0;
	if (task->flags & PF_KTHREAD)
		return -EACCES;

	snprintf(path, sizeof(path), "%d/%s", pid, name);
	file = file_open_root_mnt(proc, path, O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file) == -ENOMEM ? -ENOMEM : pid_alive(task) ? -EACCES : -ESRCH;
	fput(file);

	/* The open tests nothing of a task without memory, or if the number has changed hands. */
	return READ_ONCE(task->mm) && task_pid_nr(task) == pid ? 0 : -ESRCH;
}

int pmutap_access_check(struct pmutap_request *req)
{
	int err;

	if (req->attr.sample_type & PERF_SAMPLE_REGS_INTR) {
		err = security_locked_down(LOCKDOWN_PERF);
		if (err)
			return pmutap_refuse(req, err,
					     "the kernel is locked down, which hides its registers; sample user registers only");
	}

	req->privileged = pmutap_privileged();
	if (req->options.flags & PMUTAP_F_TABLES)
		req->reads_memory = ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE);
	if (req->privileged)
		return 0;

	/* EACCES, not EPERM: it makes perf try again with exclude_kernel. */
	if (!req->task)
		return pmutap_refuse(req, -EACCES,
				     "observing a whole CPU needs CAP_PERFMON; run as root, or name a process");
	if (!req->attr.exclude_kernel)
		return pmutap_refuse(req, -EACCES,
				     "observing the kernel needs CAP_PERFMON; run as root, or add :u to the event");
	if (req->options.clock == PMUTAP_CLOCK_NMI)
		return pmutap_refuse(req, -EACCES,
				     "nmi-clock needs CAP_PERFMON; run as root, or use cpu-clock");
	req->attr.exclude_callchain_kernel = true;
	req->attr.exclude_hv = true;

	err = may_open(req->task, "maps");
	if (!err && req->options.flags & PMUTAP_F_TABLES && !req->reads_memory)
		req->reads_memory = !may_open(req->task, "mem");
	if (err == -EACCES)
		req->reason = "that task is another user's, or not dumpable; observing it needs CAP_PERFMON";
	return err;
}

static void mount_proc(struct work_struct *work)
{
	struct file_system_type *type = get_fs_type("proc");

	proc = type ? kern_mount(type) : ERR_PTR(-ENODEV);
	if (type)
		module_put(type->owner);
}

/*
 * A procfs shows the pid namespace of whoever mounts it, and the module may be
 * loaded from a container.  A worker is in the initial one, which has every task.
 */
int pmutap_access_init(void)
{
	static DECLARE_WORK(mounter, mount_proc);

	schedule_work(&mounter);
	flush_work(&mounter);
	return PTR_ERR_OR_ZERO(proc);
}

void pmutap_access_exit(void)
{
	kern_unmount(proc);
}
