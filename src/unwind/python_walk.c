// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <asm/syscall.h>

#include "unwind/code_map.h"
#include "unwind/python_walk.h"
#include "unwind/user_word.h"

/*
 * What one walk may spend on descriptions, in bytes copied; the rest are left to later samples.
 * One that meets a fault costs more, and a walk that may sleep pays only for those.
 */
#define ALLOWANCE	(64 * 1024)
#define LEAST_COST	(ALLOWANCE / 64)
#define COST_OF_FAULT	(ALLOWANCE / 4)

/* With interrupts off, a CPU seldom searches more threads than this.  Once is enough to get a hint. */
#define QUICK_SEARCH	256
#define SEARCH_INTERVAL	(HZ / 10)

static DEFINE_PER_CPU(unsigned long, last_long_search);	/* in jiffies; for the CPU's owner */

/* The thread whose frames are being read. */
struct python_subject {
	struct pmutap_pythons *pythons;
	struct pmutap_python_process process;
	pmutap_read_fn *read;
	void *source;
	unsigned int spent;			/* of ALLOWANCE */
	bool faulted;				/* in a description */

	/* For a walk that may sleep. */
	const struct pmutap_subject *of;
	struct pmutap_python_code *draft;	/* allocated when first needed */
};

static bool copy_python_bytes(void *arg, void *to, u64 address, u32 size)
{
	struct python_subject *subject = arg;

	return subject->read(subject->source, to, address, size) == size;
}

static bool read_python_word(void *subject, u64 address, u64 *word)
{
	return copy_python_bytes(subject, word, address, sizeof(*word));
}

static __always_inline struct pmutap_python_walk python_walk_of(struct python_subject *subject)
{
	return (struct pmutap_python_walk){
		.layout	= &subject->process.interpreter->layout,
		.thread	= subject,
		.anchor	= subject->process.anchor,
		.seed	= subject->pythons->seed,
	};
}

static bool describe_code(struct python_subject *subject, u64 id, u64 address,
			  struct pmutap_python_code *to)
{
	static const struct pmutap_python_ops ops = { read_python_word, NULL, copy_python_bytes };
	struct pmutap_python_walk walk = python_walk_of(subject);
	bool good = pmutap_python_describe(&walk, address, id, to, &ops);

	subject->faulted |= !good || walk.faults || !to->lines_size;
	if (good && (walk.faults || !to->lines_size))
		subject->spent += COST_OF_FAULT;
	return good;
}

static __always_inline bool wants_description(const struct python_subject *subject, u64 id)
{
	return unlikely(!pmutap_is_described(subject->pythons, id)) && subject->spent < ALLOWANCE;
}

static noinline void describe_in_queue(struct python_subject *subject, u64 id, u64 address)
{
	struct pmutap_python_code *code = pmutap_description_begin(subject->pythons);
	bool good = code && describe_code(subject, id, address, code);

	subject->spent += good ? max_t(u32, code->total_size, LEAST_COST) : COST_OF_FAULT;
	if (code)
		pmutap_description_end(subject->pythons, code, good);
}

static __always_inline void meet_own_code(void *subject, u64 id, u64 address)
{
	if (!wants_description(subject, id))
		return;
	user_read_access_end();
	describe_in_queue(subject, id, address);
	pmutap_arch_open_user();
}

/* The queue cannot be held while memory is read in a way that sleeps. */
static void meet_any_code(void *arg, u64 id, u64 address)
{
	struct python_subject *subject = arg;
	struct pmutap_python_code *code = NULL;

	if (!wants_description(subject, id))
		return;
	subject->draft = subject->draft ?: kvmalloc(PMUTAP_PYTHON_MAX_CODE, GFP_KERNEL | __GFP_NOWARN);
	if (subject->draft && describe_code(subject, id, address, subject->draft) &&
	    !pmutap_is_hidden(subject->of)) {
		local_irq_disable();
		code = pmutap_description_begin(subject->pythons);
		if (code)
			pmutap_description_end(subject->pythons,
					       memcpy(code, subject->draft, subject->draft->total_size), true);
		local_irq_enable();
	}
	subject->spent += code ? 0 : COST_OF_FAULT;
	cond_resched();
}

static __always_inline struct pmutap_python_walk
begin_python_walk(struct python_subject *subject, struct task_struct *task, struct pt_regs *regs)
{
	struct pmutap_python_walk walk = python_walk_of(subject);
	unsigned long arguments[6];

	walk.hint = READ_ONCE(subject->process.interpreter->hint);
	walk.thread_pointer = pmutap_arch_thread_pointer(task);
	if (syscall_get_nr(task, regs) >= 0) {
		syscall_get_arguments(task, regs, arguments);
		walk.argument = arguments[0];
	}
	return walk;
}

/* Every CPU reads this line, so it is seldom written. */
static __always_inline void end_python_walk(struct pmutap_interpreter *interpreter, s32 hint)
{
	if (hint != READ_ONCE(interpreter->hint))
		WRITE_ONCE(interpreter->hint, hint);
	if (time_is_before_jiffies(READ_ONCE(interpreter->used) + HZ))
		WRITE_ONCE(interpreter->used, jiffies);
}

static bool find_own_python(struct pmutap_pythons *pythons, struct pmutap_python_process *process)
{
	/* Pairs with add_interpreter(). */
	u32 loads = smp_load_acquire(&pythons->loads), stamp = pmutap_code_map_stamp(current->mm);
	struct pmutap_python_process *cached =
		&raw_cpu_ptr(pythons->caches)->entries[hash_32(stamp, PMUTAP_PROCESS_BITS)];

	if (likely(cached->stamp == stamp && cached->loads == loads))
		*process = *cached;
	else if (stamp && pmutap_pythons_find(pythons, current->mm, process))
		*cached = (struct pmutap_python_process){ process->interpreter, process->anchor, stamp, loads };
	else
		return false;
	return process->interpreter;
}

void pmutap_walk_python(struct pmutap_python_result *result, const struct pmutap_walker *walker,
			struct pt_regs *regs, pmutap_read_fn *read)
{
	static const struct pmutap_python_ops ops = { pmutap_read_own_word, meet_own_code };
	struct python_subject subject = { pmutap_pythons_of(walker->tables), .read = read };
	struct pmutap_python_walk walk;
	struct pmutap_nofault saved;

	if (!find_own_python(subject.pythons, &subject.process))
		return;
	walk = begin_python_walk(&subject, current, regs);
	walk.max_steps = time_is_before_jiffies(raw_cpu_read(last_long_search) + SEARCH_INTERVAL) ?
			 PMUTAP_PYTHON_MAX_THREADS : QUICK_SEARCH;
	pmutap_nofault_begin(&saved);
	pmutap_arch_open_user();
	pmutap_python_walk(&walk, result->frames, result->room, &result->stack, &ops);
	user_read_access_end();
	pmutap_nofault_end(&saved);
	result->faulted = walk.faults || subject.faulted;
	if (unlikely(walk.steps > QUICK_SEARCH + 1))
		raw_cpu_write(last_long_search, jiffies);
	end_python_walk(subject.process.interpreter, walk.hint);
}

bool pmutap_walk_python_slowly(struct pmutap_python_result *result, const struct pmutap_walker *walker,
			       struct pt_regs *regs, const struct pmutap_subject *of)
{
	static const struct pmutap_python_ops ops = { read_python_word, meet_any_code };
	struct python_subject subject = { pmutap_pythons_of(walker->tables), .read = of->read, .source = of->source };
	struct pmutap_python_walk walk;

	if (!pmutap_pythons_find(subject.pythons, of->mm, &subject.process))
		return false;
	if (!subject.process.interpreter)
		return true;
	subject.of = of;
	walk = begin_python_walk(&subject, of->task, regs);
	walk.max_steps = PMUTAP_PYTHON_MAX_THREADS;
	pmutap_python_walk(&walk, result->frames, result->room, &result->stack, &ops);
	end_python_walk(subject.process.interpreter, walk.hint);
	kvfree(subject.draft);
	return !subject.spent && !(result->stack.flags & PMUTAP_PYTHON_UNREADABLE) &&
	       (result->stack.nr_frames || !walk.faults);
}
