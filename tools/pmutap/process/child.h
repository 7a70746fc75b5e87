/* SPDX-License-Identifier: GPL-2.0-only */
/* The user's command.  It is forked early, and waits to exec until its events are ready. */
#ifndef PMUTAP_PROCESS_CHILD_H
#define PMUTAP_PROCESS_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/macros.h"

/* The exit statuses that a shell gives for a command that it cannot start. */
#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127

struct child {
	pid_t pid;		/* zero if there is no command */
	int gate;		/* a pipe: a byte lets it exec, and closing it makes it exit */
	bool exited;
	bool dismissed;		/* we ended it, because its time was up */
	int status;		/* as from wait(2) */
};

/* Raise our soft limits on files and locked memory; a command still gets the old ones. */
void raise_own_limits(void);

/*
 * Hold our signals and fork a child that waits for child_start().  If @argv
 * cannot be run, the status is the one that a shell would give.  With @mute the
 * command's standard output goes to standard error.
 */
__must_check int child_prepare(struct child *child, char **argv, bool mute);
/* Let the command exec.  This and the following do nothing if there is no command. */
void child_start(struct child *child);
/* After SIGCHLD: whether it has exited. */
bool child_poll(struct child *child);
/* Send it SIGTERM, either because we were @interrupted or because its time is up. */
void child_stop(struct child *child, bool interrupted);
/* Wait for it, and return the exit status that a shell would give. */
int child_wait(struct child *child);

#endif
