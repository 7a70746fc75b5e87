// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "unwind/copy_walk.h"

#define PERF_PC		(PMUTAP_ON_ARM64 ? 32 : 8)

bool copied_stack_of(struct copied_stack *stack, const struct sample *sample)
{
	static const unsigned char x86_perf_number[PMUTAP_MAX_REGISTERS] = {
		0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23
	};

	if (!sample->registers || sample->is_32_bit)
		return false;
	stack->frame = (struct pmutap_stack_copy){
		.stack_size = sample->stack_size, .flags = PMUTAP_COPY_INTERRUPTED,
	};
	for (unsigned int i = 0; i < PMUTAP_NR_REGISTERS; i++)
		stack->frame.registers[i] = sample_register(sample,
							    PMUTAP_ON_ARM64 ? i : x86_perf_number[i]);
	stack->pc = sample_register(sample, PERF_PC);
	stack->bytes = sample->stack;
	return true;
}

struct copied_thread {
	const struct copied_stack *stack;
	rule_fn *find;
	void *context;
};

static const struct pmutap_rule *find_rule(void *thread, __u64 pc)
{
	const struct copied_thread *copied = thread;

	return copied->find(copied->context, pc);
}

static bool read_word(void *thread, __u64 address, __u64 *word)
{
	const struct copied_stack *stack = ((const struct copied_thread *)thread)->stack;

	/* The cursor's bounds cannot be empty. */
	if (stack->frame.stack_size < sizeof(*word))
		return false;
	memcpy(word, stack->bytes + (address - stack->frame.registers[PMUTAP_REG_SP]), sizeof(*word));
	return true;
}

static __u64 read_register(void *thread, unsigned int number)
{
	return ((const struct copied_thread *)thread)->stack->frame.registers[number];
}

/* Our own stack is at the top of user space, so its address has that many bits. */
static __u64 address_mask(void)
{
	return PMUTAP_ON_ARM64 ? UINT64_MAX >> __builtin_clzl((uintptr_t)__builtin_frame_address(0)) :
				 INT64_MAX;
}

void copy_walk(const struct copied_stack *stack, rule_fn *find, void *context,
	       struct pmutap_walk *walk)
{
	static const struct pmutap_walk_ops ops = { find_rule, read_word, read_register };
	const struct pmutap_stack_copy *frame = &stack->frame;
	struct pmutap_cursor at = {
		.pc = stack->pc,
		.sp = frame->registers[PMUTAP_REG_SP],
		.fp = frame->registers[PMUTAP_REG_FP],
		.bx = frame->registers[PMUTAP_REG_BX],
		.low = frame->registers[PMUTAP_REG_SP],
		.span = frame->stack_size < sizeof(__u64) ? 0 : frame->stack_size - sizeof(__u64),
		.mask = address_mask(),
		.flags = frame->flags,
	};

	pmutap_walk_by_rules(walk, &at, &ops, &(struct copied_thread){ stack, find, context });
}
