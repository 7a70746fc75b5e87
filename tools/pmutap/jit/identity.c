// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jit/identity.h"
#include "process/proc.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

/* File systems round their times, and the clock may have been set a little. */
#define TIME_SLACK	2

/* The first is the real one, the second the effective one. */
static unsigned long second_number(const char *text)
{
	return text ? strtoul(text + strcspn(text, "\t"), NULL, 10) : -1;
}

void identity_open(struct identity *identity, pid_t pid)
{
	struct open_how how = { .flags = O_PATH | O_DIRECTORY, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	char *path = xasprintf("/proc/%d/root", pid), *pids = proc_status(pid, "NSpid");
	char *users = proc_status(pid, "Uid"), *groups = proc_status(pid, "Gid");
	int root = pids && users && groups ? open(path, O_PATH | O_DIRECTORY) : -1;

	*identity = (struct identity){
		pid, pids ? atoi(strrchr(pids, '\t') ?: pids) : pid, second_number(users), second_number(groups),
		proc_start_date(pid), root < 0 ? -1 : syscall(SYS_openat2, root, "tmp", &how, sizeof(how)),
	};
	close(root);
	free(groups);
	free(users);
	free(pids);
	free(path);
}

void identity_close(struct identity *identity)
{
	close(identity->tmp);
}

/* An earlier process may have had that pid; in a container that is the rule. */
FILE *identity_open_own(const struct identity *identity, const char *format)
{
	struct stat status;
	char name[32];
	int handle;

	snprintf(name, sizeof(name), format, identity->own_pid);
	handle = openat(identity->tmp, name, O_PATH | O_NOFOLLOW);
	if (handle >= 0 && !fstat(handle, &status) && status.st_mtime + TIME_SLACK >= identity->started &&
	    (status.st_uid == identity->user || (!status.st_uid && status.st_nlink == 1)))
		return open_handle(handle);
	close(handle);
	return NULL;
}

static bool file_mentions(pid_t pid, const char *name, const char *pattern)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	size_t size = 0;
	char *words = read_file(path, &size);
	bool found = false;

	for (size_t at = 0; words && at < size && !found; at += strlen(words + at) + 1)
		found = !fnmatch(pattern, words + at, 0);
	free(words);
	free(path);
	return found;
}

bool process_mentions(pid_t pid, const char *pattern)
{
	char *anywhere = xasprintf("*%s*", pattern);
	bool found = file_mentions(pid, "cmdline", anywhere) || file_mentions(pid, "environ", anywhere);

	free(anywhere);
	return found;
}
