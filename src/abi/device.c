// SPDX-License-Identifier: GPL-2.0-only
/* /dev/pmutap.  Each open of it is a session. */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "abi/device.h"
#include "abi/open.h"
#include "abi/sized.h"
#include "bounds.h"
#include "compat/task_work.h"
#include "compat/timekeeping.h"
#include "control/ioctl.h"
#include "counter/counter.h"
#include "cpu/command.h"
#include "event/event.h"
#include "event/session.h"
#include "ring/account.h"
#include "unwind/pythons.h"

static u64 features(void)
{
	return PMUTAP_FEATURE_SHARED | PMUTAP_FEATURE_TABLES | PMUTAP_FEATURE_WAITS |
	       PMUTAP_FEATURE_PYTHON | PMUTAP_FEATURE_READ |
	       (PMUTAP_HAVE_TASK_WORK ? PMUTAP_FEATURE_FINISH_STACKS : 0) |
	       (PMUTAP_HAVE_TAI_CLOCK ? PMUTAP_FEATURE_CLOCK_TAI : 0) |
	       (IS_ENABLED(CONFIG_CGROUP_PERF) ? PMUTAP_FEATURE_CGROUP_RECORDS : 0) |
	       (IS_ENABLED(CONFIG_BPF_JIT) ? PMUTAP_FEATURE_KSYMBOLS : 0) |
	       (IS_ENABLED(CONFIG_X86_64) ? PMUTAP_FEATURE_NMI_CLOCK : 0) |
	       (IS_ENABLED(CONFIG_PREEMPT_RT) ? 0 : PMUTAP_FEATURE_BUILD_ID);
}

static int get_info(void __user *user)
{
	struct pmutap_info info = {
		.max_stack		= PMUTAP_MAX_STACK,
		.max_group		= PMUTAP_MAX_GROUP,
		.max_events		= PMUTAP_MAX_PER_USER,
		.max_ring_bytes		= PMUTAP_MAX_RING_BYTES,
		.max_freq		= PMUTAP_MAX_FREQ,
		.min_hw_period		= PMUTAP_MIN_CYCLES,
		.min_timer_period	= PMUTAP_MIN_TIMER_NS,
		.min_nmi_period		= PMUTAP_MIN_NMI_NS,
		.min_wall_period	= PMUTAP_MIN_WALL_NS,
		.events_opened		= pmutap_events_opened(),
		.events_alive		= pmutap_counters_alive(),
		.features		= features(),
	};

	pmutap_command_info(&info);
	pmutap_account_info(&info);
	return pmutap_copy_sized_out(user, &info, sizeof(info));
}

static int table_ioctl(struct pmutap_session *session, unsigned int cmd, void __user *user)
{
	struct pmutap_tables *tables = pmutap_session_tables(session);
	struct pmutap_python_layout layout;
	struct pmutap_python_read read;
	struct pmutap_wanted wanted;
	struct pmutap_table table;

	if (IS_ERR(tables))
		return PTR_ERR(tables);
	if (cmd == PMUTAP_IOC_TABLE_WANTED)
		return pmutap_tables_take_wanted(tables, &wanted) ?:
		       pmutap_copy_sized_out(user, &wanted, sizeof(wanted));
	if (cmd == PMUTAP_IOC_TABLE_LOAD)
		return pmutap_copy_sized_in(&table, sizeof(table), user) ?:
		       pmutap_tables_load(tables, &table);
	if (cmd == PMUTAP_IOC_PYTHON_LOAD)
		return pmutap_copy_sized_in(&layout, sizeof(layout), user) ?:
		       pmutap_pythons_load(tables, &layout);
	if (cmd == PMUTAP_IOC_PYTHON_READ)
		return pmutap_copy_sized_in(&read, sizeof(read), user) ?:
		       pmutap_pythons_read(tables, &read);
	pmutap_pythons_prune(tables);
	return pmutap_tables_prune(tables);
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct pmutap_session *session = file->private_data;
	/* Pairs with pmutap_session_tables(). */
	struct pmutap_tables *tables = smp_load_acquire(&session->tables);

	if (!tables)
		return EPOLLERR;
	return pmutap_tables_poll(tables, file, wait) ?: pmutap_pythons_poll(tables);
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case PMUTAP_IOC_OPEN:
		return pmutap_open(file->private_data, (void __user *)arg);
	case PMUTAP_IOC_INFO:
		return get_info((void __user *)arg);
	case PMUTAP_IOC_TASK_ENABLE:
		pmutap_own_events_control(PMUTAP_ENABLE);
		return 0;
	case PMUTAP_IOC_TASK_DISABLE:
		pmutap_own_events_control(PMUTAP_DISABLE);
		return 0;
	case PMUTAP_IOC_TABLE_WANTED:
	case PMUTAP_IOC_TABLE_LOAD:
	case PMUTAP_IOC_TABLE_PRUNE:
	case PMUTAP_IOC_PYTHON_LOAD:
	case PMUTAP_IOC_PYTHON_READ:
		return table_ioctl(file->private_data, cmd, (void __user *)arg);
	}
	return -ENOTTY;
}

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = pmutap_session_create();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	pmutap_session_put(file->private_data);
	return 0;
}

static const struct file_operations device_fops = {
	.owner		= THIS_MODULE,
	.open		= device_open,
	.release	= device_release,
	.poll		= device_poll,
	.unlocked_ioctl	= device_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "pmutap",
	.fops	= &device_fops,
	.mode	= 0600,
};

int pmutap_device_init(void)
{
	return misc_register(&device);
}

void pmutap_device_exit(void)
{
	misc_deregister(&device);
}
