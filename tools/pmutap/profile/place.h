/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in its program a thread waits, as against where the kernel has put it to sleep. */
#ifndef PMUTAP_PROFILE_PLACE_H
#define PMUTAP_PROFILE_PLACE_H

#include "profile/stack.h"

/*
 * The index of the innermost frame outside the kernel and the system's libraries.  Failing that,
 * of the innermost in user space; or of the innermost outside the scheduler.
 */
size_t place_in_program(const struct frame_list *stack);

/* The frame that is charged with a sample's Self. */
static inline size_t self_frame(const struct frame_list *stack, bool waiting)
{
	return waiting ? place_in_program(stack) : 0;
}

#endif
