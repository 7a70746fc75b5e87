/* SPDX-License-Identifier: GPL-2.0-only */
/* Read a whole perf.data, in its form for files or for pipes. */
#ifndef PMUTAP_PERFDATA_READER_H
#define PMUTAP_PERFDATA_READER_H

#include "profile/profile.h"

/*
 * Feed @file, which is at its start, to @profile.  Damage is reported under
 * @name, and whatever precedes it is kept.  Returns false, having said why, if
 * the file is of no use at all.
 */
bool profile_read(struct profile *profile, FILE *file, const char *name);

#endif
