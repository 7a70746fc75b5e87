/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a whole perf.data, in its form for files or its form for pipes. */
#ifndef PMUTAP_PERFDATA_READER_H
#define PMUTAP_PERFDATA_READER_H

#include <stdio.h>

#include "perfdata/metadata.h"

/*
 * Read @file, which is at its start, into @sink.  If the file is damaged, the
 * user gets a warning that calls it @name, and @sink keeps whatever came before
 * the damage.  This fails only if the file is of no use at all.
 */
__must_check int perfdata_read(const struct perfdata_sink *sink, FILE *file, const char *name);
/* The same for a directory that `perf record` has made, for --threads or --kcore. */
__must_check int perfdata_read_directory(const struct perfdata_sink *sink, const char *path);

#endif
