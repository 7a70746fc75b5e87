// SPDX-License-Identifier: GPL-2.0-only
/* Telling events apart, by their attributes or their descriptors. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload.h"

#define PMU_DIRECTORY	"/sys/bus/event_source/devices"

static bool answers(int fd, unsigned long request, void *reply)
{
	return !real_syscall(SYS_ioctl, fd, request, (long)reply, 0, 0, 0);
}

/* Zero if @fd is not an event.  Like the next two, this only reads, and needs no /proc. */
__u64 id_of(int fd)
{
	__u64 id;

	return answers(fd, PERF_EVENT_IOC_ID, &id) ? id : 0;
}

enum server server_of(int fd)
{
	struct pmutap_stats stats = { .size = sizeof(stats) };
	__u64 id;

	if (!answers(fd, PERF_EVENT_IOC_ID, &id))
		return SERVER_NONE;
	return answers(fd, PMUTAP_IOC_STATS, &stats) ? SERVER_MODULE : SERVER_KERNEL;
}

/* PMUTAP_STATS_*, of an event of the module's. */
__u64 flags_of(int fd)
{
	struct pmutap_stats stats = { .size = sizeof(stats) };

	return answers(fd, PMUTAP_IOC_STATS, &stats) ? stats.flags : 0;
}

/* The type number of a PMU if it is a CPU's own, which lists its "cpus"; else -1. */
static long core_pmu_type(int directory, const char *pmu)
{
	char path[NAME_MAX + sizeof("/type")], text[16] = "";
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s/cpus", pmu);
	if (faccessat(directory, path, F_OK, 0))
		return -1;

	snprintf(path, sizeof(path), "%s/type", pmu);
	fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	return length > 0 ? atol(text) : -1;
}

static bool is_core_pmu(__u32 type)
{
	DIR *directory = opendir(PMU_DIRECTORY);
	struct dirent *entry;
	bool found = false;

	if (!directory)
		return false;
	while (!found && (entry = readdir(directory)))
		found = core_pmu_type(dirfd(directory), entry->d_name) == type;
	closedir(directory);
	return found;
}

bool is_hardware(const struct perf_event_attr *attr)
{
	if (attr->type >= PERF_TYPE_MAX)
		return is_core_pmu(attr->type);
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* The second name is that on a part with two kinds of core. */
bool kernel_drives_x86_pmu(void)
{
	return !access(PMU_DIRECTORY "/cpu", F_OK) || !access(PMU_DIRECTORY "/cpu_core", F_OK);
}

/*
 * A recorder sets this bit on all its events, and gives them one ring for each
 * CPU.  Those who count, probe for a feature or attach BPF leave it clear.
 */
bool is_recorded(const struct perf_event_attr *attr)
{
	return attr->sample_id_all;
}

bool is_cpu_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK;
}

/* As perf spells it where that is a fixed word, else by its numbers. */
void name_event(const struct perf_event_attr *attr, char *name, size_t size)
{
	static const char *const names[][12] = {
		[PERF_TYPE_HARDWARE] = {
			"cycles", "instructions", "cache-references", "cache-misses", "branches",
			"branch-misses", "bus-cycles", "stalled-cycles-frontend",
			"stalled-cycles-backend", "ref-cycles",
		},
		[PERF_TYPE_SOFTWARE] = {
			"cpu-clock", "task-clock", "page-faults", "context-switches",
			"cpu-migrations", "minor-faults", "major-faults", "alignment-faults",
			"emulation-faults", "dummy", "bpf-output", "cgroup-switches",
		},
	};
	static const char *const types[PERF_TYPE_MAX] = {
		"hardware", "software", "tracepoint", "cache", "raw", "breakpoint",
	};

	if (attr->type <= PERF_TYPE_SOFTWARE && attr->config < sizeof(*names) / sizeof(**names) &&
	    names[attr->type][attr->config])
		snprintf(name, size, "%s", names[attr->type][attr->config]);
	else if (attr->type < PERF_TYPE_MAX)
		snprintf(name, size, "%s event %#llx", types[attr->type], attr->config);
	else
		snprintf(name, size, "event %#llx of PMU %u", attr->config, attr->type);
}
