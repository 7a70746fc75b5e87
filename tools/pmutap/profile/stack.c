// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pmutap.h>
#include <stdlib.h>
#include <string.h>

#include "profile/stack.h"
#include "symbols/namesakes.h"
#include "symbols/signal_return.h"
#include "unwind/unwind.h"
#include "util/alloc.h"

#define RECENT_BITS	15
/* Intel's CPUs remember this many calls, and the older ones fewer. */
#define MAX_BRANCHES	32

/* What an address came to the last time, which spares nearly all the searching. */
struct resolved_address {
	uint64_t address;
	uint64_t version;	/* of the address space */
	uint32_t location;
	bool is_call;
	bool before_trampoline;	/* the next address is where signal handlers return to */
};

struct builder {
	struct stack_table *table;
	const struct address_space *user;
	const struct sample *sample;
	uint32_t *stack;
	size_t depth;
	bool is_cut;
	bool interrupted;	/* the next caller was, by a signal */
};

void stack_table_init(struct stack_table *table, struct machine *machine)
{
	static const char * const labels[NR_CUTS] = {
		[CUT_DEPTH] = "[cut: too deep]",
		[CUT_FAULT] = "[cut: unreadable]",
		[CUT_COPY] = "[cut: beyond the copy]",
		[CUT_UNWIND] = "[cut: cannot unwind]",
		[CUT_OTHER_STACK] = "[cut: on another stack]",
		[CUT_MACHINE] = "[cut: no unwinder]",
		[CUT_DEFERRED] = "[cut: user frames missing]",
		[CUT_TABLE] = "[cut: no table]",
		[CUT_REACH] = "[cut: out of reach]",
	};

	table->machine = machine;
	table->locations = DICT_OF(struct location);
	table->recent = xcalloc(1 << RECENT_BITS, sizeof(*table->recent));
	for (int cut = 0; cut < NR_CUTS; cut++)
		table->cuts[cut] = dso_get(&machine->dsos, DSO_LABEL, labels[cut], NULL);
	table->unnamed_python = dso_get(&machine->dsos, DSO_LABEL, "[Python function]", NULL);
	table->outside_python = dso_get(&machine->dsos, DSO_LABEL, "[outside Python]", NULL);
}

void stack_table_clear(struct stack_table *table)
{
	struct location *location;

	dict_for_each(&table->locations, location)
		free(location->frames);
	dict_clear(&table->locations);
	table->nr_resolved = 0;
	table->nr_named = 0;
	memset(table->recent, 0, sizeof(*table->recent) << RECENT_BITS);
}

void stack_table_free(struct stack_table *table)
{
	stack_table_clear(table);
	free(table->recent);
}

void stack_table_resolve(struct stack_table *table)
{
	for (size_t i = table->nr_resolved; i < table->locations.count; i++)
		dso_use(((struct location *)table->locations.values[i])->dso);
	while (table->nr_resolved < table->locations.count) {
		struct location *location = table->locations.values[table->nr_resolved++];

		location->nr_frames = frames_at(location->dso, location->address, location->code,
						&location->frames);
	}
}

void stack_tables_name(struct stack_table *const *tables, size_t count)
{
	size_t nr_frames = 0, capacity = 0;
	const struct location *location;
	struct frame **frames = NULL;

	for (size_t i = 0; i < count; i++) {
		stack_table_resolve(tables[i]);
		tables[i]->nr_named = tables[i]->nr_resolved;
		dict_for_each(&tables[i]->locations, location)
			for (size_t j = 0; j < location->nr_frames; j++)
				*ARRAY_PUSH(frames, nr_frames, capacity) = &location->frames[j];
	}
	tell_namesakes_apart(frames, nr_frames);
	free(frames);
}

void stack_table_name(struct stack_table *table)
{
	if (table->nr_named < table->locations.count)
		stack_tables_name(&table, 1);
}

const struct location *stack_location(struct stack_table *table, uint32_t number)
{
	stack_table_name(table);
	return table->locations.values[number];
}

void stack_frames(struct stack_table *table, const uint32_t *stack, size_t depth,
		  struct frame_list *list)
{
	if (table->nr_resolved < table->locations.count)
		stack_table_resolve(table);
	list->count = 0;
	for (size_t i = 0; i < depth; i++) {
		const struct location *location = table->locations.values[stack[i]];
		size_t needed = list->count + location->nr_frames;

		if (needed > list->capacity)
			list->frames = xgrow(list->frames, &list->capacity, needed,
					     sizeof(*list->frames));
		for (size_t j = 0; j < location->nr_frames; j++)
			list->frames[list->count++] = &location->frames[j];
	}
}

static struct location *get_location(struct stack_table *table, struct dso *dso, uint64_t address,
				     const struct jit_code *code, bool is_call)
{
	uint64_t key[] = { (uintptr_t)dso | is_call, address, (uintptr_t)code };
	struct location *location = dict_get(&table->locations, key, sizeof(key), NULL);

	location->dso = dso;
	location->address = address;
	location->code = code;
	location->is_call = is_call;
	return location;
}

uint32_t stack_number(struct stack_table *table, struct dso *dso, uint64_t address)
{
	return dict_index(get_location(table, dso, address, NULL, false));
}

uint32_t stack_label(struct stack_table *table, const char *text)
{
	bool named = table->nr_named == table->locations.count;
	uint32_t number = stack_number(table, dso_get(&table->machine->dsos, DSO_LABEL, text, NULL), 0);

	/* It is no function's namesake, so the others need not be told apart again. */
	if (named) {
		stack_table_resolve(table);
		table->nr_named = table->nr_resolved;
	}
	return number;
}

static void add_label(struct builder *b, struct dso *label)
{
	b->stack[b->depth++] = stack_number(b->table, label, 0);
}

static void add_cut(struct builder *b, enum stack_cut cut)
{
	add_label(b, b->table->cuts[cut]);
}

static bool is_before_trampoline(struct dso *dso, uint64_t offset)
{
	struct image *image = dso->kind == DSO_FILE ? dso_image(dso, &(uint64_t){ offset }) : NULL;

	return image && signal_return_at(image->elf, offset + 1);
}

static void locate(struct stack_table *table, const struct address_space *space, struct resolved_address *found)
{
	uint64_t address = found->address;
	const struct mapping *mapping = range_map_find(&space->mappings, address);
	struct dso *dso = machine_resolve(table->machine, space, &address);
	struct jit_history *history = dso->kind == DSO_JIT ? dso_set_history(dso->set, dso->pid, false) : NULL;
	struct location *location = get_location(table, dso, address,
						 history ? jit_history_present(history, address) : NULL,
						 found->is_call);

	/* In an archive, the offsets are the member's. */
	if (mapping && !location->mapping.end)
		location->mapping = (struct mapping){ mapping->start, mapping->end, address - found->address, dso };
	found->location = dict_index(location);
	found->before_trampoline = is_before_trampoline(dso, address);
}

static const struct resolved_address *resolve_address(struct stack_table *table,
						      const struct address_space *space, uint64_t address,
						      bool is_call)
{
	uint64_t hash = (address + (space->version << 20)) * 0x9e3779b97f4a7c15ULL;
	struct resolved_address *recent = &table->recent[hash >> (64 - RECENT_BITS)];

	if (recent->address != address || recent->version != space->version || recent->is_call != is_call) {
		*recent = (struct resolved_address){ address, space->version, .is_call = is_call };
		locate(table, space, recent);
	}
	return recent;
}

/* @space is NULL for what is neither the kernel nor a process. */
static void add_address(struct builder *b, const struct address_space *space, uint64_t address)
{
	if (space)
		b->stack[b->depth++] = resolve_address(b->table, space, address, false)->location;
	else
		add_label(b, dso_get(&b->table->machine->dsos, DSO_LABEL, "[guest or hypervisor]", NULL));
}

static void add_call(struct builder *b, const struct address_space *space, uint64_t return_address)
{
	b->stack[b->depth++] = resolve_address(b->table, space, return_address - 1, true)->location;
}

/*
 * A return address can lie past the end of the function that made the call, so the byte before it counts.
 * But no call leads to a signal handler, and the frame after its trampoline was interrupted.
 */
static void add_caller(struct builder *b, const struct address_space *space, uint64_t address)
{
	const struct resolved_address *call = resolve_address(b->table, space, address - !b->interrupted,
							      !b->interrupted);

	b->interrupted = call->before_trampoline && !b->interrupted;
	if (b->interrupted)
		call = resolve_address(b->table, space, address, false);
	b->stack[b->depth++] = call->location;
}

static const struct address_space *space_of(const struct builder *b, bool kernel, bool user)
{
	if (kernel)
		return &b->table->machine->kernel;
	return user ? b->user : NULL;
}

/* @chain starts at the user-mode pc, and has @length entries. */
static void add_frameless_caller(struct builder *b, const uint64_t *chain, size_t length)
{
	struct machine *machine = b->table->machine;
	uint64_t link = unwind_link_register(machine, b->user, b->sample);

	/* If the walk found the same address, then there was a frame record after all. */
	if (link && (length < 2 || chain[1] != link) &&
	    unwind_is_frameless(machine, b->user, chain[0], link))
		add_call(b, b->user, link);
}

/*
 * A coroutine inherits a frame pointer that leads nowhere, so a walk faults just past its
 * first function.  Gives the length of the chain up to there, or else the whole length.
 */
static size_t length_without_false_cut(const struct builder *b)
{
	const uint64_t *chain = b->sample->chain;
	size_t length = b->sample->chain_length;

	if (!length || chain[length - 1] != PMUTAP_FRAME_CUT_FAULT)
		return length;
	for (size_t i = 0; i < length; i++)
		if (unwind_starts_context(b->table->machine, b->user, chain[i]))
			return i;
	return length;
}

/* The cut that an @entry of a call chain marks, or -1. */
static int cut_marked_by(uint64_t entry)
{
	static const enum stack_cut cuts[] = {
		CUT_COPY, CUT_REACH, CUT_UNWIND, CUT_TABLE, CUT_FAULT, CUT_DEPTH,
	};

	return entry - PMUTAP_FRAME_CUT_COPY < ARRAY_SIZE(cuts) ?
	       (int)cuts[entry - PMUTAP_FRAME_CUT_COPY] : -1;
}

/* The sample's own address is on the stack already; @own is where that lies. */
static void add_chain(struct builder *b, const struct address_space *own, bool with_user)
{
	const uint64_t *chain = b->sample->chain;
	const struct address_space *space = own;
	size_t length = length_without_false_cut(b);
	bool innermost = true;

	for (size_t i = 0; i < length && b->depth < MAX_STACK_DEPTH - 4; i++) {
		uint64_t entry = chain[i];

		if (entry >= PERF_CONTEXT_MAX) {
			space = space_of(b, entry == PERF_CONTEXT_KERNEL, entry == PERF_CONTEXT_USER);
			innermost = true;
		} else if (!space || !entry || (space == b->user && !with_user)) {
			continue;
		} else if (cut_marked_by(entry) >= 0) {
			add_cut(b, cut_marked_by(entry));
			b->is_cut = true;
		} else if (!innermost) {
			add_caller(b, space, entry);
		} else {
			if (space != own)
				add_address(b, space, entry);
			if (space == b->user)
				add_frameless_caller(b, chain + i, length - i);
			innermost = false;
		}
	}
	if (b->sample->at_limit && !b->is_cut && with_user)
		add_cut(b, CUT_DEPTH);
}

static enum stack_cut cut_of(const struct builder *b, const struct unwinder *unwinder,
			     enum cfi_result result)
{
	if (result == CFI_OK)
		return CUT_DEPTH;
	if (unwinder->left_the_stack)
		return CUT_OTHER_STACK;
	if (result != CFI_OFF_STACK)
		return CUT_UNWIND;
	return b->sample->stack_size < b->sample->stack_room ? CUT_FAULT : CUT_COPY;
}

static void add_unwound(struct builder *b, struct unwinder *unwinder, bool from_kernel)
{
	const struct cfi_state *state = &unwinder->state;
	enum cfi_result result;

	if (from_kernel)
		add_address(b, b->user, state->pc);
	while ((result = unwind_step(unwinder)) == CFI_OK && b->depth < MAX_STACK_DEPTH - 1) {
		b->interrupted = state->interrupted;
		add_caller(b, b->user, state->pc);
	}
	if (result != CFI_OUTERMOST)
		add_cut(b, cut_of(b, unwinder, result));
}

/* Each call is known by its own instruction, and the latest leads to the current function. */
static void add_calls(struct builder *b, bool from_kernel)
{
	const struct sample *sample = b->sample;

	if (from_kernel && sample->nr_calls)
		add_address(b, b->user, sample->calls[0].to);
	for (size_t i = 0; i < sample->nr_calls && b->depth < MAX_STACK_DEPTH - 1; i++)
		add_address(b, b->user, sample->calls[i].from);
	if (sample->nr_calls >= MAX_BRANCHES)
		add_cut(b, CUT_DEPTH);
}

static bool has_user_chain(const struct sample *sample)
{
	size_t user;

	sample_chain_depth(sample, &user);
	return user;
}

size_t stack_of_sample(struct stack_table *table, const struct address_space *space,
		       const struct sample *sample, uint32_t stack[MAX_STACK_DEPTH])
{
	struct builder b = { table, space, sample, stack, 0 };
	const struct address_space *own = space_of(&b, sample->mode == PERF_RECORD_MISC_KERNEL,
						   sample->mode == PERF_RECORD_MISC_USER ||
						   sample->mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN);
	struct unwinder unwinder;
	bool unwinds = sample->stack && unwind_start(&unwinder, table->machine, space, sample);

	if (sample->ip == PERFDATA_RARE_STACKS_IP) {
		add_label(&b, dso_get(&table->machine->dsos, DSO_LABEL, "[rare stacks]", NULL));
		return b.depth;
	}
	add_address(&b, own, sample->ip);
	add_chain(&b, own, !unwinds);
	if (unwinds)
		add_unwound(&b, &unwinder, own != space);
	else if (sample->method == WALK_BRANCHES)
		add_calls(&b, own != space);
	else if (sample->stack && sample->registers && !has_user_chain(sample))
		add_cut(&b, CUT_MACHINE);
	return b.depth;
}

size_t stack_add_deferred(struct stack_table *table, const struct address_space *space,
			  const uint64_t *frames, size_t count, uint32_t stack[MAX_STACK_DEPTH],
			  size_t depth)
{
	const struct location *own = table->locations.values[stack[0]];
	struct builder b = { table, space, NULL, stack, min(depth, (size_t)MAX_STACK_DEPTH - 1) };
	/* The first is where the thread left user space, which a sample there has already. */
	size_t i = !dso_in_kernel(own->dso);

	for (; frames && i < count && b.depth < MAX_STACK_DEPTH - 1; i++)
		if (frames[i] && frames[i] < PERF_CONTEXT_MAX)
			(i ? add_call : add_address)(&b, space, frames[i]);
	if (!frames || i < count)
		add_cut(&b, frames ? CUT_DEPTH : CUT_DEFERRED);
	return b.depth;
}
