/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_BPF_COUNTS_H
#define PMUTAP_BPF_COUNTS_H

#include <stdint.h>

/* What became of the samples that were to be aggregated. */
struct stack_counts {
	uint64_t samples;	/* counted */
	uint64_t stacks;	/* among those */
	uint64_t no_room;	/* missing, for the map was full */
	uint64_t collided;	/* missing, for another stack had the same hash */
};

#endif
