/* SPDX-License-Identifier: GPL-2.0-only */
/* A tracepoint's fields as text, by the formats that its recording has kept. */
#ifndef PMUTAP_SCRIPT_TRACE_TEXT_H
#define PMUTAP_SCRIPT_TRACE_TEXT_H

#include "profile/stream.h"

struct trace_text;

/* For the recording that @stream is reading. */
struct trace_text *trace_text_new(struct sample_stream *stream);
/* Accepts NULL. */
void trace_text_free(struct trace_text *text);
/* Not yet safe to print, and valid until the next call.  NULL if the recording lacks the format. */
const char *trace_text_of(struct trace_text *text, const struct resolved_sample *sample);

#endif
