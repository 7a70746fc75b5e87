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

/* The hits of one function that some stacks have in common.  Only a recursion gives more than one. */
struct visit {
	const struct hit * const *hits;
	size_t count;
	uint64_t weight;
};

struct function {
	struct hit whole;	/* its frame is that of any address in it */
	struct dict hits;	/* by their addresses in the DSO */
	/* The Total of several hits together is the weight of the visits that have any of them. */
	struct dict visits;

	/* private: */
	const struct hit **met;	/* in the stack of @whole.last_entry */
	size_t nr_met, capacity;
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

static inline void weights_add_self(struct weights *sum, const struct weights *part)
{
	sum->self += part->self;
	sum->samples += part->samples;
}

/* Add @visit to the Total in @sum, unless it is *@last again. */
static inline void weights_add_visit(struct weights *sum, const struct visit **last, const struct visit *visit)
{
	if (*last != visit)
		sum->total += visit->weight;
	*last = visit;
}

#endif
