/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling apart different functions that have the same name. */
#ifndef PMUTAP_SYMBOLS_NAMESAKES_H
#define PMUTAP_SYMBOLS_NAMESAKES_H

#include "symbols/frame.h"

/*
 * Set each frame's @function to its @name.  Where different functions among @frames have
 * the same name, add what tells them apart: "put(int)" for an overload, and "init (a.c)"
 * for a function that is local to its file.
 */
void tell_namesakes_apart(struct frame *const *frames, size_t count);

#endif
