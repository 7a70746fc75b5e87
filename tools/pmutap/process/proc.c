// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/proc.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

bool proc_is_ours(void)
{
	char *status = read_file("/proc/self/status", NULL);
	const char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
	bool ours = status;

	/* It lists our pid in each namespace from that of /proc down to ours. */
	if (line)
		ours = *strpbrk(line + strlen("\nNSpid:\t"), "\t\n") == '\n';
	free(status);
	return ours;
}

/* The kernel escapes a newline in the task's name, so no program can forge a @key. */
char *proc_status(pid_t task, const char *key)
{
	char path[32], start[32], *status, *value;

	snprintf(path, sizeof(path), "/proc/%d/status", task);
	snprintf(start, sizeof(start), "\n%s:\t", key);
	status = read_file(path, NULL);
	value = status ? strstr(status, start) : NULL;
	if (value)
		value = xstrndup(value + strlen(start), strcspn(value + strlen(start), "\n"));
	free(status);
	return value;
}

static int number_in_status(pid_t task, const char *key)
{
	char *value = proc_status(task, key);
	int number = value ? atoi(value) : -1;

	free(value);
	return number;
}

/* The 22nd field counts ticks since the boot.  The second is the name, which may hold anything. */
time_t proc_start_date(pid_t pid)
{
	char path[32], *stat;
	const char *field;
	time_t date = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	stat = read_file(path, NULL);
	field = stat ? strrchr(stat, ')') : NULL;
	for (int number = 2; field && number < 22; number++)
		field = strchr(field + 1, ' ');
	if (field)
		date = (clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NSEC_PER_SEC +
		       strtoull(field, NULL, 10) / sysconf(_SC_CLK_TCK);
	free(stat);
	return date;
}

pid_t proc_process_of(pid_t task)
{
	return number_in_status(task, "Tgid");
}

pid_t proc_parent_of(pid_t task)
{
	return number_in_status(task, "PPid");
}

void proc_for_each(const char *path, void (*fn)(pid_t id, void *context), void *context)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		pid_t id = atoi(entry->d_name);

		if (id > 0)
			fn(id, context);
	}
	closedir(dir);
}

/* /proc writes a newline in a name as \012, and escapes nothing else. */
static char *restore_newlines(char *name)
{
	for (char *at = name; (at = strstr(at, "\\012")); *at = '\n')
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	return name;
}

int proc_read_mappings(pid_t pid, pid_t tid, mapping_fn *fn, void *context)
{
	char path[64], *text, *rest, *line;
	struct proc_mapping map;
	int count = 0, name;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", pid, tid);
	text = read_file(path, NULL);
	if (!text)
		return -errno;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &map.start, &map.end, map.mode,
			   &map.offset, &map.major, &map.minor, &map.inode, &name) != 7)
			continue;
		map.name = restore_newlines(line + name);
		fn(&map, context);
		count++;
	}
	free(text);
	return count;
}

uint64_t proc_cpu_time(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_ns(clock);
}

uint64_t proc_memory(pid_t pid, const char *key)
{
	return max(number_in_status(pid, key), 0) * 1024ULL;
}

uint64_t proc_own_data_size(void)
{
	return proc_memory(getpid(), "VmData");
}
