/* SPDX-License-Identifier: LGPL-2.1-only */
/* A session's state, for the files that make it up. */
#ifndef LIBPMUTAP_SESSION_H
#define LIBPMUTAP_SESSION_H

#include <stdbool.h>

#include "pmutap.h"

struct pmutap_session {
	int device;
	__u64 option_flags;	/* added to every event's */
	unsigned long open_flags;
	/* The tasks were listed from /proc, so one that has gone is no error. */
	bool tasks_may_exit;
	pid_t *tasks;		/* -1 for any */
	size_t nr_tasks;
	int *cpus;		/* -1 for any */
	size_t nr_cpus;

	/* By event, then CPU, then task; negative for a task that had gone. */
	int *fds;
	size_t nr_events;

	struct pmutap_ring **rings;
	size_t nr_rings;
	int epoll;
	size_t nr_watched;	/* descriptors in epoll, which have not hung up */

	char reason[PMUTAP_REASON_MAX];
};

static inline size_t fds_per_event(const struct pmutap_session *session)
{
	return session->nr_cpus * session->nr_tasks;
}

static inline int *event_fds(const struct pmutap_session *session, size_t event)
{
	return session->fds + event * fds_per_event(session);
}

#endif
