/* SPDX-License-Identifier: GPL-2.0-only */
/* What to observe: a command, some processes, or whatever runs on some CPUs. */
#ifndef PMUTAP_PROCESS_TARGET_H
#define PMUTAP_PROCESS_TARGET_H

#include "process/child.h"
#include "util/cpus.h"

struct target {
	bool whole_cpus;	/* rather than tasks */
	struct cpu_list cpus;	/* empty unless the user chose */
	pid_t *pids;
	size_t nr_pids, pids_capacity;
	char **command;		/* may be NULL; beside the above it only sets the time */
	struct child child;
};

/* Whether the events are on the command itself, and so start when it execs. */
static inline bool target_is_command(const struct target *target)
{
	return !target->whole_cpus && !target->nr_pids;
}

#endif
