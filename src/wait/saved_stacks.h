/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stacks of a thread that stays off the CPU.  They cannot change until it runs
 * again, so the wall clock reads them once in each wait and saves them for later
 * samples.
 */
#ifndef PMUTAP_WAIT_SAVED_STACKS_H
#define PMUTAP_WAIT_SAVED_STACKS_H

#include "encode/sample.h"
#include "unwind/user_stack.h"
#include "wait/wait.h"

/* How much of a user stack an event asks for: call chain entries, and bytes to copy. */
struct pmutap_depth {
	unsigned int frames;
	unsigned int bytes;
};

/*
 * One allocation: the kernel frames, the snapshot of the user stack, and the echo's record.
 * A session's tables serve no other, so a thread has a list of these, with one for each way of
 * walking.
 */
struct pmutap_saved_stacks {
	struct pmutap_saved_stacks *next;
	u64 walker;			/* pmutap_walker::id */
	u64 since;			/* the start of the wait that they belong to */
	struct pmutap_depth depth;	/* enough for every event that has scanned it */
	size_t charged;			/* bytes, against PMUTAP_MAX_SAVED_STACK_BYTES */
	struct pmutap_echo echo;	/* the last sample that a scan built of these */
	struct pmutap_wait_stacks stacks;
	u64 frames[];
};

/* How much of @depth an event without privilege may have at present. */
struct pmutap_depth pmutap_saved_stacks_limit(struct pmutap_depth depth);

/*
 * Saves @nr_kernel frames of @kernel, and @depth of @task's user stack.  @regs are the
 * task's user registers, or NULL if it has no user side.  May sleep.  Returns NULL if
 * memory is short.
 */
struct pmutap_saved_stacks *pmutap_saved_stacks_create(struct task_struct *task,
						       struct pt_regs *regs,
						       const u64 *kernel, unsigned int nr_kernel,
						       const struct pmutap_walker *walker,
						       struct pmutap_depth depth, bool restricted);

/* The entry of @list for @walker and the wait that began at @since, or NULL. */
static inline struct pmutap_saved_stacks *
pmutap_saved_stacks_find(struct pmutap_saved_stacks *list, const struct pmutap_walker *walker, u64 since)
{
	while (list && (list->walker != walker->id || list->since != since))
		list = list->next;
	return list;
}

/* Puts @saved in *@list, and returns a list of the entries that this makes useless. */
struct pmutap_saved_stacks *pmutap_saved_stacks_keep(struct pmutap_saved_stacks **list,
						     struct pmutap_saved_stacks *saved);
/* Frees a whole list, which may be empty.  Call it from a task or an RCU callback. */
void pmutap_saved_stacks_free(struct pmutap_saved_stacks *saved);

#endif /* PMUTAP_WAIT_SAVED_STACKS_H */
