/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says of itself, in the words of `perf report --header`. */
#ifndef PMUTAP_OUTPUT_HEADER_H
#define PMUTAP_OUTPUT_HEADER_H

#include <stdio.h>

#include "profile/stream.h"

/* @stream has read the one recording @name. */
void list_header(FILE *out, const char *name, const struct sample_stream *stream);

#endif
