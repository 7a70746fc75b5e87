// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/proc.h"
#include "process/target.h"
#include "util/alloc.h"
#include "util/message.h"

struct user_search {
	struct target *target;
	size_t closed;
};

void target_add_process(struct target *target, pid_t pid)
{
	for (size_t i = 0; i < target->nr_pids; i++)
		if (target->pids[i] == pid)
			return;
	*ARRAY_PUSH(target->pids, target->nr_pids, target->pids_capacity) = pid;
}

/* Opening its maps takes the same right as observing it. */
static bool is_closed(pid_t pid)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == EACCES;
	close(fd);
	return false;
}

static void add_if_users(pid_t pid, void *context)
{
	struct user_search *search = context;
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (pid == getpid() || stat(path, &status) || status.st_uid != search->target->uid)
		return;
	if (is_closed(pid))
		search->closed++;
	else
		target_add_process(search->target, pid);
}

int target_find_user(struct target *target)
{
	struct user_search search = { target };

	if (!target->user)
		return 0;
	proc_for_each("/proc", add_if_users, &search);
	if (!target->nr_pids)
		return fail(search.closed ? "you may not observe the processes of %s; try sudo" :
					    "%s has no processes; for those that are yet to start, use -a or -G",
			    target->user);
	if (search.closed)
		pr_warning("leaving out %zu processes of %s that you may not observe; sudo may",
			   search.closed, target->user);
	return 0;
}
