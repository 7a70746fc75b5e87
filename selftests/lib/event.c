// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"
#include "load.h"
#include "system.h"

static int session = -1;
static __thread char reason[PMUTAP_REASON_MAX];

enum backend default_backend(void)
{
	return getenv("SELFTEST_ON_PERF") ? ON_PERF : ON_MODULE;
}

int session_fd(void)
{
	if (session < 0)
		session = must(open(PMUTAP_DEVICE, O_RDWR | O_CLOEXEC));
	return session;
}

void session_end(void)
{
	if (session >= 0)
		close(session);
	session = -1;
}

bool served_by_module(int fd)
{
	char path[32], target[32] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	must(readlink(path, target, sizeof(target) - 1));
	return !strcmp(target, "anon_inode:[pmutap]");
}

static int open_on_module(const struct open_request *request)
{
	struct pmutap_options options;
	struct pmutap_open args = {
		.size = sizeof(args),
		.pid = request->pid,
		.cpu = request->cpu,
		.group_fd = request->group_fd,
		.flags = request->flags,
		.attr = (uintptr_t)request->attr,
		.reason = (uintptr_t)reason,
	};

	if (request->options) {
		options = *request->options;
		options.size = sizeof(options);
		args.options = (uintptr_t)&options;
	}
	return ioctl(session_fd(), PMUTAP_IOC_OPEN, &args);
}

static int open_on_perf(const struct open_request *request)
{
	if (request->options)
		die("the kernel's perf takes no pmutap options");
	return syscall(SYS_perf_event_open, request->attr, request->pid,
		       request->cpu, request->group_fd, request->flags);
}

int event_request(enum backend backend, const struct open_request *request)
{
	int fd;

	reason[0] = '\0';
	fd = backend == ON_MODULE ? open_on_module(request) : open_on_perf(request);
	if (fd < 0)
		return -errno;
	if (served_by_module(fd) != (backend == ON_MODULE))
		die("descriptor %d came from the wrong backend", fd);
	return fd;
}

int event_open_on(enum backend backend, struct perf_event_attr *attr, pid_t pid,
		  int cpu, int group_fd, unsigned long flags)
{
	struct open_request request = { attr, pid, cpu, group_fd, flags };

	return event_request(backend, &request);
}

int event_try(struct perf_event_attr *attr, pid_t pid, int cpu,
	      const struct pmutap_options *options)
{
	struct open_request request = { attr, pid, cpu, -1, 0, options };

	return event_request(default_backend(), &request);
}

const char *last_reason(void)
{
	return reason;
}

int open_errno(struct perf_event_attr *attr, pid_t pid, int cpu,
	       const struct pmutap_options *options)
{
	int fd = event_try(attr, pid, cpu, options);

	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

static int opened(int fd, const struct perf_event_attr *attr)
{
	if (fd < 0)
		die("cannot open event %u:%#llx: %s. %s", attr->type, attr->config,
		    strerror(-fd), reason);
	return fd;
}

int event_open_with(struct perf_event_attr *attr, pid_t pid, int cpu,
		    const struct pmutap_options *options)
{
	return opened(event_try(attr, pid, cpu, options), attr);
}

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return event_open_with(attr, pid, cpu, NULL);
}

int event_open_member(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	return opened(event_open_on(default_backend(), attr, pid, cpu, leader, 0), attr);
}

void event_enable(int fd)
{
	must(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
}

void event_disable(int fd)
{
	must(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
}

void event_reset(int fd)
{
	must(ioctl(fd, PERF_EVENT_IOC_RESET, 0));
}

__u64 event_id(int fd)
{
	__u64 id;

	must(ioctl(fd, PERF_EVENT_IOC_ID, &id));
	return id;
}

void event_spin(int fd, __u64 instructions)
{
	event_enable(fd);
	spin(instructions);
	event_disable(fd);
}

int event_poll(int fd, int milliseconds)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLIN };

	must(poll(&pollfd, 1, milliseconds));
	return pollfd.revents;
}

__u64 event_count(int fd)
{
	struct reading reading;

	if (must(read(fd, &reading, sizeof(reading))) < (long)sizeof(reading.value))
		die("event %d is in the error state", fd);
	return reading.value;
}

struct reading event_read(int fd)
{
	struct reading reading;
	size_t size = must(read(fd, &reading, sizeof(reading)));

	if (size != sizeof(reading))
		die("read %zu bytes of event %d, not %zu", size, fd, sizeof(reading));
	return reading;
}

struct pmutap_stats event_stats(int fd)
{
	struct pmutap_stats stats = { .size = sizeof(stats) };

	must(ioctl(fd, PMUTAP_IOC_STATS, &stats));
	return stats;
}

__u64 event_outcome(int fd, enum pmutap_outcome which)
{
	return event_stats(fd).outcomes[which];
}

struct pmutap_info module_info(void)
{
	struct pmutap_info info = { .size = sizeof(info) };

	must(ioctl(session_fd(), PMUTAP_IOC_INFO, &info));
	return info;
}

bool events_alive_fall_to(__u64 count)
{
	__u64 deadline = now_ns() + 10 * SEC;

	while (module_info().events_alive > count) {
		if (now_ns() > deadline)
			return false;
		sleep_ns(MSEC);
	}
	return true;
}

void stats_print(const struct pmutap_stats *stats)
{
	fprintf(stderr, "# %llu triggers (%llu user, %llu kernel, %llu idle), %llu throttles;",
		stats->triggers, stats->hits_user, stats->hits_kernel, stats->hits_idle,
		stats->throttles);
	for (int i = 0; i < PMUTAP_MAX_OUTCOMES; i++)
		if (stats->outcomes[i])
			fprintf(stderr, " outcome %d: %llu", i, stats->outcomes[i]);
	fputc('\n', stderr);
}

bool stats_balance(int fd, __u64 delivered)
{
	struct pmutap_stats stats;
	__u64 sum = 0;

	if (default_backend() == ON_PERF && !served_by_module(fd))
		return true;

	stats = event_stats(fd);
	for (int i = 0; i < PMUTAP_MAX_OUTCOMES; i++)
		sum += stats.outcomes[i];
	if (sum == stats.triggers &&
	    (delivered == ANY_DELIVERED || delivered == stats.outcomes[PMUTAP_DELIVERED]))
		return true;

	fprintf(stderr, "# outcomes sum to %llu; the ring held %lld samples\n", sum, delivered);
	stats_print(&stats);
	return false;
}

struct perf_event_attr counting_attr(__u32 type, __u64 config)
{
	struct perf_event_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.size = sizeof(attr);
	attr.type = type;
	attr.config = config;
	attr.read_format = FORMAT_ALL;
	attr.disabled = 1;
	return attr;
}

struct perf_event_attr sampling_attr(__u32 type, __u64 config, __u64 period)
{
	struct perf_event_attr attr = counting_attr(type, config);

	attr.sample_period = period;
	attr.sample_type = period ? SAMPLE_BASIC : 0;
	return attr;
}

struct perf_event_attr cpu_clock_attr(__u64 period)
{
	return sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, period);
}

struct perf_event_attr dummy_attr(void)
{
	return sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1);
}

bool has_event(__u32 type, __u64 config)
{
	struct perf_event_attr attr = counting_attr(type, config);

	attr.exclude_kernel = 1;
	return !open_errno(&attr, 0, -1, NULL);
}

bool has_pmu(void)
{
#ifdef __aarch64__
	/* Every guest has one, so failing to open it must not become a skip. */
	return true;
#else
	return has_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
#endif
}

struct perf_event_attr best_attr(__u64 period)
{
	if (has_pmu())
		return sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);
	return cpu_clock_attr(period);
}
