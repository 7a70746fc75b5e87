/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a recording that is a directory: data.0, data.1 and so on, each with the records of one ring. */
#ifndef PMUTAP_PERFDATA_PARTS_H
#define PMUTAP_PERFDATA_PARTS_H

#include "perfdata/metadata.h"

/* Give @sink the records of all the parts, as if they were one file's.  Damage gets a warning. */
void parts_read(const struct perfdata_sink *sink, const char *directory);

#endif
