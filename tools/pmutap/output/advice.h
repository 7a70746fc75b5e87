/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_OUTPUT_ADVICE_H
#define PMUTAP_OUTPUT_ADVICE_H

#include "profile/profile.h"

/*
 * Warn of lost samples, cut stacks, missing names and blind sources, each with its cause and
 * its cure: for @only, or for all the wanted events if that is NULL.
 */
void advise(struct profile *profile, const struct event *only);

#endif
