/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_BPF_COUNTS_H
#define PMUTAP_BPF_COUNTS_H

#include <stdint.h>

/* What became of the samples that were to be aggregated. */
struct stack_counts {
	uint64_t samples;	/* that were counted */
	uint64_t stacks;	/* distinct stacks among those */
	uint64_t no_room;	/* samples dropped because the map was full */
	uint64_t collided;	/* samples dropped because another stack had the same hash */
};

#endif
