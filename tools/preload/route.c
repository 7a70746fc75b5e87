// SPDX-License-Identifier: GPL-2.0-only
/* Which of the module and the kernel gets each perf call. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmutap.h"
#include "preload.h"

#define DEVICE_FD_FLOOR	250

/* An open on its way, with the attributes that every version of them has. */
struct request {
	struct open_call call;
	struct perf_event_attr attr;
	enum server leader;
	char name[48];
};

/* Clients retry, and open an event once for each CPU; the user needs telling once. */
static void say_once(const char *subject, const char *text)
{
	static __thread char last[PMUTAP_REASON_MAX];

	if (!strncmp(last, text, sizeof(last) - 1))
		return;
	snprintf(last, sizeof(last), "%s", text);
	say("%s: %s", subject, text);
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

static int report(const struct request *request, const char *server, int result,
		  const char *reason)
{
	const struct open_call *call = &request->call;

	if (!settings.verbose)
		return result;
	if (result >= 0)
		say("%s, pid %d, CPU %d: served by the %s", request->name, call->pid, call->cpu,
		    server);
	else
		say("%s, pid %d, CPU %d: refused by the %s: %s%s%s", request->name, call->pid,
		    call->cpu, server, strerror(-result), *reason ? ": " : "", reason);
	return result;
}

static int refuse_mixing(const char *subject)
{
	say_once(subject,
		 "an event of the kernel's and one of the module's cannot share a group or a ring.  Measure them in separate runs, or run this one without pmutap.");
	return -EINVAL;
}

static int ask_module(const struct request *request, char *reason)
{
	struct pmutap_options options = options_for(&request->attr);
	const struct open_call *call = &request->call;
	int device = session();

	*reason = '\0';
	if (device < 0) {
		say_once(PMUTAP_DEVICE, strerror(-device));
		/* ENOENT would read as "no such event", and be passed to the kernel. */
		return device == -ENOENT ? -ENODEV : device;
	}
	return pmutap_event_open(device, call->attr, call->pid, call->cpu, call->group_fd,
				 call->flags, &options, reason);
}

static int open_on_kernel(const struct open_call *call)
{
	int fd = real_syscall(SYS_perf_event_open, (long)call->attr, call->pid, call->cpu,
			      call->group_fd, call->flags, 0);

	return fd < 0 ? -errno : fd;
}

/* @refusal is what the module said, and stands if the kernel may not be asked. */
static int pass_to_kernel(const struct request *request, int refusal)
{
	if (settings.strict) {
		say_once(request->name,
			 "the module does not serve this event, and --strict keeps it from the kernel's perf.");
		return refusal;
	}
	if (request->leader == SERVER_MODULE)
		return refuse_mixing(request->name);
	return report(request, "kernel", open_on_kernel(&request->call), "");
}

/* Whether the module's answer to an open leaves the event to the kernel. */
static bool is_declined(const struct request *request, int result)
{
	if (options_for(&request->attr).clock)
		return false;
	if (request->attr.type == PERF_TYPE_SOFTWARE)
		return result == -ENOENT || result == -EOPNOTSUPP;

	/*
	 * After EOPNOTSUPP a client asks the PMU for less, which the module can give.
	 * After ENOENT the machine most likely lacks the event; that is no news.
	 */
	return result == -ENOENT && !settings.strict && request->leader != SERVER_MODULE;
}

/* The module cannot join a group of the kernel's; learn whether it would have to. */
static int join_kernel_group(const struct request *request)
{
	struct request alone = *request;
	char reason[PMUTAP_REASON_MAX];
	int fd;

	alone.call.group_fd = -1;
	fd = ask_module(&alone, reason);
	if (is_declined(request, fd))
		return pass_to_kernel(request, fd);
	if (fd < 0)
		return report(request, "module", fd, reason);
	close(fd);
	return refuse_mixing(request->name);
}

static int offer_to_module(const struct request *request)
{
	char reason[PMUTAP_REASON_MAX];
	int fd = ask_module(request, reason);
	bool own_clock = options_for(&request->attr).clock;

	report(request, "module", fd, reason);
	if (is_declined(request, fd))
		return pass_to_kernel(request, fd);

	/* The client cannot explain what is not perf's: our clocks, or who holds the PMU. */
	if (fd < 0 && *reason && !settings.verbose && (own_clock || fd == -EBUSY))
		say_once(request->name, reason);
	if (fd >= 0 && settings.options.clock && request->attr.sample_period &&
	    request->attr.type != PERF_TYPE_SOFTWARE)
		say_once("--clock",
			 "it chooses the source of cpu-clock, but the client samples with the PMU.  With perf, add -e cpu-clock.");
	return fd;
}

int route_open(const struct open_call *call)
{
	struct request request = { .call = *call };

	read_settings();
	if (!copy_from_client(&request.attr, call->attr, PERF_ATTR_SIZE_VER0))
		return -EFAULT;
	name_event(&request.attr, request.name, sizeof(request.name));
	if (call->group_fd >= 0)
		request.leader = server_of(call->group_fd);

	if (!concerns_module(&request.attr))
		return pass_to_kernel(&request, -ENOENT);
	if (request.leader == SERVER_KERNEL)
		return join_kernel_group(&request);
	return offer_to_module(&request);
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

/* PERF_EVENT_IOC_SET_OUTPUT has failed with @err; returns the error for the client. */
int explain_set_output(int fd, int target, int err)
{
	enum server from = server_of(fd), to = server_of(target);

	if (from != SERVER_NONE && to != SERVER_NONE && from != to)
		return refuse_mixing("PERF_EVENT_IOC_SET_OUTPUT");
	return err;
}
