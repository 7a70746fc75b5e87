/* SPDX-License-Identifier: GPL-2.0-only */
/* A process as it sees itself: its pid in its own namespace, its user, and its /tmp. */
#ifndef PMUTAP_JIT_IDENTITY_H
#define PMUTAP_JIT_IDENTITY_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct identity {
	pid_t pid, own_pid;
	uid_t user;
	gid_t group;
	time_t started;
	int tmp;		/* by O_PATH, or -1 if the process has gone or is closed to us */
};

void identity_open(struct identity *identity, pid_t pid);
void identity_close(struct identity *identity);

/*
 * Open the regular file in its /tmp that @format names with its own pid.  NULL unless that is its
 * user's or root's, and has been written since it started.
 */
FILE *identity_open_own(const struct identity *identity, const char *format);

/* Whether an argument or an environment variable of @pid has a match for the shell's @pattern in it. */
bool process_mentions(pid_t pid, const char *pattern);

#endif
