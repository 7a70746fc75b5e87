/* SPDX-License-Identifier: GPL-2.0-only */
/* The server's own losses and cost, in Prometheus's text format. */
#ifndef PMUTAP_SERVE_METRICS_H
#define PMUTAP_SERVE_METRICS_H

#include <stdio.h>

#include "serve/pool.h"

struct request_counts {
	uint64_t by_status[600];	/* HTTP's */
	uint64_t dropped;		/* connections that were too slow, or had to make room */
};

void metrics_print(FILE *out, const struct pool *pool, const struct request_counts *requests);

#endif
