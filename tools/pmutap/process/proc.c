// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "process/proc.h"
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
static pid_t pid_in_status(pid_t task, const char *key)
{
	char path[32], *status;
	const char *line;
	pid_t process;

	snprintf(path, sizeof(path), "/proc/%d/status", task);
	status = read_file(path, NULL);
	line = status ? strstr(status, key) : NULL;
	process = line ? atoi(line + strlen(key)) : -1;
	free(status);
	return process;
}

pid_t proc_process_of(pid_t task)
{
	return pid_in_status(task, "\nTgid:");
}

pid_t proc_parent_of(pid_t task)
{
	return pid_in_status(task, "\nPPid:");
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
