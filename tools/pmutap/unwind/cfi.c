// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw parses the tables and gives each rule as a DWARF expression, which is
 * evaluated here.  Its own unwinder wants every process set up as a Dwfl and
 * parses the rules anew for each frame.
 */
#include <dwarf.h>
#include <string.h>

#include "unwind/cfi.h"

#define MAX_OPERANDS	16

struct evaluation {
	const struct cfi_state *state;
	uint64_t cfa;
	uint64_t operands[MAX_OPERANDS];
	size_t depth;
	bool is_value;		/* the result is the value, not where it is stored */
};

enum cfi_result cfi_read_stack(const struct cfi_state *state, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - state->stack_start;

	if (address < state->stack_start)
		return CFI_FAILED;
	if (offset > state->stack_size || state->stack_size - offset < state->word)
		return CFI_OFF_STACK;
	*value = 0;
	memcpy(value, state->stack + offset, state->word);
	return CFI_OK;
}

static enum cfi_result push(struct evaluation *e, uint64_t value)
{
	if (e->depth == MAX_OPERANDS)
		return CFI_FAILED;
	e->operands[e->depth++] = value;
	return CFI_OK;
}

static enum cfi_result push_register(struct evaluation *e, uint64_t number, uint64_t offset)
{
	if (number >= e->state->nr_registers)
		return CFI_FAILED;
	return push(e, e->state->registers[number] + offset);
}

static enum cfi_result apply_binary(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return CFI_OK;
	case DW_OP_minus:
		*left -= right;
		return CFI_OK;
	case DW_OP_mul:
		*left *= right;
		return CFI_OK;
	case DW_OP_and:
		*left &= right;
		return CFI_OK;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return CFI_OK;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return CFI_OK;
	default:
		return CFI_FAILED;
	}
}

static enum cfi_result apply_to_operands(struct evaluation *e, const Dwarf_Op *op)
{
	uint64_t *top = &e->operands[e->depth - 1];

	switch (op->atom) {
	case DW_OP_plus_uconst:
		*top += op->number;
		return CFI_OK;
	case DW_OP_deref:
		return cfi_read_stack(e->state, *top, top);
	case DW_OP_stack_value:
		e->is_value = true;
		return CFI_OK;
	case DW_OP_drop:
		e->depth--;
		return CFI_OK;
	default:
		return --e->depth ? apply_binary(op->atom, top - 1, *top) : CFI_FAILED;
	}
}

/* The operations that compilers, linkers and hand-written code use in unwind tables. */
static enum cfi_result apply(struct evaluation *e, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(e, e->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(e, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(e, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(e, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(e, op->number, op->number2);
	case DW_OP_regx:
		e->is_value = true;
		return push_register(e, op->number, 0);
	default:
		return e->depth ? apply_to_operands(e, op) : CFI_FAILED;
	}
}

static enum cfi_result evaluate(struct evaluation *e, const Dwarf_Op *ops, size_t count,
				uint64_t *value)
{
	enum cfi_result result = CFI_OK;

	e->depth = 0;
	e->is_value = false;
	for (size_t i = 0; i < count && result == CFI_OK; i++)
		result = apply(e, &ops[i]);
	if (result != CFI_OK)
		return result;
	if (!e->depth)
		return CFI_FAILED;
	*value = e->operands[e->depth - 1];
	return CFI_OK;
}

/* Find the caller's value of a register; *@value is left alone if that fails. */
static enum cfi_result restore(struct evaluation *e, Dwarf_Frame *rules, int number,
			       uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	enum cfi_result result;
	uint64_t found;
	size_t count;

	if (dwarf_frame_register(rules, number, room, &ops, &count))
		return CFI_FAILED;
	/* No operations mean "unchanged" if there is no array, else "undefined". */
	if (!count)
		return ops ? CFI_OUTERMOST : CFI_OK;
	result = evaluate(e, ops, count, &found);
	if (result != CFI_OK)
		return result;
	if (!e->is_value)
		return cfi_read_stack(e->state, found, value);
	*value = found;
	return CFI_OK;
}

enum cfi_result cfi_step(struct cfi_state *state, Dwarf_Frame *rules)
{
	struct evaluation e = { .state = state };
	struct cfi_state caller = *state;
	int link = dwarf_frame_info(rules, NULL, NULL, &caller.interrupted);
	enum cfi_result result;
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= (int)state->nr_registers || dwarf_frame_cfa(rules, &ops, &count))
		return CFI_FAILED;
	result = evaluate(&e, ops, count, &e.cfa);
	if (result == CFI_OK)
		result = restore(&e, rules, link, &caller.registers[link]);
	if (result != CFI_OK)
		return result;

	/*
	 * The others may fail and keep their values.  That is right for one that
	 * an epilogue has popped already, whose slot is now below the stack.
	 */
	for (int number = 0; number < (int)state->nr_registers; number++)
		if (number != link)
			restore(&e, rules, number, &caller.registers[number]);
	caller.registers[state->sp] = e.cfa;
	caller.pc = caller.registers[link];
	*state = caller;
	return CFI_OK;
}

bool cfi_return_address_in_register(Dwarf_Frame *rules)
{
	int link = dwarf_frame_info(rules, NULL, NULL, NULL);
	Dwarf_Op room[3], *ops;
	size_t count;

	return !dwarf_frame_register(rules, link, room, &ops, &count) && !count && !ops;
}
