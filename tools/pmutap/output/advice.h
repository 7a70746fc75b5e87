/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings that tell the user why a profile may mislead, and what to do about it. */
#ifndef PMUTAP_OUTPUT_ADVICE_H
#define PMUTAP_OUTPUT_ADVICE_H

#include "profile/profile.h"

/*
 * Warn of lost samples, cut stacks, missing names, and events that cannot sample while
 * interrupts are off.  Each warning gives the cause and the cure.  This covers the event
 * @only, or all the selected events if that is NULL.
 */
void advise(struct profile *profile, const struct event *only);

#endif
