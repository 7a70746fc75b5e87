/* SPDX-License-Identifier: GPL-2.0-only */
/* --blame: charging each wait to what its waker was doing during it. */
#ifndef PMUTAP_PROFILE_BLAME_H
#define PMUTAP_PROFILE_BLAME_H

#include "profile/history.h"

#define BLAME_NO_HOLDER	"[unexplained: what held the CPU was not recorded]"
#define BLAME_OUTSIDER	"[unexplained: that thread was not recorded]"

/*
 * Replaces each moment of a wait by several that weigh the same together.  Their stacks go on
 * inward from the sleeper's: a label such as "[woken by NAME]", that thread's stack, and so on.
 */
void blame(struct history *history, struct sample_stream *stream);

#endif
