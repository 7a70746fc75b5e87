// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/file.h>
#include <linux/sched/signal.h>

#include "abi/access.h"
#include "abi/attr.h"
#include "abi/file.h"
#include "abi/open.h"
#include "abi/sized.h"
#include "control/ioctl.h"
#include "control/lifetime.h"
#include "event/event.h"
#include "event/session.h"

#define KNOWN_FLAGS	(PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | \
			 PERF_FLAG_FD_CLOEXEC)

/* An open call, with the references that it holds. */
struct opening {
	struct pmutap_open args;
	struct pmutap_request req;
	struct pmutap_session *session;
	struct file *group;
	cpumask_var_t pacers;
};

static int copy_pacers(struct opening *op)
{
	const struct pmutap_options *options = &op->req.options;

	if (!options->pacers)
		return 0;
	if (!zalloc_cpumask_var(&op->pacers, GFP_KERNEL))
		return -ENOMEM;
	op->req.pacers = op->pacers;
	if (copy_from_user(cpumask_bits(op->pacers), u64_to_user_ptr(options->pacers),
			   min_t(size_t, options->pacers_size, cpumask_size())))
		return -EFAULT;
	return 0;
}

static int copy_request(struct opening *op)
{
	const struct pmutap_open *args = &op->args;
	int err;

	if (args->flags & ~KNOWN_FLAGS)
		return -EINVAL;
	err = pmutap_attr_copy(&op->req.attr, u64_to_user_ptr(args->attr));
	if (err || !args->options)
		return err;
	return pmutap_copy_sized_in(&op->req.options, sizeof(op->req.options),
				    u64_to_user_ptr(args->options)) ?: copy_pacers(op);
}

static struct task_struct *find_task(pid_t pid, bool any_thread)
{
	struct task_struct *task, *thread;

	rcu_read_lock();
	task = pid ? pid_task(find_vpid(pid), PIDTYPE_PID) : current;
	/* A process outlives its first thread. */
	if (task && any_thread && task->flags & PF_EXITING) {
		for_each_thread(task, thread) {
			if (!(thread->flags & PF_EXITING)) {
				task = thread;
				break;
			}
		}
	}
	if (task)
		get_task_struct(task);
	rcu_read_unlock();
	return task;
}

static int find_cgroup(struct opening *op)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = cgroup_get_from_fd(op->args.pid);

	if (IS_ERR(cgroup))
		return pmutap_refuse(&op->req, PTR_ERR(cgroup),
				     "the descriptor must name a directory of the cgroup v2 hierarchy");
	op->req.cgroup = cgroup;
	return 0;
#else
	return -EINVAL;
#endif
}

static int find_targets(struct opening *op)
{
	const struct pmutap_open *args = &op->args;
	struct pmutap_request *req = &op->req;
	bool cgroup = args->flags & PERF_FLAG_PID_CGROUP;

	if (cgroup && (args->pid == -1 || args->cpu == -1))
		return -EINVAL;
	if (args->group_fd != -1) {
		struct file *group = pmutap_file_get(args->group_fd);

		if (IS_ERR(group))
			return pmutap_refuse(req, -EBADF, "the group's leader is not a pmutap event");
		op->group = group;
	}
	if (args->pid != -1 && !cgroup) {
		req->task = find_task(args->pid, req->options.flags & PMUTAP_F_PROCESS);
		if (!req->task)
			return -ESRCH;
	}

	req->cpu = args->cpu;
	if (req->cpu == -1 ? !req->task : (u32)req->cpu >= nr_cpu_ids || !cpu_possible(req->cpu))
		return -EINVAL;
	if (!req->task && !cpu_online(req->cpu) && !(req->options.flags & PMUTAP_F_HOTPLUG))
		return -ENODEV;
	return cgroup ? find_cgroup(op) : 0;
}

static void put_targets(struct opening *op)
{
	if (op->group)
		fput(op->group);
	if (op->req.task)
		put_task_struct(op->req.task);
#ifdef CONFIG_CGROUPS
	if (op->req.cgroup)
		cgroup_put(op->req.cgroup);
#endif
	if (op->req.pacers)
		free_cpumask_var(op->pacers);
}

static struct pmutap_event *leader_of(const struct opening *op)
{
	return op->group && !(op->args.flags & PERF_FLAG_FD_NO_GROUP) ? op->group->private_data : NULL;
}

/*
 * The target must not exec between the access check and here, or the check was of
 * another program.  The check takes this lock itself, so it cannot be held across both.
 */
static int install_event(struct opening *op, struct pmutap_event *event, u64 exec_id)
{
	struct pmutap_event *other = op->group ? op->group->private_data : NULL;
	struct pmutap_event *leader = leader_of(op);
	struct task_struct *task = op->req.privileged ? NULL : op->req.task;
	int err;

	if (other && op->args.flags & PERF_FLAG_FD_OUTPUT) {
		err = pmutap_event_set_output(event, other);
		if (err)
			return err;
	}
	if (!task)
		return pmutap_event_install(event, leader, &op->req);

	err = down_read_killable(&task->signal->exec_update_lock);
	if (err)
		return err;
	/* An exec by another thread shows only in that it has killed this one. */
	if (task->flags & PF_EXITING)
		err = -ESRCH;
	else if (task->self_exec_id != exec_id)
		err = -EAGAIN;
	else
		err = pmutap_event_install(event, leader, &op->req);
	up_read(&task->signal->exec_update_lock);
	return err;
}

static int open_once(struct opening *op, pmutap_clock_fn *clock, struct file *file)
{
	u64 exec_id = op->req.task ? READ_ONCE(op->req.task->self_exec_id) : 0;
	struct pmutap_event *event;
	int err;

	err = pmutap_access_check(&op->req);
	if (err)
		return err;
	event = pmutap_event_create(&op->req, leader_of(op), op->session, clock);
	if (IS_ERR(event))
		return PTR_ERR(event);

	err = install_event(op, event, exec_id);
	if (err)
		pmutap_event_close(event);
	else
		file->private_data = event;
	return err;
}

/* The file comes first, so that once the event counts there is nothing left to do or to fail. */
static int open_event(struct opening *op)
{
	pmutap_clock_fn *clock = pmutap_attr_clock(&op->req.attr);
	struct file *file;
	int fd, err;

	if (IS_ERR(clock))
		return PTR_ERR(clock);
	fd = get_unused_fd_flags(op->args.flags & PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0);
	if (fd < 0)
		return fd;
	file = pmutap_file_create();
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto err_fd;
	}

	do {
		err = open_once(op, clock, file);
	} while (err == -EAGAIN && !signal_pending(current));
	if (err)
		goto err_file;

	fd_install(fd, file);
	return fd;

err_file:
	fput(file);
err_fd:
	put_unused_fd(fd);
	return err;
}

/* A bad address here must not hide the error that the reason is for. */
static void tell_reason(const struct opening *op)
{
	const char *reason = op->req.reason ?: "";

	if (op->args.reason && !WARN_ON_ONCE(strlen(reason) >= PMUTAP_REASON_MAX) &&
	    copy_to_user(u64_to_user_ptr(op->args.reason), reason, strlen(reason) + 1))
		pr_debug("could not give the reason: %s\n", reason);
}

int pmutap_open(struct pmutap_session *session, const void __user *user_args)
{
	struct opening op = { .session = session };
	int ret;

	ret = pmutap_copy_sized_in(&op.args, sizeof(op.args), user_args);
	if (ret)
		return ret;

	ret = copy_request(&op) ?: find_targets(&op) ?: pmutap_request_check(&op.req) ?:
	      open_event(&op);
	put_targets(&op);
	if (ret < 0)
		tell_reason(&op);
	return ret;
}
