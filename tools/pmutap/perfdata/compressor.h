/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning records into PERFDATA_RECORD_COMPRESSED, as `perf record -z` does. */
#ifndef PMUTAP_PERFDATA_COMPRESSOR_H
#define PMUTAP_PERFDATA_COMPRESSOR_H

#include <sys/uio.h>

#include "util/bytes.h"

struct compressor;

struct compressor *compressor_new(int level);
/* Accepts NULL. */
void compressor_free(struct compressor *compressor);
/* Records from which all of @span can be had back, given the earlier ones.  They last until the next call. */
const struct bytes *compressor_run(struct compressor *compressor, const struct iovec span[2]);

#endif
