/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for a sampler's rings, for signals, and for input. */
#ifndef PMUTAP_CAPTURE_POLLER_H
#define PMUTAP_CAPTURE_POLLER_H

#include "capture/sampler.h"

enum {
	WOKEN_BY_SAMPLES	= 1 << 0,
	WOKEN_BY_SIDEBAND	= 1 << 1,
	WOKEN_BY_SIGNAL		= 1 << 2,
	WOKEN_BY_INPUT		= 1 << 3,
	WOKEN_BY_EXIT		= 1 << 4,	/* all the processes given with -p have exited */
	WOKEN_BY_HANGUP		= 1 << 5,	/* the input has hung up */
};

struct poller {
	const struct sampler *sampler;
	const struct target *target;
	int input;			/* a descriptor, or -1 */
	uint64_t sideband_rests_until;
};

/* Sleep until @deadline at the latest, and return WOKEN_BY_* bits. */
unsigned int poller_wait(struct poller *poller, uint64_t deadline);

#endif
