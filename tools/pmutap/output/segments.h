/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * pprof has one address space for a whole profile.  This gives the code of all the
 * processes a place in it.
 */
#ifndef PMUTAP_OUTPUT_SEGMENTS_H
#define PMUTAP_OUTPUT_SEGMENTS_H

#include "profile/stack.h"

/* Part of a DSO, as it was mapped. */
struct segment {
	const struct dso *dso;
	uint64_t start, end;
	uint64_t offset;		/* of @start in the DSO's file */
};

struct segments {
	struct segment *all;
	size_t count;

	/* private: */
	size_t capacity;
	struct dict by_dso;
};

/*
 * @program, which may be NULL, is placed at the address where it is linked.  Every other
 * DSO is placed where a sample first found it.
 */
void segments_build(struct segments *segments, struct stack_table *stacks, struct dso *program);
void segments_free(struct segments *segments);
/* The segment of @location and its address there; NULL for what is not code. */
const struct segment *segments_find(const struct segments *segments,
				    const struct location *location, uint64_t *address);

#endif
