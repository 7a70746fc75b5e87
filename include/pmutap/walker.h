/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walking a user stack by unwind rules.  This one walker serves the module, for running and
 * for blocked threads, and the tools, for copies of stacks.  They differ in their
 * struct pmutap_walk_ops, which is a constant, so that all of this becomes one loop.
 *
 * Neither the rules nor the stack are trusted.  Each step reads a few words, each within the
 * cursor's bounds, and adds a frame; so the room for frames bounds the walk.
 */
#ifndef PMUTAP_WALKER_H
#define PMUTAP_WALKER_H

#ifdef __KERNEL__
#include <linux/types.h>
#include <uapi/linux/pmutap.h>
#else
#include <linux/pmutap.h>
#include <stdbool.h>
#endif

#ifdef __aarch64__
#define PMUTAP_ON_ARM64		1
#define PMUTAP_NR_REGISTERS	32
#define PMUTAP_REG_SP		31
#define PMUTAP_REG_FP		29
#define PMUTAP_REG_BX		PMUTAP_REG_FP	/* it has none */
/* Go keeps its frame record this far below the stack pointer. */
#define PMUTAP_BELOW_SP		8
/* From the start of a signal frame to its registers, and the pc's place among those. */
#define PMUTAP_SIGNAL_REGISTERS	312
#define PMUTAP_SIGNAL_PC	32
#else
#define PMUTAP_ON_ARM64		0
#define PMUTAP_NR_REGISTERS	16
#define PMUTAP_REG_SP		7
#define PMUTAP_REG_FP		6
#define PMUTAP_REG_BX		3
#define PMUTAP_BELOW_SP		0
#define PMUTAP_SIGNAL_REGISTERS	40
#define PMUTAP_SIGNAL_PC	16
#endif

/* Why a call chain ends where it does, in the order of PMUTAP_FRAME_CUT_*. */
enum pmutap_cut {
	PMUTAP_CUT_NONE,
	PMUTAP_CUT_DEPTH,
	PMUTAP_CUT_FAULT,
	PMUTAP_CUT_TABLE,
	PMUTAP_CUT_LOST,
	PMUTAP_CUT_REACH,
	PMUTAP_NR_CUTS,
	PMUTAP_WALK_ON = PMUTAP_NR_CUTS,	/* a step has found a caller */
};

static __always_inline __u64 pmutap_cut_mark(enum pmutap_cut cut)
{
	return (__u64)PERF_CONTEXT_MAX - cut;
}

/* A call chain that is being written. */
struct pmutap_walk {
	__u64 *next;
	__u64 *end;
	enum pmutap_cut cut;
};

/**
 * struct pmutap_cursor - the frame that a walk has reached
 * @pc: a return address, unless the frame was interrupted
 * @sp: its stack pointer
 * @fp: its frame pointer
 * @bx: its %rbx
 * @signal: where a signal frame holds its registers; zero if pmutap_walk_ops::reg has them
 * @low: the first address that may be read
 * @span: how far above @low the last one is
 * @mask: the bits of a return address that are not a pointer authentication code
 * @flags: PMUTAP_COPY_*
 */
struct pmutap_cursor {
	__u64 pc, sp, fp, bx;
	__u64 signal;
	__u64 low, span;
	__u64 mask;
	unsigned int flags;
};

/**
 * struct pmutap_walk_ops - what a walk needs to know of its thread
 * @find: the rule for the code at @pc, or NULL if its table is missing
 * @read: one word of the stack; false if that faults
 * @reg: a register of the frame at which the walk began
 * @hurry: takes any number of steps that it has a quicker way for, and returns the new @next; or NULL
 */
struct pmutap_walk_ops {
	const struct pmutap_rule *(*find)(void *thread, __u64 pc);
	bool (*read)(void *thread, __u64 address, __u64 *word);
	__u64 (*reg)(void *thread, unsigned int number);
	__u64 *(*hurry)(void *thread, struct pmutap_cursor *at, __u64 *next, const __u64 *end);
};

/* For code that no table describes. */
static __always_inline const struct pmutap_rule *pmutap_no_rule(void)
{
	static const struct pmutap_rule rule = { .kind = PMUTAP_RULE_FRAME_POINTER };

	return &rule;
}

static __always_inline enum pmutap_cut
pmutap_cursor_read(const struct pmutap_cursor *at, __u64 address, __u64 *word,
		   const struct pmutap_walk_ops *ops, void *thread)
{
	if (address - at->low > at->span)
		return PMUTAP_CUT_REACH;
	return ops->read(thread, address, word) ? PMUTAP_WALK_ON : PMUTAP_CUT_FAULT;
}

/* The address of a register in the struct sigcontext at @registers. */
static __always_inline __u64 pmutap_signal_slot(__u64 registers, unsigned int number)
{
	/* x86 has r8 to r15 first.  A digit for each of the others gives its place. */
	if (!PMUTAP_ON_ARM64)
		number = number < 8 ? 0xfa89becdU >> 4 * number & 0xf : number - 8;
	return registers + number * sizeof(__u64);
}

static __always_inline enum pmutap_cut
pmutap_cursor_register(const struct pmutap_cursor *at, unsigned int number, __u64 *value,
		       const struct pmutap_walk_ops *ops, void *thread)
{
	if (number == PMUTAP_REG_SP)
		*value = at->sp;
	else if (number == PMUTAP_REG_FP)
		*value = at->fp;
	else if (number == PMUTAP_REG_BX)
		*value = at->bx;
	else if (!(at->flags & PMUTAP_COPY_INTERRUPTED))
		return PMUTAP_CUT_LOST;
	else if (at->signal)
		return pmutap_cursor_read(at, pmutap_signal_slot(at->signal, number), value, ops,
					  thread);
	else
		*value = ops->reg(thread, number);
	return PMUTAP_WALK_ON;
}

static __always_inline enum pmutap_cut
pmutap_find_cfa(const struct pmutap_cursor *at, const struct pmutap_rule *rule, __u64 *cfa,
		const struct pmutap_walk_ops *ops, void *thread)
{
	enum pmutap_cut cut;
	__u64 index = 0;

	/* On arm64 a frame record may lie anywhere in its frame; this rule says where. */
	if (PMUTAP_ON_ARM64 && at->flags & PMUTAP_COPY_BY_FP && rule->flags & PMUTAP_RULE_FP_SAVED) {
		*cfa = at->fp - rule->fp_offset;
		return PMUTAP_WALK_ON;
	}
	cut = pmutap_cursor_register(at, rule->cfa_register, cfa, ops, thread);
	*cfa += rule->cfa_offset;
	if (cut != PMUTAP_WALK_ON || !(rule->flags & PMUTAP_RULE_INDIRECT))
		return cut;

	if (rule->flags & PMUTAP_RULE_INDEXED)
		cut = pmutap_cursor_register(at, rule->other_register, &index, ops, thread);
	if (cut == PMUTAP_WALK_ON)
		cut = pmutap_cursor_read(at, *cfa + index * sizeof(__u64), cfa, ops, thread);
	*cfa += rule->cfa_addend;
	return cut;
}

/*
 * Rules go on naming the slot of a register that an epilogue has popped, which is then outside
 * the frame.  That register keeps its value.  False after a fault: they are slow, so the first
 * must end the walk.
 */
static __always_inline bool
pmutap_restore(const struct pmutap_cursor *at, __u64 slot, __u64 cfa, __u64 *value,
	       const struct pmutap_walk_ops *ops, void *thread)
{
	return slot + PMUTAP_BELOW_SP < at->sp || slot >= cfa ||
	       pmutap_cursor_read(at, slot, value, ops, thread) != PMUTAP_CUT_FAULT;
}

static __always_inline enum pmutap_cut
pmutap_step_by_cfa(struct pmutap_cursor *at, const struct pmutap_rule *rule,
		   const struct pmutap_walk_ops *ops, void *thread)
{
	bool interrupted = at->flags & PMUTAP_COPY_INTERRUPTED;
	__u64 cfa = 0, base, result = 0;
	enum pmutap_cut cut;

	if (rule->flags & PMUTAP_RULE_CLONE) {
		cut = pmutap_cursor_register(at, 0, &result, ops, thread);
		if (cut != PMUTAP_WALK_ON || !result)
			return cut == PMUTAP_WALK_ON ? PMUTAP_CUT_NONE : cut;
	}
	cut = pmutap_find_cfa(at, rule, &cfa, ops, thread);
	if (cut != PMUTAP_WALK_ON)
		return cut;
	/* Only a frame that has made no call can be empty. */
	if (cfa < at->sp + !interrupted)
		return PMUTAP_CUT_LOST;

	if (rule->flags & PMUTAP_RULE_RA_HELD)
		cut = pmutap_cursor_register(at, rule->other_register, &at->pc, ops, thread);
	else
		cut = pmutap_cursor_read(at, cfa + rule->ra_offset, &at->pc, ops, thread);

	base = rule->flags & PMUTAP_RULE_FROM_FP ? at->fp : cfa;
	if (rule->flags & PMUTAP_RULE_FP_SAVED &&
	    !pmutap_restore(at, base + rule->fp_offset, cfa, &at->fp, ops, thread))
		return PMUTAP_CUT_FAULT;
	if (!PMUTAP_ON_ARM64 && rule->flags & PMUTAP_RULE_BX_SAVED &&
	    !pmutap_restore(at, base + rule->bx_offset, cfa, &at->bx, ops, thread))
		return PMUTAP_CUT_FAULT;
	at->sp = cfa;
	at->flags = 0;
	return cut;
}

/* Code that keeps no frame pointer may leave anything in that register. */
#define PMUTAP_MAX_FRAME	(64 << 20)

static __always_inline enum pmutap_cut
pmutap_step_by_fp(struct pmutap_cursor *at, const struct pmutap_rule *rule,
		  const struct pmutap_walk_ops *ops, void *thread)
{
	__u64 record = at->fp;
	enum pmutap_cut cut;

	/* The ABIs end the chain with a zero, but in a chain that never began it means nothing. */
	if (!record)
		return at->flags & PMUTAP_COPY_BY_FP ? PMUTAP_CUT_NONE : PMUTAP_CUT_LOST;
	if (record % sizeof(__u64) || (!(rule->flags & PMUTAP_RULE_SWITCHES) &&
				       record + PMUTAP_BELOW_SP - at->sp >= PMUTAP_MAX_FRAME))
		return PMUTAP_CUT_LOST;

	cut = pmutap_cursor_read(at, record + sizeof(__u64), &at->pc, ops, thread);
	if (cut == PMUTAP_WALK_ON)
		cut = pmutap_cursor_read(at, record, &at->fp, ops, thread);
	at->sp = record + 2 * sizeof(__u64);
	at->flags = PMUTAP_COPY_BY_FP;
	return cut;
}

/* The handler may have had a stack of its own, so this step can go anywhere. */
static __always_inline enum pmutap_cut
pmutap_step_over_signal(struct pmutap_cursor *at, const struct pmutap_walk_ops *ops, void *thread)
{
	const __u64 from = at->sp + PMUTAP_SIGNAL_REGISTERS;
	enum pmutap_cut cut;

	cut = pmutap_cursor_read(at, from + PMUTAP_SIGNAL_PC * sizeof(__u64), &at->pc, ops, thread);
	if (cut == PMUTAP_WALK_ON)
		cut = pmutap_cursor_read(at, pmutap_signal_slot(from, PMUTAP_REG_SP), &at->sp, ops,
					 thread);
	if (cut == PMUTAP_WALK_ON)
		cut = pmutap_cursor_read(at, pmutap_signal_slot(from, PMUTAP_REG_FP), &at->fp, ops,
					 thread);
	if (cut == PMUTAP_WALK_ON)
		cut = pmutap_cursor_read(at, pmutap_signal_slot(from, PMUTAP_REG_BX), &at->bx, ops,
					 thread);
	at->signal = from;
	at->flags = PMUTAP_COPY_INTERRUPTED;
	return cut;
}

static __always_inline enum pmutap_cut
pmutap_step(struct pmutap_cursor *at, const struct pmutap_rule *rule,
	    const struct pmutap_walk_ops *ops, void *thread)
{
	if (rule->kind == PMUTAP_RULE_CFA)
		return pmutap_step_by_cfa(at, rule, ops, thread);
	if (rule->kind == PMUTAP_RULE_OUTERMOST)
		return PMUTAP_CUT_NONE;
	if (rule->kind == PMUTAP_RULE_UNKNOWN)
		return PMUTAP_CUT_LOST;
	/* Without the stack pointer, the signal frame's own frame record has to do. */
	if (rule->kind == PMUTAP_RULE_SIGNAL && !(PMUTAP_ON_ARM64 && at->flags & PMUTAP_COPY_BY_FP))
		return pmutap_step_over_signal(at, ops, thread);
	return pmutap_step_by_fp(at, rule, ops, thread);
}

/*
 * Add the callers of the frame @at to @walk, and set its cut.  If that is PMUTAP_CUT_TABLE,
 * @at is the last frame, and the walk can be taken up again from there.
 */
static __always_inline void pmutap_walk_by_rules(struct pmutap_walk *walk, struct pmutap_cursor *at,
						 const struct pmutap_walk_ops *ops, void *thread)
{
	__u64 *next = walk->next, *end = walk->end;
	enum pmutap_cut cut;

	for (;;) {
		const struct pmutap_rule *rule;

		if (ops->hurry && !at->flags)
			next = ops->hurry(thread, at, next, end);
		/* A call can be the last instruction of its function. */
		rule = ops->find(thread, at->pc - !(at->flags & PMUTAP_COPY_INTERRUPTED));
		cut = rule ? pmutap_step(at, rule, ops, thread) : PMUTAP_CUT_TABLE;
		if (cut != PMUTAP_WALK_ON)
			break;
		if (PMUTAP_ON_ARM64)
			at->pc &= at->mask;
		if (!at->pc || at->pc > at->mask || next == end) {
			cut = !at->pc ? PMUTAP_CUT_NONE :
			      at->pc > at->mask ? PMUTAP_CUT_LOST : PMUTAP_CUT_DEPTH;
			break;
		}
		*next++ = at->pc;
	}
	walk->next = next;
	walk->cut = cut;
}

#endif /* PMUTAP_WALKER_H */
