/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's times as text, each in a form that --time takes. */
#ifndef PMUTAP_OUTPUT_TIMES_H
#define PMUTAP_OUTPUT_TIMES_H

#include "profile/stream.h"

/* @base is TIME_RELATIVE, TIME_ABSOLUTE or TIME_DATE.  The result is interned. */
const char *format_time(const struct sample_stream *stream, enum time_base base, uint64_t time);

#endif
