/* SPDX-License-Identifier: GPL-2.0-only */
/* Putting a sample's Python frames in their places among its native ones. */
#ifndef PMUTAP_PROFILE_SPLICE_H
#define PMUTAP_PROFILE_SPLICE_H

#include "profile/stack.h"

struct splicer {
	/* private: */
	struct stack_table *stacks;
	struct dict lines;	/* of the present recording, by their numbers */
	uint32_t *native;
};

void splicer_init(struct splicer *splicer, struct stack_table *stacks);
void splicer_free(struct splicer *splicer);
/* Another recording follows. */
void splicer_restart(struct splicer *splicer);

/* Takes a PERFDATA_UPDATE_PYTHON, and returns false if it is malformed. */
bool splicer_take_line(struct splicer *splicer, const struct perf_event_header *record);
/*
 * @stack has the @depth native locations of @sample.  Makes it what @view asks for, and returns the
 * new depth.
 */
size_t splice_python(struct splicer *splicer, const struct sample *sample, enum python_view view,
		     uint32_t stack[MAX_STACK_DEPTH], size_t depth);

#endif
