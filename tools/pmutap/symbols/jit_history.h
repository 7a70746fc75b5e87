/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code that one process has generated, as a recording tells it.  An address can hold different
 * functions at different times.  A runtime may log a function long after it has run, so the samples
 * cannot always be matched with their code in one reading of the file.
 */
#ifndef PMUTAP_SYMBOLS_JIT_HISTORY_H
#define PMUTAP_SYMBOLS_JIT_HISTORY_H

#include "symbols/jit_code.h"
#include "symbols/range_map.h"

/* Start with zeroes. */
struct jit_history {
	bool was_late;			/* some code came after samples of a later time */

	/* private: */
	struct jit_entry **entries;	/* those from @applied on are not in @present yet */
	size_t count, capacity, applied;
	bool unsorted;
	struct range_map present, last;
};

/* This keeps a copy of @code.  Samples up to the time @reached have been named without it. */
void jit_history_add(struct jit_history *history, const struct jit_code *code, uint64_t reached);
void jit_history_free(struct jit_history *history);

/* Go on to @time.  Returns whether that changes what is present. */
bool jit_history_advance(struct jit_history *history, uint64_t time);
/* The code that is at @address now, as far as is known; or NULL. */
const struct jit_code *jit_history_present(const struct jit_history *history, uint64_t address);
/* The last that is known to have been there at any time, or NULL. */
const struct jit_code *jit_history_last(const struct jit_history *history, uint64_t address);

/* Whether a sample may have got the wrong code, because the right one came too late in the file. */
bool jit_history_misled(struct jit_history *history);
/* Go back to before any time, for a second reading.  All the code stays known. */
void jit_history_rewind(struct jit_history *history);

/* The line of @address in @code, or NULL. */
const struct jit_line *jit_code_line(const struct jit_code *code, uint64_t address);

#endif
