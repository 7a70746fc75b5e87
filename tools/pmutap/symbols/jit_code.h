/* SPDX-License-Identifier: GPL-2.0-only */
/* One function that a runtime has generated, and the record that keeps it in a recording. */
#ifndef PMUTAP_SYMBOLS_JIT_CODE_H
#define PMUTAP_SYMBOLS_JIT_CODE_H

#include <stdint.h>

#include "perfdata/format.h"
#include "util/bytes.h"

/* From @offset in the function on, up to the next. */
struct jit_line {
	uint32_t offset, line;
	const char *file;
};

struct jit_code {
	uint64_t time;		/* from which it is there */
	uint64_t start, size;
	const char *name;
	const struct jit_line *lines;
	size_t nr_lines;
};

/* @code lasts only until this returns. */
typedef void jit_code_fn(const struct jit_code *code, void *context);

/* Append a PERFDATA_UPDATE_CODE, with as many of the lines as fit. */
void jit_code_write(const struct jit_code *code, __u32 pid, __u64 event_id, struct bytes *out);
/* Gives @fn the code in such a @record, whose pid is then known to be there.  False if it is malformed. */
bool jit_code_read(const struct perf_event_header *record, jit_code_fn *fn, void *context);

#endif
