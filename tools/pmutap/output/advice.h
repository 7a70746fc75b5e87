/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_OUTPUT_ADVICE_H
#define PMUTAP_OUTPUT_ADVICE_H

#include "profile/profile.h"

/* Warn of lost samples, cut stacks and missing names, each with its cause and its cure. */
void advise(struct profile *profile);

#endif
