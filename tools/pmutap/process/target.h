/* SPDX-License-Identifier: GPL-2.0-only */
/* What to observe: a command, some processes, or whatever runs on some CPUs. */
#ifndef PMUTAP_PROCESS_TARGET_H
#define PMUTAP_PROCESS_TARGET_H

#include <getopt.h>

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

#define TARGET_SHORT_OPTIONS	"aC:p:"
#define TARGET_HELP							\
	"  -a, --all-cpus          the whole machine\n"			\
	"  -C, --cpu LIST          these CPUs, such as 0,2-5\n"		\
	"  -p, --pid PID,...       these processes, with all their threads\n"

extern const struct option target_options[];

/* Returns false if @option is not one of the above. */
bool target_option(struct target *target, int option, const char *arg);
/* After the options: take @command, which may be empty, and check the whole. */
void target_finish(struct target *target, char **command);

/* Whether the events are on the command itself, and so start when it execs. */
static inline bool target_is_command(const struct target *target)
{
	return !target->whole_cpus && !target->nr_pids;
}

#endif
