/* SPDX-License-Identifier: GPL-2.0-only */
/* The consumer of a stream that prints each sample, in the layout of `perf script`. */
#ifndef PMUTAP_SCRIPT_PRINTER_H
#define PMUTAP_SCRIPT_PRINTER_H

#include "script/fields.h"
#include "script/trace_text.h"

/* Set the public fields, and leave the rest zero. */
struct printer {
	FILE *out;
	struct field_choice choice;
	enum { TIMES_ABSOLUTE, TIMES_RELATIVE, TIMES_DELTA } times;
	bool nanoseconds, hides_chains;
	size_t max_stack;		/* zero for no limit */

	/* private: */
	struct sample_stream *stream;
	struct dict events;		/* what is printed of each */
	struct frame_list frames;
	struct trace_text *trace;
	uint64_t trace_recording;	/* which @trace is for */
	uint64_t first_time, last_time;
};

/* The functions of a struct sample_consumer whose context is a printer. */
void printer_attach(void *printer, struct sample_stream *stream);
void printer_sample(void *printer, const struct resolved_sample *sample);
void printer_switch(void *printer, const struct resolved_sample *where, const struct perf_event_header *record);

void printer_free(struct printer *printer);

#endif
