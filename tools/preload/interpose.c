// SPDX-License-Identifier: GPL-2.0-only
/*
 * The four functions of the C library that this library replaces.  A call that has nothing
 * to do with perf goes straight on to the next definition, usually the C library's.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload.h"

#define EXPORTED	__attribute__((visibility("default")))
#define MAX_ARGS	6

static typeof(close) *next_close;
static typeof(ioctl) *next_ioctl;
static typeof(prctl) *next_prctl;

/* Also called on demand, since another library's constructor may run first. */
static __attribute__((constructor)) void find_next(void)
{
	next_close = dlsym(RTLD_NEXT, "close");
	next_ioctl = dlsym(RTLD_NEXT, "ioctl");
	next_prctl = dlsym(RTLD_NEXT, "prctl");
}

/* Like the C library, take as many as there could be; the spare ones are never used. */
static void take_args(long *args, int count, va_list list)
{
	for (int i = 0; i < count; i++)
		args[i] = va_arg(list, long);
}

/* From a negative errno to the C library's convention; success leaves errno as it was. */
static long finish(long result, int errno_before)
{
	errno = result < 0 ? -result : errno_before;
	return result < 0 ? -1 : result;
}

static long after_prctl(int option, long result)
{
	int errno_before = errno;

	if (result || (option != PR_TASK_PERF_EVENTS_ENABLE &&
		       option != PR_TASK_PERF_EVENTS_DISABLE))
		return result;
	opens_settle_all();
	return finish(forward_prctl(option == PR_TASK_PERF_EVENTS_ENABLE), errno_before);
}

static long pass_on(long number, const long *args)
{
	return real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

static long after_ioctl(int fd, unsigned int request, long arg, long result)
{
	int errno_before = errno, err;

	if (result >= 0) {
		control_done(fd, request);
		return result;
	}
	err = mend_ioctl(fd, request, arg, -errno_before);
	return err ? finish(err, errno_before) : real_syscall(SYS_ioctl, fd, request, arg, 0, 0, 0);
}

static long perf_event_open(const long *args)
{
	struct open_call call = { (void *)args[0], args[1], args[2], args[3], args[4] };
	int errno_before = errno;

	return finish(route_open(&call), errno_before);
}

static long bpf(const long *args)
{
	int errno_before = errno;
	union bpf_attr attr;
	long result;

	if ((int)args[0] == BPF_LINK_CREATE &&
	    is_module_link((void *)args[1], (unsigned int)args[2], &attr) &&
	    !mend_link(attr.link_create.target_fd))
		return finish(link_create(&attr), errno_before);
	errno = errno_before;
	result = pass_on(SYS_bpf, args);
	if (result >= 0 || errno != EBADF || (int)args[0] != BPF_MAP_UPDATE_ELEM)
		return result;
	if (mend_map_update((void *)args[1], (unsigned int)args[2]))
		return pass_on(SYS_bpf, args);
	return finish(-EBADF, errno_before);
}

static void closing(int fd)
{
	link_closing(fd);
	opens_remove(fd);
}

EXPORTED long syscall(long number, ...)
{
	long args[MAX_ARGS];
	va_list list;

	va_start(list, number);
	take_args(args, MAX_ARGS, list);
	va_end(list);

	switch (number) {
	case SYS_perf_event_open:
		return perf_event_open(args);
	case SYS_bpf:
		return bpf(args);
	case SYS_prctl:
		return after_prctl(args[0], pass_on(number, args));
	case SYS_ioctl:
		return after_ioctl(args[0], args[1], args[2], pass_on(number, args));
	case SYS_close:
		closing(args[0]);
		break;
	}
	return pass_on(number, args);
}

EXPORTED int prctl(int option, ...)
{
	long args[4];
	va_list list;

	va_start(list, option);
	take_args(args, 4, list);
	va_end(list);

	if (!next_prctl)
		find_next();
	return after_prctl(option, next_prctl(option, args[0], args[1], args[2], args[3]));
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	long arg;

	va_start(list, request);
	take_args(&arg, 1, list);
	va_end(list);

	if (!next_ioctl)
		find_next();
	return after_ioctl(fd, request, arg, next_ioctl(fd, request, arg));
}

EXPORTED int close(int fd)
{
	if (!next_close)
		find_next();
	closing(fd);
	return next_close(fd);
}
