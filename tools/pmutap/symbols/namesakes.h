/* SPDX-License-Identifier: GPL-2.0-only */
/* Different functions that would be shown under one name. */
#ifndef PMUTAP_SYMBOLS_NAMESAKES_H
#define PMUTAP_SYMBOLS_NAMESAKES_H

#include "symbols/frame.h"

/*
 * Set each frame's function to its name, and to more where that is another's among @frames
 * too: put(int) for an overload, and init (a.c) for a function that is local to its file.
 */
void tell_namesakes_apart(struct frame *const *frames, size_t count);

#endif
