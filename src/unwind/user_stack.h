/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a task's user stack: its call chain, and a copy of its bytes. */
#ifndef PMUTAP_UNWIND_USER_STACK_H
#define PMUTAP_UNWIND_USER_STACK_H

#include "bounds.h"
#include "unwind/python_walk.h"

/*
 * These read the current task's stack as far as it is in memory, and are safe in an
 * NMI.  The second returns the number of bytes that it could read.
 */
void pmutap_user_walk(struct pmutap_walk *walk, struct pt_regs *regs);
size_t pmutap_user_copy(void *to, u64 from, size_t size);

/*
 * The same walk by @walker's tables, for the CPU's owner.  If it stopped for want of one,
 * pmutap_user_copy_rest() writes what a partial sample has after its fields, and returns the
 * end of that.  It needs PMUTAP_MAX_REST bytes.
 */
void pmutap_user_walk_by(struct pmutap_walk *walk, struct pt_regs *regs,
			 const struct pmutap_walker *walker);
void *pmutap_user_copy_rest(void *to);
/* The current task's Python frames, likewise, for a @walker that reads them. */
void pmutap_user_python(struct pmutap_python_result *result, struct pt_regs *regs,
			const struct pmutap_walker *walker);

#define PMUTAP_MAX_REST	(PMUTAP_MAX_STACK_COPY + sizeof(struct pmutap_stack_copy))

/* A task's user registers and stack, read ahead of a sample.  Valid until the task runs on. */
struct pmutap_snapshot {
	struct pt_regs regs;
	enum pmutap_cut cut;
	u32 nr_frames;
	u32 stack_bytes;
	bool lacks_python;	/* some of its frames, or their descriptions */
	struct pmutap_python_stack python;
	u64 data[];		/* the frames; Python's; then the stack, or a partial sample's rest */
};

static inline void *pmutap_snapshot_python(const struct pmutap_snapshot *snap)
{
	return (void *)(snap->data + snap->nr_frames);
}

static inline void *pmutap_snapshot_stack(const struct pmutap_snapshot *snap)
{
	return pmutap_snapshot_python(snap) + snap->python.nr_frames * sizeof(struct pmutap_python_frame);
}

static inline size_t pmutap_snapshot_size(const struct pmutap_snapshot *snap)
{
	return pmutap_snapshot_stack(snap) + snap->stack_bytes - (void *)snap;
}

/*
 * Sleeps.  With @may_fault it faults absent pages in, and then @task must be current.
 * Returns NULL if memory is short; free the result with kvfree().
 */
struct pmutap_snapshot *pmutap_snapshot_take(struct task_struct *task, struct pt_regs *regs,
					     const struct pmutap_walker *walker,
					     unsigned int max_frames, size_t stack_bytes,
					     bool may_fault);

#endif /* PMUTAP_UNWIND_USER_STACK_H */
