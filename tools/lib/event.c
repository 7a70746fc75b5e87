// SPDX-License-Identifier: LGPL-2.1-only
/* The device and single events. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmutap.h"
#include "sized.h"

static int result(long value)
{
	return value < 0 ? -errno : value;
}

int pmutap_device_open(void)
{
	int device = result(open(PMUTAP_DEVICE, O_RDWR | O_CLOEXEC));

	/* A node that outlived the module, as in a container's /dev. */
	return device == -ENODEV || device == -ENXIO ? -ENOENT : device;
}

int pmutap_device_info(int device, struct pmutap_info *info)
{
	if (device == PMUTAP_KERNEL_PERF)
		return -ENOTTY;
	return result(ioctl(device, PMUTAP_IOC_INFO, info));
}

/* Zeroed options ask for perf's behaviour, and nothing else can be had from it. */
static int check_no_options(const struct pmutap_options *options, char *reason)
{
	__u32 size_only;
	int err = sized_read(&size_only, sizeof(size_only), options);

	if (err != -E2BIG)
		return err;
	if (reason)
		strcpy(reason, "the kernel's perf has no such option; load the pmutap module");
	return -EOPNOTSUPP;
}

int pmutap_event_open(int device, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		      unsigned long flags, const struct pmutap_options *options, char *reason)
{
	struct pmutap_open args = {
		.size = sizeof(args),
		.pid = pid,
		.cpu = cpu,
		.group_fd = group_fd,
		.flags = flags,
		.attr = (uintptr_t)attr,
		.options = (uintptr_t)options,
		.reason = (uintptr_t)reason,
	};

	if (reason)
		*reason = '\0';
	if (device != PMUTAP_KERNEL_PERF)
		return result(ioctl(device, PMUTAP_IOC_OPEN, &args));
	return check_no_options(options, reason) ?:
	       result(syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags));
}

int pmutap_event_stats(int event, struct pmutap_stats *stats)
{
	return result(ioctl(event, PMUTAP_IOC_STATS, stats));
}

int pmutap_table_wanted(int device, struct pmutap_wanted *wanted)
{
	return result(ioctl(device, PMUTAP_IOC_TABLE_WANTED, wanted));
}

int pmutap_table_load(int device, const struct pmutap_table *table)
{
	return result(ioctl(device, PMUTAP_IOC_TABLE_LOAD, table));
}

int pmutap_python_load(int device, const struct pmutap_python_layout *layout)
{
	return result(ioctl(device, PMUTAP_IOC_PYTHON_LOAD, layout));
}

int pmutap_python_read(int device, const struct pmutap_python_read *read)
{
	return result(ioctl(device, PMUTAP_IOC_PYTHON_READ, read));
}

int pmutap_table_prune(int device)
{
	return result(ioctl(device, PMUTAP_IOC_TABLE_PRUNE));
}
