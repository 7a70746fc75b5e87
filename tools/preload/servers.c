// SPDX-License-Identifier: GPL-2.0-only
/* Calls on the module's device, and on the kernel's perf. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmutap.h"
#include "preload.h"

#define DEVICE_FD_FLOOR	250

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

/* Out of the way, if there is room, so that the client's files get their usual numbers. */
static int open_device(void)
{
	int low = pmutap_device_open();
	int high = low < 0 ? low : fcntl(low, F_DUPFD_CLOEXEC, DEVICE_FD_FLOOR);

	if (high < 0)
		return low;
	close(low);
	return high;
}

/*
 * The descriptor of the device, which makes the client one session with one
 * budget.  The client knows nothing of it, and may have closed it or put a file
 * of its own in its place.
 */
static int session(void)
{
	static int kept = -1;
	static dev_t device;
	int fd = __atomic_load_n(&kept, __ATOMIC_ACQUIRE), fresh;
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISCHR(status.st_mode) && status.st_rdev == device)
		return fd;

	fresh = open_device();
	if (fresh < 0)
		return fresh;
	fstat(fresh, &status);
	device = status.st_rdev;
	if (__atomic_compare_exchange_n(&kept, &fd, fresh, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return fresh;
	close(fresh);
	return fd;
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
