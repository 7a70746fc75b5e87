/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf-PID.map files in which runtimes name the code that they generate. */
#ifndef PMUTAP_SYMBOLS_JIT_MAP_H
#define PMUTAP_SYMBOLS_JIT_MAP_H

#include <stdio.h>

#include "symbols/jit_code.h"
#include "symbols/range_map.h"

#define JIT_MAP_BAD_LINE	"is not \"START SIZE NAME\" with hexadecimal numbers; such lines were skipped"

/* How far a map has been read.  Start with zeroes. */
struct jit_map_place {
	long bytes_read;		/* up to the end of the last whole line */
	size_t nr_lines;
	size_t first_bad_line;		/* counted from one; zero if there is none */
};

/*
 * Give @fn the lines that were added to @file since the last call.  The runtime may be in the middle
 * of the last, so that is given only @unfinished, and is read again the next time.
 */
void jit_map_scan(struct jit_map_place *place, FILE *file, bool unfinished, jit_code_fn *fn, void *context);

struct jit_map {
	struct range_map code;
	struct jit_map_place place;
};

/*
 * Read the lines that were added to @file since the last call.  Where two cover the same
 * address, the later one counts.
 */
void jit_map_read(struct jit_map *map, FILE *file);
const char *jit_map_find(const struct jit_map *map, uint64_t address);
void jit_map_free(struct jit_map *map);

#endif
