// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>

#include "bounds.h"
#include "unwind/code_map.h"
#include "unwind/table_walk.h"
#include "unwind/tables.h"
#include "unwind/user_word.h"

/* The thread whose stack is being walked. */
struct walked {
	const struct pmutap_walker *walker;
	struct task_struct *task;
	struct mm_struct *mm;
	struct pt_regs *regs;
	bool guessed;		/* a table was missing, and the frame pointer had to do */

	/* Of the current task. */
	struct pmutap_rule_cache *cache;
	u32 stamp;
	bool mapless;

	/* Of any task. */
	pmutap_read_fn *read;
	void *source;
	struct pmutap_rule rule;
};

/* False if the table is missing. */
static bool look_up_rule(struct walked *thread, u64 pc, struct pmutap_rule *rule)
{
	struct pmutap_code code;
	int err = pmutap_code_find(thread->mm, pc, &code);

	if (err == -ENOENT)
		*rule = *pmutap_no_rule();
	if (err)
		return err == -ENOENT;
	return pmutap_tables_find(thread->walker->tables, thread->task, &code, pc, rule);
}

static const struct pmutap_rule *without_table(struct walked *thread)
{
	thread->guessed = true;
	return thread->walker->copies ? NULL : pmutap_no_rule();
}

static __always_inline u64 first_register(void *thread, unsigned int number)
{
	return pmutap_arch_dwarf_reg(((struct walked *)thread)->regs, number);
}

/* False while an exec loads the new program: the registers are still the old one's. */
static __always_inline bool begin_walk(struct pmutap_walk *walk, struct pmutap_cursor *at,
				       struct walked *thread)
{
	struct pt_regs *regs = thread->regs;
	u64 sp = user_stack_pointer(regs);

	*at = (struct pmutap_cursor){
		.pc	= instruction_pointer(regs),
		.sp	= sp,
		.fp	= pmutap_arch_dwarf_reg(regs, PMUTAP_REG_FP),
		.bx	= pmutap_arch_dwarf_reg(regs, PMUTAP_REG_BX),
		.span	= PMUTAP_LAST_WORD,
		.mask	= pmutap_arch_address_mask() & S64_MAX,
		.flags	= PMUTAP_COPY_INTERRUPTED,
	};
	if (!thread->walker->anywhere) {
		at->low = min_t(u64, sp, PMUTAP_LAST_WORD);
		at->span = min_t(u64, PMUTAP_TABLE_REACH - sizeof(u64), PMUTAP_LAST_WORD - at->low);
	}
	return !(unlikely(thread->task->in_execve) && !READ_ONCE(thread->mm->end_code)) &&
	       pmutap_walk_add(walk, at->pc);
}

/* Above the first thread's stack lie only its arguments and environment. */
static __always_inline u32 bytes_to_copy(const struct pmutap_cursor *at, const struct mm_struct *mm)
{
	u64 within = at->sp - at->low, to_top = READ_ONCE(mm->start_stack) - at->sp;

	if (within > at->span)
		return 0;
	return round_down(min3((u64)PMUTAP_MAX_STACK_COPY, at->span - within, to_top),
			  sizeof(u64));
}

static __always_inline void save_rest(struct pmutap_stack_copy *rest, const struct pmutap_cursor *at,
				      const struct pmutap_walk_ops *ops, struct walked *thread)
{
	/* Not by index: UBSAN's check of one is a call, which may not be made with user memory open. */
	u64 *value = rest->registers;

	for (unsigned int i = 0; i < PMUTAP_MAX_REGISTERS; i++, value++) {
		*value = 0;
		if (i < PMUTAP_NR_REGISTERS)
			pmutap_cursor_register(at, i, value, ops, thread);
	}
}

/* Inline like the rest, so that the cursor can stay in registers. */
static __always_inline void end_walk(struct pmutap_walk *walk, const struct pmutap_cursor *at,
				     const struct walked *thread, struct pmutap_stack_copy *rest)
{
	if (walk->cut == PMUTAP_CUT_TABLE) {
		rest->stack_size = bytes_to_copy(at, thread->mm);
		rest->flags = at->flags;
		rest->reserved = 0;
		rest->size = sizeof(*rest);
	} else if (thread->guessed) {
		walk->cut = PMUTAP_CUT_TABLE;
	} else if (walk->cut == PMUTAP_CUT_REACH && thread->walker->anywhere) {
		walk->cut = PMUTAP_CUT_LOST;
	}
}

/*
 * Nearly every rule is "plain": the CFA is an offset from the stack or frame pointer, and all else
 * is saved a little below it.  Such a rule has no use for cfa_addend, so in the cache that says how
 * far below the CFA the lowest slot is.
 *
 * An entry's key is one more than its address, as a return address is, with this bit set unless
 * the rule is plain.  So one comparison finds a caller's plain rule.
 */
#define NOT_PLAIN	BIT_ULL(63)

/* Where a call on x86 leaves the return address, from the CFA. */
#define PUSHED_RA	(-8)

static bool mark_if_plain(struct pmutap_rule *rule)
{
	s32 fp = rule->flags & PMUTAP_RULE_FP_SAVED ? rule->fp_offset : rule->ra_offset;
	s32 bx = rule->flags & PMUTAP_RULE_BX_SAVED ? rule->bx_offset : rule->ra_offset;
	s32 lowest = min3(rule->ra_offset, fp, bx), highest = max3(rule->ra_offset, fp, bx);

	if (rule->kind != PMUTAP_RULE_CFA || (!PMUTAP_ON_ARM64 && rule->ra_offset != PUSHED_RA) ||
	    rule->flags & ~(PMUTAP_RULE_FP_SAVED | PMUTAP_RULE_BX_SAVED) ||
	    (rule->cfa_register != PMUTAP_REG_SP && rule->cfa_register != PMUTAP_REG_FP) ||
	    lowest < -S16_MAX || highest > -(s32)sizeof(u64))
		return false;
	rule->cfa_addend = -lowest;
	return true;
}

static __always_inline struct pmutap_cached_rule *cache_slot(struct pmutap_rule_cache *cache, u64 key)
{
	struct pmutap_cached_rule *entry = &cache->entries[hash_32(key, PMUTAP_RULE_CACHE_BITS)];

	/* Or the compiler keeps the index too, in a register that the walk cannot spare. */
	OPTIMIZER_HIDE_VAR(entry);
	return entry;
}

/*
 * Steps over plain frames that are in the cache, with one check of the bounds for each.  At
 * anything else, a fault too, it leaves the frame to the general step.
 */
static __always_inline u64 *step_plainly(void *arg, struct pmutap_cursor *at, u64 *next, const u64 *end)
{
	const u64 beyond = at->low + at->span + sizeof(u64) + 1;
	struct pmutap_rule_cache *cache = ((struct walked *)arg)->cache;
	const u32 stamp = ((struct walked *)arg)->stamp;
	long fault = 0;

	if (at->sp - at->low > at->span || next == end || (s64)at->pc <= 0)
		return next;
	do {
		const struct pmutap_cached_rule *entry = cache_slot(cache, at->pc);
		const struct pmutap_rule *rule = &entry->rule;
		const void __user *frame;
		u64 cfa, pc;

		if (entry->key != at->pc || entry->stamp != stamp)
			break;
		cfa = (rule->cfa_register == PMUTAP_REG_SP ? at->sp : at->fp) + rule->cfa_offset;
		/* Under speculation a slot can lie just below zero, where nothing is mapped. */
		frame = (const void __user *)pmutap_arch_user_below(cfa, beyond);
		if (!frame || cfa < at->sp + rule->cfa_addend)
			break;
		pc = pmutap_user_word_or_zero(frame + (PMUTAP_ON_ARM64 ? rule->ra_offset : PUSHED_RA));
		if (PMUTAP_ON_ARM64)
			pc &= at->mask;
		if ((s64)pc <= 0)
			break;
		/* The general step needs the old frame pointer, so that is read last. */
		if (!PMUTAP_ON_ARM64 && rule->flags & PMUTAP_RULE_BX_SAVED) {
			pmutap_get_user_word(frame + rule->bx_offset, &at->bx, &fault);
			if (fault)
				break;
		}
		if (rule->flags & PMUTAP_RULE_FP_SAVED) {
			pmutap_get_user_word(frame + rule->fp_offset, &at->fp, &fault);
			if (fault)
				break;
		}
		at->pc = pc;
		at->sp = cfa;
		*next++ = pc;
	} while (next != end);
	return next;
}

static noinline const struct pmutap_rule *fill_cache(struct walked *thread, u64 pc,
						     struct pmutap_cached_rule *entry)
{
	/* No code is there, and its key would be another address's. */
	if (pc >= S64_MAX)
		return pmutap_no_rule();
	if (thread->mapless || !look_up_rule(thread, pc, &entry->rule))
		return without_table(thread);
	entry->key = (pc + 1) | (mark_if_plain(&entry->rule) ? 0 : NOT_PLAIN);
	entry->stamp = thread->stamp;
	return &entry->rule;
}

/* Opening user memory is slow on x86, so it stays open but for the calls that a miss makes. */
static __always_inline const struct pmutap_rule *find_cached(void *arg, u64 pc)
{
	struct walked *thread = arg;
	struct pmutap_cached_rule *entry = cache_slot(thread->cache, pc + 1);
	const struct pmutap_rule *rule;

	if (likely((entry->key & ~NOT_PLAIN) == pc + 1 && entry->stamp == thread->stamp))
		return &entry->rule;
	user_read_access_end();
	rule = fill_cache(thread, pc, entry);
	pmutap_arch_open_user();
	return rule;
}

void pmutap_table_walk(struct pmutap_walk *walk, const struct pmutap_walker *walker,
		       struct pt_regs *regs, struct pmutap_stack_copy *rest)
{
	static const struct pmutap_walk_ops ops = {
		find_cached, pmutap_read_checked_word, first_register, step_plainly
	};
	struct walked thread = {
		.walker	= walker,
		.task	= current,
		.mm	= current->mm,
		.regs	= regs,
		.cache	= raw_cpu_ptr(walker->tables->caches),
		.stamp	= pmutap_code_map_stamp(current->mm),
	};
	struct pmutap_nofault saved;
	struct pmutap_cursor at;

	if (!begin_walk(walk, &at, &thread))
		return;
	thread.mapless = !thread.stamp;
	if (unlikely(thread.mapless))
		pmutap_code_map_request();
	thread.stamp ^= READ_ONCE(walker->tables->salt);

	pmutap_nofault_begin(&saved);
	pmutap_arch_open_user();
	pmutap_walk_by_rules(walk, &at, &ops, &thread);
	if (unlikely(walk->cut == PMUTAP_CUT_TABLE))
		save_rest(rest, &at, &ops, &thread);
	user_read_access_end();
	pmutap_nofault_end(&saved);
	if (unlikely(walk->cut || thread.guessed))
		end_walk(walk, &at, &thread, rest);
}

static const struct pmutap_rule *find_afresh(void *arg, u64 pc)
{
	struct walked *thread = arg;

	return look_up_rule(thread, pc, &thread->rule) ? &thread->rule : without_table(thread);
}

static bool read_any_word(void *arg, u64 address, u64 *word)
{
	struct walked *thread = arg;
	u64 value;

	if (thread->read(thread->source, &value, address, sizeof(value)) != sizeof(value))
		return false;
	*word = value;
	return true;
}

void pmutap_table_walk_slowly(struct pmutap_walk *walk, const struct pmutap_walker *walker,
			      struct pt_regs *regs, struct pmutap_stack_copy *rest,
			      struct task_struct *task, struct mm_struct *mm, pmutap_read_fn *read,
			      void *source)
{
	static const struct pmutap_walk_ops ops = { find_afresh, read_any_word, first_register };
	struct walked thread = {
		.walker = walker, .task = task, .mm = mm, .regs = regs, .read = read, .source = source,
	};
	struct pmutap_cursor at;

	if (!begin_walk(walk, &at, &thread))
		return;
	pmutap_code_map_make(mm);
	pmutap_walk_by_rules(walk, &at, &ops, &thread);
	if (walk->cut == PMUTAP_CUT_TABLE)
		save_rest(rest, &at, &ops, &thread);
	end_walk(walk, &at, &thread, rest);
}
