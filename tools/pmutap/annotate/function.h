/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of a profile, each with the weight at its single addresses. */
#ifndef PMUTAP_ANNOTATE_FUNCTION_H
#define PMUTAP_ANNOTATE_FUNCTION_H

#include "profile/profile.h"

struct weights {
	uint64_t self, total;	/* as in a table's row */
	uint64_t samples;	/* those of @self */
};

struct hit {
	const struct frame *frame;
	struct weights weights;

	/* private: */
	const struct entry *last_entry;
};

struct function {
	struct hit whole;	/* its frame is that of any address in it */
	struct dict hits;	/* by their addresses in the DSO */
};

struct function_list {
	struct function **all;	/* by Self, and then by Total */
	size_t count;

	/* private: */
	struct dict functions;
};

/* Those named @name, or all with NULL.  @profile must not have frames of inlined functions. */
void functions_gather(struct function_list *list, struct profile *profile, const struct event *event,
		      const char *name);
void functions_free(struct function_list *list);

static inline void weights_add(struct weights *sum, const struct weights *part)
{
	sum->self += part->self;
	sum->total += part->total;
	sum->samples += part->samples;
}

#endif
