// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "perfdata/leb128.h"
#include "unwind/frame_program.h"

/* Compilers remember one state at a time. */
#define MAX_REMEMBERED	8

/* These opcodes have an operand in their low bits. */
#define OPERAND_BITS	0x3f

struct run {
	const struct frame_common *common;
	struct cursor in;
	struct frame_state state, remembered[MAX_REMEMBERED];
	size_t nr_remembered;
};

static uint64_t take_unsigned(struct cursor *in)
{
	return cursor_leb128(in, false);
}

static int64_t take_factored(struct run *run, bool is_signed)
{
	return cursor_leb128(&run->in, is_signed) * run->common->data_factor;
}

static struct cursor take_expression(struct run *run)
{
	uint64_t size = take_unsigned(&run->in);
	const char *start = cursor_take(&run->in, size, 1);

	return (struct cursor){ start ?: "", start ? size : 0 };
}

/* Each of these takes an operation only if it is the next. */
static bool take_op(struct cursor *in, uint8_t op)
{
	return in->left && (uint8_t)*in->at == op && cursor_take(in, 1, 1);
}

static bool take_register(struct cursor *in, uint64_t *number, int64_t *offset)
{
	if (!in->left || (uint8_t)*in->at < DW_OP_breg0 || (uint8_t)*in->at > DW_OP_breg31)
		return false;
	*number = cursor_number(in, 1) - DW_OP_breg0;
	*offset = cursor_leb128(in, true);
	return true;
}

/* The forms that realigned stacks and OpenSSL have: base + offset [+ 8 * index] [, read [+ n]]. */
static void set_cfa_expression(struct run *run)
{
	struct cursor in = take_expression(run);
	typeof(run->state.cfa) cfa = {};
	int64_t index_offset;

	cfa.known = take_register(&in, &cfa.base, &cfa.offset);
	cfa.indexed = take_register(&in, &cfa.index, &index_offset);
	if (cfa.indexed)
		cfa.known &= !index_offset && take_op(&in, DW_OP_lit8) && take_op(&in, DW_OP_mul) &&
			     take_op(&in, DW_OP_plus);
	cfa.indirect = take_op(&in, DW_OP_deref);
	if (cfa.indirect && take_op(&in, DW_OP_plus_uconst))
		cfa.addend = take_unsigned(&in);
	cfa.known &= !in.left && !in.overrun && (cfa.indirect || !cfa.indexed);
	run->state.cfa = cfa;
}

static void set_cfa(struct run *run, uint64_t base, int64_t offset)
{
	run->state.cfa = (typeof(run->state.cfa)){ .known = true, .base = base, .offset = offset };
}

static int column_of(const struct run *run, uint64_t number)
{
	if (number == run->common->return_register)
		return COLUMN_RA;
	return number == PMUTAP_REG_FP ? COLUMN_FP : number == PMUTAP_REG_BX ? COLUMN_BX :
	       number == PMUTAP_REG_SP ? COLUMN_SP : -1;
}

static void set_saved(struct run *run, uint64_t number, struct saved saved)
{
	if (column_of(run, number) >= 0)
		run->state.columns[column_of(run, number)] = saved;
}

static void restore(struct run *run, uint64_t number)
{
	if (column_of(run, number) >= 0)
		set_saved(run, number, run->common->initial.columns[column_of(run, number)]);
}

static struct saved saved_by_expression(struct run *run)
{
	struct cursor in = take_expression(run);
	struct saved saved = { SAVED_BY_FP };
	uint64_t base;

	if (!take_register(&in, &base, &saved.value) || base != PMUTAP_REG_FP || in.left)
		saved.how = SAVED_ELSEWHERE;
	return saved;
}

/* The operand that follows the register's number.  False if @op has no such number. */
static bool take_saved(struct run *run, uint8_t op, struct saved *saved)
{
	*saved = (struct saved){ SAVED_ELSEWHERE };
	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		*saved = (struct saved){ SAVED_BY_CFA,
					 take_factored(run, op == DW_CFA_offset_extended_sf) };
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		saved->how = op == DW_CFA_undefined ? SAVED_UNDEFINED : SAVED_NOT;
		return true;
	case DW_CFA_register:
		*saved = (struct saved){ SAVED_IN, take_unsigned(&run->in) };
		return true;
	case DW_CFA_expression:
		*saved = saved_by_expression(run);
		return true;
	case DW_CFA_val_expression:
		take_expression(run);
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
	case DW_CFA_GNU_negative_offset_extended:
		take_unsigned(&run->in);
		return true;
	default:
		return false;
	}
}

/* Any instruction but those that advance.  False if it cannot be followed. */
static bool execute(struct run *run, uint8_t op)
{
	struct frame_state *state = &run->state;
	struct saved saved;
	uint64_t number;

	switch (op) {
	case DW_CFA_offset ... DW_CFA_offset | OPERAND_BITS:
		set_saved(run, op & OPERAND_BITS, (struct saved){ SAVED_BY_CFA, take_factored(run, false) });
		return true;
	case DW_CFA_restore ... DW_CFA_restore | OPERAND_BITS:
		restore(run, op & OPERAND_BITS);
		return true;
	case DW_CFA_restore_extended:
		restore(run, take_unsigned(&run->in));
		return true;
	case DW_CFA_remember_state:
		if (run->nr_remembered == MAX_REMEMBERED)
			return false;
		run->remembered[run->nr_remembered++] = *state;
		return true;
	case DW_CFA_restore_state:
		if (!run->nr_remembered)
			return false;
		*state = run->remembered[--run->nr_remembered];
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		number = take_unsigned(&run->in);
		set_cfa(run, number,
			op == DW_CFA_def_cfa ? take_unsigned(&run->in) : take_factored(run, true));
		return true;
	case DW_CFA_def_cfa_register:
		set_cfa(run, take_unsigned(&run->in), state->cfa.offset);
		return true;
	case DW_CFA_def_cfa_offset:
		state->cfa.offset = take_unsigned(&run->in);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		state->cfa.offset = take_factored(run, true);
		return true;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(run);
		return true;
	case DW_CFA_GNU_args_size:
		take_unsigned(&run->in);
		return true;
	/* The walker strips every return address, so it need not know which are signed. */
	case DW_CFA_GNU_window_save:
	case DW_CFA_nop:
		return true;
	default:
		number = take_unsigned(&run->in);
		if (!take_saved(run, op, &saved))
			return false;
		set_saved(run, number, saved);
		return true;
	}
}

/* Run up to the next advance, and return its bytes; UINT64_MAX at the end. */
static uint64_t run_to_advance(struct run *run)
{
	while (run->in.left) {
		uint8_t op = cursor_number(&run->in, 1);

		if ((op & ~OPERAND_BITS) == DW_CFA_advance_loc)
			return (op & OPERAND_BITS) * run->common->code_factor;
		if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
			return cursor_number(&run->in, 1 << (op - DW_CFA_advance_loc1)) *
			       run->common->code_factor;
		if (!execute(run, op) || run->in.overrun) {
			run->state = (struct frame_state){};
			break;
		}
	}
	return UINT64_MAX;
}

#define STORE(field, value)	(((field) = (value)) == (value))

static bool set_return(struct pmutap_rule *rule, const struct run *run)
{
	const struct saved *saved = &run->state.columns[COLUMN_RA];
	uint64_t holder = saved->how == SAVED_NOT ? run->common->return_register : saved->value;

	if (saved->how == SAVED_BY_CFA)
		return STORE(rule->ra_offset, saved->value);
	rule->flags |= PMUTAP_RULE_RA_HELD;
	return (saved->how == SAVED_NOT || saved->how == SAVED_IN) && !run->state.cfa.indexed &&
	       STORE(rule->other_register, holder);
}

/* One that no rule can restore keeps its value, which matters only to a caller that needs it. */
static void set_restored(struct pmutap_rule *rule, const struct frame_state *state)
{
	const struct saved *fp = &state->columns[COLUMN_FP], *bx = &state->columns[COLUMN_BX];
	unsigned int how = fp->how == SAVED_BY_FP ? SAVED_BY_FP : SAVED_BY_CFA;

	if (how == SAVED_BY_FP)
		rule->flags |= PMUTAP_RULE_FROM_FP;
	if (fp->how == how && STORE(rule->fp_offset, fp->value))
		rule->flags |= PMUTAP_RULE_FP_SAVED;
	if (bx->how == how && STORE(rule->bx_offset, bx->value))
		rule->flags |= PMUTAP_RULE_BX_SAVED;
}

/* glibc's resolver on arm64 leaves out of its frame what the PLT has pushed for it. */
static void include_return_address(struct pmutap_rule *rule)
{
	if (!PMUTAP_ON_ARM64 || rule->flags || rule->cfa_register != PMUTAP_REG_SP ||
	    rule->ra_offset != 8 || rule->cfa_offset > PMUTAP_MAX_FRAME)
		return;
	rule->cfa_offset += 16;
	rule->ra_offset -= 16;
	/* By its last instruction it has popped that. */
	if (!rule->cfa_offset)
		*rule = frameless_rule(0);
}

static struct pmutap_rule rule_of(const struct run *run)
{
	const struct frame_state *state = &run->state;
	struct pmutap_rule rule = {
		.kind = PMUTAP_RULE_CFA,
		.flags = (state->cfa.indirect ? PMUTAP_RULE_INDIRECT : 0) |
			 (state->cfa.indexed ? PMUTAP_RULE_INDEXED : 0),
	};

	if (state->columns[COLUMN_RA].how == SAVED_UNDEFINED)
		return (struct pmutap_rule){ .kind = PMUTAP_RULE_OUTERMOST };
	set_restored(&rule, state);
	/* A stack pointer that is saved somewhere, as in longjmp(), is not the CFA. */
	if (state->cfa.known && state->columns[COLUMN_SP].how <= SAVED_UNDEFINED &&
	    STORE(rule.cfa_register, state->cfa.base) && STORE(rule.cfa_offset, state->cfa.offset) &&
	    STORE(rule.cfa_addend, state->cfa.addend) &&
	    STORE(rule.other_register, state->cfa.index) && set_return(&rule, run) &&
	    pmutap_rule_valid(&rule)) {
		include_return_address(&rule);
		return rule;
	}
	return (struct pmutap_rule){ .kind = PMUTAP_RULE_UNKNOWN };
}

void frame_program_start(struct frame_common *common, struct cursor program)
{
	struct run run = { common, program };

	common->initial = (struct frame_state){};
	run_to_advance(&run);
	common->initial = run.state;
}

void frame_program_run(const struct frame_common *common, struct cursor program, uint64_t start,
		       uint64_t end, struct draft *draft, enum layer layer)
{
	struct run run;

	/* Field by field, since clearing the remembered states would take most of the time. */
	run.common = common;
	run.in = program;
	run.state = common->initial;
	run.nr_remembered = 0;
	while (start < end) {
		uint64_t length = min(run_to_advance(&run), end - start);
		struct pmutap_rule rule = rule_of(&run);

		draft_add(draft, layer, start, start + length, &rule);
		start += length;
	}
}
