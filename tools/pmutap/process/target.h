/* SPDX-License-Identifier: GPL-2.0-only */
/* What to observe: a command, some processes, or whatever runs on some CPUs. */
#ifndef PMUTAP_PROCESS_TARGET_H
#define PMUTAP_PROCESS_TARGET_H

#include "process/child.h"
#include "util/cpus.h"

struct target {
	bool whole_cpus;	/* observe all that runs on the CPUs, not chosen tasks */
	struct cpu_list cpus;	/* from -C; otherwise empty */
	pid_t *pids;
	size_t nr_pids, pids_capacity;
	pid_t *tids;		/* if there are any, only these threads of @pids */
	size_t nr_tids, tids_capacity;
	const char *user;	/* or NULL; target_find_user() makes @pids those of @uid */
	uid_t uid;
	const char *cgroup;	/* or NULL; it narrows @whole_cpus */
	bool no_inherit;	/* leave out the tasks that those start */
	/*
	 * Or NULL; with @whole_cpus or @pids it is not observed itself, and only sets how
	 * long the run lasts.
	 */
	char **command;
	struct child child;
};

/* Whether the events are on the command itself, and so start when it execs. */
static inline bool target_is_command(const struct target *target)
{
	return !target->whole_cpus && !target->nr_pids && !target->user;
}

static inline bool target_inherits(const struct target *target)
{
	return !target->whole_cpus && !target->no_inherit;
}

void target_add_process(struct target *target, pid_t pid);
/* Call this once the command has been forked, since it may be one of the user's processes. */
__must_check int target_find_user(struct target *target);

#endif
