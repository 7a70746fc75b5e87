/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that say what to observe, which the live commands share.  A bad one ends the program. */
#ifndef PMUTAP_COMMANDS_TARGET_OPTIONS_H
#define PMUTAP_COMMANDS_TARGET_OPTIONS_H

#include <getopt.h>

#include "process/target.h"

#define TARGET_SHORT_OPTIONS	"aC:p:t:u:G:i"
#define TARGET_HELP							\
	"  -a, --all-cpus          the whole machine\n"			\
	"  -C, --cpu LIST          these CPUs, such as 0,2-5\n"		\
	"  -p, --pid PID,...       these processes, with all their threads\n"	\
	"  -t, --tid TID,...       only these threads\n"			\
	"  -u, --uid USER          the processes that this user has\n"	\
	"  -G, --cgroup NAME       whatever runs in this cgroup, as in system.slice\n"	\
	"  -i, --no-inherit        not the threads and processes that those start\n"

extern const struct option target_options[];

/* Returns false if @option is not one of the above. */
bool target_option(struct target *target, int option, const char *arg);
/*
 * Call this after the last option, with the @command that follows them, which may be empty.
 * It refuses options that contradict each other.
 */
void target_finish(struct target *target, char **command);

#endif
