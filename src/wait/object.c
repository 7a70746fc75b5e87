// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fdtable.h>
#include <linux/nospec.h>
#include <linux/sched/task.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "unwind/arch.h"
#include "wait/object.h"

#define NATIVE_ARCH	(IS_ENABLED(CONFIG_ARM64) ? AUDIT_ARCH_AARCH64 : AUDIT_ARCH_X86_64)

/* The calls that can block on the descriptor that is their first argument. */
static bool waits_on_descriptor(int syscall)
{
	switch (syscall) {
	case __NR_read: case __NR_readv: case __NR_pread64: case __NR_preadv: case __NR_preadv2:
	case __NR_write: case __NR_writev: case __NR_pwrite64: case __NR_pwritev: case __NR_pwritev2:
	case __NR_recvfrom: case __NR_recvmsg: case __NR_recvmmsg:
	case __NR_sendto: case __NR_sendmsg: case __NR_sendmmsg:
	case __NR_accept: case __NR_accept4: case __NR_connect:
	case __NR_fsync: case __NR_fdatasync: case __NR_sync_file_range: case __NR_syncfs:
	case __NR_flock: case __NR_fcntl: case __NR_ioctl: case __NR_getdents64:
	case __NR_sendfile: case __NR_splice: case __NR_copy_file_range:
	case __NR_fallocate: case __NR_ftruncate: case __NR_io_uring_enter:
	case __NR_epoll_pwait:
#ifdef __NR_epoll_wait
	case __NR_epoll_wait:
#endif
		return true;
	default:
		return false;
	}
}

/* Returns whether there is a descriptor to describe too. */
static bool describe_call(struct pmutap_wait_info *info, struct task_struct *task,
			  struct pt_regs *regs)
{
	unsigned long arguments[6];

	memset(info, 0, sizeof(*info));
	info->size = offsetof(struct pmutap_wait_info, inode);
	info->syscall = regs ? syscall_get_nr(task, regs) : -1;
	if (info->syscall < 0)
		return false;
	syscall_get_arguments(task, regs, arguments);
	info->argument = arguments[0];
	info->arch = syscall_get_arch(task);
	return info->arch == NATIVE_ARCH && waits_on_descriptor(info->syscall);
}

/* Holding file_lock keeps the file open.  A rename can garble its name, but RCU keeps that readable. */
static void describe_descriptor(struct pmutap_wait_info *info, struct files_struct *files)
{
	struct fdtable *table = files_fdtable(files);
	unsigned int fd = info->argument, length;
	const struct qstr *name;
	struct file *file;

	if (fd >= table->max_fds)
		return;
	file = rcu_dereference_raw(table->fd[array_index_nospec(fd, table->max_fds)]);
	if (!file)
		return;
	info->size = sizeof(*info);
	info->inode = file_inode(file)->i_ino;
	info->mode = file_inode(file)->i_mode & S_IFMT;

	name = &file->f_path.dentry->d_name;
	rcu_read_lock();
	/* Whichever name this finds has its terminator. */
	length = smp_load_acquire(&name->len);
	strscpy(info->name, (const char *)READ_ONCE(name->name),
		min_t(size_t, length + 1, sizeof(info->name)));
	rcu_read_unlock();
}

void pmutap_wait_describe(struct pmutap_wait_info *info, struct task_struct *task,
			  struct pt_regs *regs)
{
	if (!describe_call(info, task, regs))
		return;
	task_lock(task);
	if (task->files) {
		spin_lock(&task->files->file_lock);
		describe_descriptor(info, task->files);
		spin_unlock(&task->files->file_lock);
	}
	task_unlock(task);
}

/* The lock is not safe in an interrupt, so it is only tried; on PREEMPT_RT not even that is allowed. */
void pmutap_wait_describe_own(struct pmutap_wait_info *info)
{
	struct files_struct *files = current->files;

	if (describe_call(info, current, pmutap_user_regs(current)) && files &&
	    !IS_ENABLED(CONFIG_PREEMPT_RT) && spin_trylock(&files->file_lock)) {
		describe_descriptor(info, files);
		spin_unlock(&files->file_lock);
	}
}
