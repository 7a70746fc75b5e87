// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/proc.h"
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
static int number_in_status(pid_t task, const char *key)
{
	char path[32], *status;
	const char *line;
	int number;

	snprintf(path, sizeof(path), "/proc/%d/status", task);
	status = read_file(path, NULL);
	line = status ? strstr(status, key) : NULL;
	number = line ? atoi(line + strlen(key)) : -1;
	free(status);
	return number;
}

pid_t proc_process_of(pid_t task)
{
	return number_in_status(task, "\nTgid:");
}

pid_t proc_parent_of(pid_t task)
{
	return number_in_status(task, "\nPPid:");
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

uint64_t proc_own_data_size(void)
{
	return max(number_in_status(getpid(), "\nVmData:"), 0) * 1024ULL;
}
