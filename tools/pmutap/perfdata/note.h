/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A "note" is one of the module's samples that has no period: that of a waker, or of the end of a
 * wait.  perf would count it among the others, so in a file it lies inside a PERFDATA_UPDATE_NOTE.
 */
#ifndef PMUTAP_PERFDATA_NOTE_H
#define PMUTAP_PERFDATA_NOTE_H

#include <sys/uio.h>

#include "perfdata/format.h"
#include "util/bytes.h"

/* Append the records of @span to @out, with the notes wrapped.  @id is that of any event. */
void notes_wrap(struct bytes *out, const struct iovec span[2], __u64 id);
/* The sample inside @record; or NULL if that is no note, or is malformed. */
const struct perf_event_header *note_in(const struct perf_event_header *record);

#endif
