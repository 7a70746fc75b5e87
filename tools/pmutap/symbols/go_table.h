/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of functions that Go's runtime keeps for its own tracebacks, in the form that it has
 * had since Go 1.18.  Stripping leaves it.  Addresses are those at which the file is linked.
 */
#ifndef PMUTAP_SYMBOLS_GO_TABLE_H
#define PMUTAP_SYMBOLS_GO_TABLE_H

#include "perfdata/cursor.h"
#include "symbols/elf_file.h"

/* The offsets are from the start of this. */
struct go_header {
	uint32_t magic;
	uint8_t padding[2], quantum, word;
	uint64_t nr_functions, nr_files, text;
	uint64_t names, units, files, sequences, functions;
};

struct go_table {
	struct cursor all;
	struct go_header header;
};

/* In a function's flags. */
#define GO_TOP_OF_STACK	(1 << 0)
#define GO_WRITES_SP	(1 << 1)

struct go_function {
	uint64_t start, end;
	const char *name;			/* in the file */
	uint32_t frame_sizes, files, lines;	/* sequences; zero for none */
	uint32_t unit, first_line;
	uint8_t flags;
};

/* A number for each instruction of a function: it is @value from @start to @end. */
struct go_sequence {
	uint64_t start, end;
	int32_t value;

	/* private: */
	struct cursor in;
	uint64_t limit;
	unsigned int quantum;
};

/* False if @elf, which may be hostile, has no such table.  It then has no functions. */
bool go_table_open(struct go_table *table, Elf *elf);
/* False if there is no such function, or it is malformed. */
bool go_function_at(const struct go_table *table, uint64_t index, struct go_function *function);

/* Call go_sequence_next() for each value, the first too. */
struct go_sequence go_sequence_of(const struct go_table *table, const struct go_function *function,
				  uint32_t which);
bool go_sequence_next(struct go_sequence *sequence);

/* The source file at @address, or NULL; and its line, and the first line of its function. */
const char *go_source_at(const struct go_table *table, uint64_t address, unsigned int *line,
			 unsigned int *first_line);

#endif
