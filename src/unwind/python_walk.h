/* SPDX-License-Identifier: GPL-2.0-only */
/* The walker of <pmutap/python.h>, on a 64-bit task's own memory and a session's interpreters. */
#ifndef PMUTAP_UNWIND_PYTHON_WALK_H
#define PMUTAP_UNWIND_PYTHON_WALK_H

#include "unwind/pythons.h"
#include "unwind/subject.h"

/* Room for @room @frames, and what a walk has found.  There are no frames unless it is Python. */
struct pmutap_python_result {
	struct pmutap_python_frame *frames;
	u32 room;
	bool faulted;
	struct pmutap_python_stack stack;
};

static __always_inline bool pmutap_reads_python(const struct pmutap_walker *walker)
{
	return walker->python && pmutap_pythons_of(walker->tables);
}

/*
 * For a @walker that reads Python.  The first is for the current task and its CPU's owner, and is
 * safe in an NMI; @read must not fault.  The second may sleep, and returns false if another try
 * might find more.
 */
void pmutap_walk_python(struct pmutap_python_result *result, const struct pmutap_walker *walker,
			struct pt_regs *regs, pmutap_read_fn read);
bool pmutap_walk_python_slowly(struct pmutap_python_result *result, const struct pmutap_walker *walker,
			       struct pt_regs *regs, const struct pmutap_subject *of);

#endif /* PMUTAP_UNWIND_PYTHON_WALK_H */
