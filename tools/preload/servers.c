// SPDX-License-Identifier: GPL-2.0-only
/* Calls on the module's device, and on the kernel's perf. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "pmutap.h"
#include "preload.h"

/*
 * On x86 the two ways to a counter exclude each other.  A client may yet ask for an
 * event that the direct way lacks, or run for days while others want perf.
 */
#ifdef __x86_64__
#define PREFER_SHARED	true
#else
#define PREFER_SHARED	false
#endif

int open_on_kernel(const struct open_call *call)
{
	int fd = real_syscall(SYS_perf_event_open, (long)call->attr, call->pid, call->cpu,
			      call->group_fd, call->flags, 0);

	return fd < 0 ? -errno : fd;
}

bool module_has(__u64 feature)
{
	struct pmutap_info info = { .size = sizeof(info) };

	return !pmutap_device_info(session(), &info) && info.features & feature;
}

static int open_in_mode(int device, const struct request *request, enum pmutap_counters mode,
			char *reason)
{
	struct pmutap_options options = options_for(&request->attr);
	const struct open_call *call = &request->call;

	options.counters = mode;
	return pmutap_event_open(device, call->attr, call->pid, call->cpu, call->group_fd,
				 call->flags, &options, reason);
}

int open_on_module(const struct request *request, char *reason)
{
	int device = session(), fd;

	*reason = '\0';
	if (device < 0) {
		say_once(PMUTAP_DEVICE, strerror(-device));
		/* ENOENT would read as "no such event". */
		return device == -ENOENT ? -ENODEV : device;
	}
	if (!request->hardware || !module_has(PMUTAP_FEATURE_SHARED))
		return open_in_mode(device, request, PMUTAP_COUNTERS_AUTO, reason);
	if (settings.counters || !PREFER_SHARED)
		return open_in_mode(device, request, settings.counters, reason);

	fd = open_in_mode(device, request, PMUTAP_COUNTERS_SHARED, reason);
	if (fd == -EBUSY || (fd < 0 && !kernel_drives_x86_pmu()))
		return open_in_mode(device, request, PMUTAP_COUNTERS_AUTO, reason);
	return fd;
}

int forward_prctl(bool enable)
{
	int device = session();

	/* Without the device there are no events of the module's to switch. */
	if (device < 0)
		return 0;
	if (ioctl(device, enable ? PMUTAP_IOC_TASK_ENABLE : PMUTAP_IOC_TASK_DISABLE))
		return -errno;
	return 0;
}
