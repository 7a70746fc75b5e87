/* SPDX-License-Identifier: GPL-2.0-only */
/* What the server and its workers tell each other, over a socket of packets. */
#ifndef PMUTAP_SERVE_PROTOCOL_H
#define PMUTAP_SERVE_PROTOCOL_H

#include <linux/pmutap.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/macros.h"

/* A worker reports at least this often. */
#define REPORT_INTERVAL	(5 * NSEC_PER_SEC)

struct order_to_worker {
	uint64_t job;
	uint64_t duration;	/* of the profile that is wanted, from now; zero if it no longer is */
};

/* Since the worker started. */
struct worker_totals {
	uint64_t outcomes[PMUTAP_MAX_OUTCOMES];
	uint64_t lost_sideband;
	uint64_t cpu_time;	/* of all its processes */
};

/* The first says that it is sampling. */
struct worker_report {
	uint64_t job;		/* that is done, or zero.  A descriptor of its profile comes along. */
	struct worker_totals totals;
	uint64_t resident;	/* bytes, of all its processes */
	bool worn;		/* it should be replaced */
};

/* Send @size bytes, and @fd unless that is negative.  Neither call waits. */
bool packet_send(int socket, const void *data, size_t size, int fd);
/* Returns 1, 0 if none has come, or -1 if the other side has gone.  *@fd gets a descriptor or -1. */
int packet_receive(int socket, void *data, size_t size, int *fd);

#endif
