/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a sample to its stack.  Each distinct address in a DSO is a "location" and has a
 * number, so a stack is a short list of numbers, innermost first.
 */
#ifndef PMUTAP_PROFILE_STACK_H
#define PMUTAP_PROFILE_STACK_H

#include "perfdata/sample.h"
#include "symbols/frame.h"
#include "symbols/machine.h"

/* Enough for any chain that fits a record, with the frames added here. */
#define MAX_STACK_DEPTH		8200

/* An address in a DSO.  Its @frames are looked up only when somebody asks for them. */
struct location {
	struct dso *dso;
	uint64_t address;
	const struct jit_code *code;	/* the generated function that was there at the time, or NULL */
	struct mapping mapping;		/* in which it was first met; zeroes if none */
	bool is_call;			/* @address is the byte before a return address */
	uint8_t python_role;		/* see python/role.h */
	struct frame *frames;
	size_t nr_frames;
};

/* Why a stack stops short of its outermost function. */
enum stack_cut {
	CUT_DEPTH,
	CUT_FAULT,
	CUT_COPY,
	CUT_UNWIND,
	CUT_OTHER_STACK,
	CUT_MACHINE,
	CUT_DEFERRED,
	CUT_TABLE,
	CUT_REACH,
	NR_CUTS,
};

/* Innermost first.  Start with zeroes, and free @frames at the end. */
struct frame_list {
	const struct frame **frames;
	size_t count, capacity;
};

struct stack_table {
	struct machine *machine;
	struct dict locations;
	struct dso *cuts[NR_CUTS];	/* for each cause, the pseudo-frame that ends a cut stack */
	struct dso *unnamed_python;	/* for a Python frame whose name was lost */
	struct dso *outside_python;	/* for a whole stack, where only Python's frames are shown */

	/* private: */
	struct resolved_address *recent;
	size_t nr_resolved;	/* the number of locations that have their frames */
	size_t nr_named;	/* and of those whose names have been told apart */
};

void stack_table_init(struct stack_table *table, struct machine *machine);
void stack_table_clear(struct stack_table *table);
void stack_table_free(struct stack_table *table);

/* Fill in the stack of @sample, and give its depth, which is at least one. */
size_t stack_of_sample(struct stack_table *table, const struct address_space *space,
		       const struct sample *sample, uint32_t stack[MAX_STACK_DEPTH]);
/*
 * Append deferred user @frames to the @depth locations in @stack, and return the new depth.
 * If @frames is NULL because they never came, mark the stack as cut.
 */
size_t stack_add_deferred(struct stack_table *table, const struct address_space *space,
			  const uint64_t *frames, size_t count, uint32_t stack[MAX_STACK_DEPTH],
			  size_t depth);

uint32_t stack_number(struct stack_table *table, struct dso *dso, uint64_t address);
/* The location of a frame that is no code, and is shown as @text. */
uint32_t stack_label(struct stack_table *table, const char *text);

/* Give every location its frames. */
void stack_table_resolve(struct stack_table *table);
/*
 * The same, and then tell apart different functions of one name (symbols/namesakes.h).  All
 * @count tables get the same names, so that they can be compared.
 */
void stack_tables_name(struct stack_table *const *tables, size_t count);
/* The same for one table, unless it has gained no location since. */
void stack_table_name(struct stack_table *table);
/* The location with that number, with its frames. */
const struct location *stack_location(struct stack_table *table, uint32_t number);

/*
 * Set @list to the frames of the @depth locations in @stack; an inlined function
 * adds a frame.  This is cheap enough for every sample.  Different functions of
 * one name are told apart only by stack_tables_name(), which needs them all.
 */
void stack_frames(struct stack_table *table, const uint32_t *stack, size_t depth,
		  struct frame_list *list);

#endif
