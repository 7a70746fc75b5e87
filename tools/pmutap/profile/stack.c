// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pmutap.h>
#include <stdlib.h>
#include <string.h>

#include "profile/stack.h"
#include "profile/unwind.h"
#include "util/alloc.h"

#define RECENT_BITS	15

/* What an address came to the last time, which spares nearly all the searching. */
struct resolved_address {
	uint64_t address;
	uint64_t version;	/* of the address space */
	uint32_t location;
};

struct builder {
	struct stack_table *table;
	const struct address_space *user;
	const struct sample *sample;
	uint32_t *stack;
	size_t depth;
};

void stack_table_init(struct stack_table *table, struct machine *machine)
{
	static const char * const labels[NR_CUTS] = {
		[CUT_DEPTH] = "[cut: too deep]",
		[CUT_FAULT] = "[cut: unreadable]",
		[CUT_COPY] = "[cut: beyond the copy]",
		[CUT_UNWIND] = "[cut: cannot unwind]",
	};

	table->machine = machine;
	table->locations = DICT_OF(struct location);
	table->recent = xcalloc(1 << RECENT_BITS, sizeof(*table->recent));
	for (int cut = 0; cut < NR_CUTS; cut++)
		table->cuts[cut] = dso_get(&machine->dsos, DSO_LABEL, labels[cut], NULL);
}

void stack_table_clear(struct stack_table *table)
{
	struct location *location;

	dict_for_each(&table->locations, location)
		free(location->frames);
	dict_clear(&table->locations);
	memset(table->recent, 0, sizeof(*table->recent) << RECENT_BITS);
}

void stack_table_free(struct stack_table *table)
{
	stack_table_clear(table);
	free(table->recent);
}

const struct location *stack_location(struct stack_table *table, uint32_t number)
{
	struct location *location = table->locations.values[number];

	if (!location->frames)
		location->nr_frames = frames_at(location->dso, location->address, &location->frames);
	return location;
}

static uint32_t number_location(struct stack_table *table, struct dso *dso, uint64_t address)
{
	uint64_t key[] = { (uintptr_t)dso, address };
	struct location *location = dict_get(&table->locations, key, sizeof(key), NULL);

	location->dso = dso;
	location->address = address;
	return dict_index(location);
}

static void add_label(struct builder *b, struct dso *label)
{
	b->stack[b->depth++] = number_location(b->table, label, 0);
}

/* @space is NULL for what is neither the kernel nor a process. */
static void add_address(struct builder *b, const struct address_space *space, uint64_t address)
{
	struct machine *machine = b->table->machine;
	struct resolved_address *recent;
	struct dso *dso;
	uint64_t hash;

	if (!space) {
		add_label(b, dso_get(&machine->dsos, DSO_LABEL, "[guest or hypervisor]", NULL));
		return;
	}
	hash = (address + (space->version << 20)) * 0x9e3779b97f4a7c15ULL;
	recent = &b->table->recent[hash >> (64 - RECENT_BITS)];
	if (recent->address != address || recent->version != space->version) {
		recent->address = address;
		recent->version = space->version;
		dso = machine_resolve(machine, space, &address);
		recent->location = number_location(b->table, dso, address);
	}
	b->stack[b->depth++] = recent->location;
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
		add_address(b, b->user, link - 1);
}

/* The sample's own address is on the stack already; @own is where that lies. */
static void add_chain(struct builder *b, const struct address_space *own, bool with_user)
{
	const uint64_t *chain = b->sample->chain;
	const struct address_space *space = own;
	size_t length = b->sample->chain_length;
	bool innermost = true;

	for (size_t i = 0; i < length && b->depth < MAX_STACK_DEPTH - 2; i++) {
		uint64_t entry = chain[i];

		if (entry >= PERF_CONTEXT_MAX) {
			space = space_of(b, entry == PERF_CONTEXT_KERNEL, entry == PERF_CONTEXT_USER);
			innermost = true;
		} else if (!space || !entry || (space == b->user && !with_user)) {
			continue;
		} else if (entry == PMUTAP_FRAME_CUT_DEPTH || entry == PMUTAP_FRAME_CUT_FAULT) {
			add_label(b, b->table->cuts[entry == PMUTAP_FRAME_CUT_DEPTH ? CUT_DEPTH :
										      CUT_FAULT]);
		} else if (!innermost) {
			/* A return address can lie past the end of the function that made the call. */
			add_address(b, space, entry - 1);
		} else {
			if (space != own)
				add_address(b, space, entry);
			if (space == b->user)
				add_frameless_caller(b, chain + i, length - i);
			innermost = false;
		}
	}
}

static void add_unwound(struct builder *b, struct unwinder *unwinder, bool from_kernel)
{
	const struct cfi_state *state = &unwinder->state;
	enum cfi_result result;

	if (from_kernel)
		add_address(b, b->user, state->pc);
	while ((result = unwind_step(unwinder)) == CFI_OK && b->depth < MAX_STACK_DEPTH - 1)
		add_address(b, b->user, state->pc - !state->interrupted);
	if (result == CFI_OK)
		add_label(b, b->table->cuts[CUT_DEPTH]);
	else if (result != CFI_OUTERMOST)
		add_label(b, b->table->cuts[result == CFI_OFF_STACK ? CUT_COPY : CUT_UNWIND]);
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
	return b.depth;
}
