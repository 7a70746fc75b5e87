/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module gives a Python frame as a code object and an instruction, and describes each code
 * object apart.  This turns those into what a file holds: see struct perfdata_python.
 */
#ifndef PMUTAP_PYTHON_TRANSLATOR_H
#define PMUTAP_PYTHON_TRANSLATOR_H

#include "perfdata/format.h"
#include "util/bytes.h"
#include "util/dict.h"

struct translator {
	/* private: */
	int device;
	__u64 event_id;
	void *queue;
	struct dict codes, old_codes;	/* descriptions, by their ids */
	size_t code_bytes;		/* of the former */
	struct dict places, lines;	/* numbers of lines: by code and position, and by their text */
	uint32_t last_number;
};

/* @event_id is that of any event of the recording. */
void translator_init(struct translator *translator, int device, __u64 event_id);
void translator_free(struct translator *translator);

/* Take the descriptions that the module has ready. */
void translator_poll(struct translator *translator);
/* The same for @size bytes of them. */
void translator_learn(struct translator *translator, const void *descriptions, size_t size);

static inline bool translator_wants(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE && record->misc & PMUTAP_RECORD_MISC_PYTHON;
}

/* Append such a @record to @out as a file has it, after the lines that are new to the file. */
void translate(struct translator *translator, const struct perf_event_header *record, struct bytes *out);
/* A new file begins, which has no lines yet. */
void translator_restart(struct translator *translator);

#endif
