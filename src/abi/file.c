// SPDX-License-Identifier: GPL-2.0-only
/* An event's descriptor, as perf_event_open(2) describes it. */
#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "abi/access.h"
#include "abi/file.h"
#include "abi/read_many.h"
#include "abi/sized.h"
#include "control/ioctl.h"
#include "control/lifetime.h"
#include "control/read.h"
#include "event/event.h"
#include "event/read_format.h"
#include "task/exit_worker.h"

static __always_inline ssize_t read_through(struct pmutap_event *event, u64 *values,
					    char __user *buf, size_t count)
{
	size_t size = pmutap_event_read(event, values) * sizeof(u64);

	if (count < size)
		return -ENOSPC;
	/* The usual size, as a constant, is spared the checks of a hardened copy. */
	if (size == sizeof(u64))
		return put_user(values[0], (u64 __user *)buf) ?: size;
	return copy_to_user(buf, values, size) ? -EFAULT : size;
}

static noinline ssize_t copy_group(struct pmutap_event *event, char __user *buf, size_t count)
{
	u64 *values = kmalloc_array(PMUTAP_MAX_VALUES, sizeof(u64), GFP_KERNEL);
	ssize_t ret = values ? read_through(event, values, buf, count) : -ENOMEM;

	kfree(values);
	return ret;
}

static ssize_t event_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct pmutap_event *event = file->private_data;
	u64 values[PMUTAP_MAX_SINGLE_VALUES];

	if (event->attr.read_format & PERF_FORMAT_GROUP)
		return copy_group(event, buf, count);
	return read_through(event, values, buf, count);
}

static __poll_t event_poll(struct file *file, poll_table *wait)
{
	struct pmutap_event *event = file->private_data;

	poll_wait(file, &event->waiters, wait);
	if (pmutap_event_has_ended(event))
		return EPOLLHUP;
	return pmutap_output_poll(&event->encoder.output);
}

static int set_output(struct pmutap_event *event, int fd)
{
	struct file *target;
	int err;

	if (fd == -1)
		return pmutap_event_set_output(event, NULL);

	target = pmutap_file_get(fd);
	if (IS_ERR(target))
		return PTR_ERR(target);
	err = pmutap_event_set_output(event, target->private_data);
	fput(target);
	return err;
}

static int set_user_period(struct pmutap_event *event, const u64 __user *user)
{
	u64 value;

	if (copy_from_user(&value, user, sizeof(value)))
		return -EFAULT;
	return pmutap_event_set_period(event, value);
}

static int set_bpf(struct pmutap_event *event, int prog_fd)
{
	if (!pmutap_privileged())
		return -EACCES;
	return prog_fd < -1 ? -EBADF : pmutap_event_set_bpf(event, prog_fd);
}

static noinline int get_stats(struct pmutap_event *event, void __user *user)
{
	struct pmutap_stats stats = {};

	pmutap_event_stats(event, &stats);
	return pmutap_copy_sized_out(user, &stats, sizeof(stats));
}

static int control(struct pmutap_event *event, enum pmutap_action action, unsigned long flags)
{
	pmutap_event_control(event, action, flags & PERF_IOC_FLAG_GROUP);
	return 0;
}

static long event_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct pmutap_event *event = file->private_data;
	void __user *user = (void __user *)arg;

	switch (cmd) {
	case PERF_EVENT_IOC_ENABLE:
		return control(event, PMUTAP_ENABLE, arg);
	case PERF_EVENT_IOC_DISABLE:
		return control(event, PMUTAP_DISABLE, arg);
	case PERF_EVENT_IOC_RESET:
		return control(event, PMUTAP_RESET, arg);
	case PERF_EVENT_IOC_REFRESH:
		return pmutap_event_refresh(event, arg);
	case PERF_EVENT_IOC_PERIOD:
		return set_user_period(event, user);
	case PERF_EVENT_IOC_ID:
		return copy_to_user(user, &event->encoder.id, sizeof(u64)) ? -EFAULT : 0;
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(event, arg);
	case PERF_EVENT_IOC_PAUSE_OUTPUT:
		return pmutap_output_pause(&event->encoder.output, arg);
	case PERF_EVENT_IOC_SET_BPF:
		return set_bpf(event, arg);
	case PMUTAP_IOC_STATS:
		return get_stats(event, user);
	case PMUTAP_IOC_READ:
		return pmutap_read_many(user, file->f_op);
	/* A kernel counter takes neither; the kernel too finds them senseless for other events. */
	case PERF_EVENT_IOC_SET_FILTER:
	case PERF_EVENT_IOC_QUERY_BPF:
		return event->attr.type == PERF_TYPE_TRACEPOINT ? -EOPNOTSUPP : -EINVAL;
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
		return -EOPNOTSUPP;
	}
	return -ENOTTY;
}

#ifdef CONFIG_COMPAT
/* Some of perf's numbers hold the size of a pointer. */
static long event_compat_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (_IOC_DIR(cmd) && _IOC_SIZE(cmd) == sizeof(compat_uptr_t) &&
	    cmd != PERF_EVENT_IOC_SET_BPF && cmd != PERF_EVENT_IOC_PAUSE_OUTPUT)
		cmd = _IOC(_IOC_DIR(cmd), _IOC_TYPE(cmd), _IOC_NR(cmd), sizeof(void *));
	return event_ioctl(file, cmd, arg);
}
#endif

static int event_mmap(struct file *file, struct vm_area_struct *vma)
{
	return pmutap_event_mmap(file->private_data, vma);
}

static int event_fasync(int fd, struct file *file, int on)
{
	struct pmutap_event *event = file->private_data;

	WRITE_ONCE(event->encoder.output.signals_groups, !event->restricted);
	return fasync_helper(fd, file, on, &event->encoder.output.fasync);
}

static int event_file_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		pmutap_event_close(file->private_data);
	return 0;
}

static const struct file_operations event_fops = {
	.owner		= THIS_MODULE,
	.read		= event_read,
	.poll		= event_poll,
	.unlocked_ioctl	= event_ioctl,
#ifdef CONFIG_COMPAT
	.compat_ioctl	= event_compat_ioctl,
#endif
	.mmap		= event_mmap,
	.fasync		= event_fasync,
	.release	= event_file_release,
};

struct file *pmutap_file_create(void)
{
	return anon_inode_getfile("[pmutap]", &event_fops, NULL, O_RDWR);
}

struct file *pmutap_file_get(int fd)
{
	struct file *file = fget(fd);

	if (file && file->f_op == &event_fops)
		return file;
	if (file)
		fput(file);
	return ERR_PTR(-EBADF);
}
