// SPDX-License-Identifier: GPL-2.0-only
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "profile/cause.h"
#include "profile/place.h"
#include "util/text.h"

/* The innermost of a waker's kernel functions that is listed here tells its kind. */
static const struct {
	enum cause cause;
	const char *prefixes[12];
} kinds[] = {
	{ CAUSE_DISK, { "blk_", "blkdev_", "bio_", "scsi_", "nvme_", "iomap_", "ext4_end_", "end_buffer_" } },
	{ CAUSE_NETWORK, { "sock_def_", "sk_stream_", "tcp_", "udp_", "net_rx_", "napi_" } },
	{ CAUSE_TIMER, { "hrtimer_", "__hrtimer_", "process_timeout", "call_timer_fn", "run_timer_" } },
	/* Beyond these lies whatever was interrupted. */
	{ CAUSE_INTERRUPT, { "__handle_irq_event", "handle_irq_event", "handle_percpu_", "__sysvec_",
			     "sysvec_", "handle_softirqs", "__do_softirq" } },
};

static const char *call_name(uint32_t arch, int number)
{
	char *name = number < 0 ? NULL : seccomp_syscall_resolve_num_arch(arch, number);
	const char *interned = name ? intern(name) :
			       number < 0 ? NULL : intern_printf("syscall %d", number);

	free(name);
	return interned;
}

const char *wait_call(const struct wait *wait)
{
	return call_name(wait->info.arch, wait->info.syscall);
}

static const struct frame *kernel_frame(struct stack_table *stacks, const struct kept_stack *stack,
					size_t index)
{
	const struct location *location;

	if (index >= stack->depth)
		return NULL;
	location = stack_location(stacks, stack->locations[index]);
	return dso_in_kernel(location->dso) ? &location->frames[location->nr_frames - 1] : NULL;
}

struct kept_stack waker_stack(struct stack_table *stacks, const struct wait *wait)
{
	static const char * const waking[] = {
		"try_to_wake_up", "wake_up_", "__wake_up", "default_wake_", "autoremove_wake_", NULL
	};
	const struct kept_stack *stack = wait->waker_stack;
	const struct frame *frame;
	size_t skip = 0;

	/* The first few are the module's own, and the tracepoint's. */
	for (size_t i = 0; (frame = kernel_frame(stacks, stack, i)) && (i < 12 || i == skip); i++)
		if (has_prefix(frame->name, waking) && (!skip || i == skip))
			skip = i + 1;
	skip = min(skip, stack->depth - 1);
	return (struct kept_stack){ stack->locations + skip, stack->depth - skip };
}

/* A packet to this machine is received in a softirq that its sender runs, within its system call. */
static bool is_own_softirq(struct stack_table *stacks, const struct wait *wait)
{
	static const char * const sending[] = { "write", "send", "connect", "close", "shutdown", "splice", NULL };
	const char *call = call_name(wait->waker.arch, wait->waker.syscall);
	const struct frame *frame;

	for (size_t i = 0; (frame = kernel_frame(stacks, wait->waker_stack, i)); i++)
		if (strstr(frame->name, "irq_exit") || strstr(frame->name, "interrupt"))
			return false;
	return call && has_prefix(call, sending);
}

static enum cause kind_of_interrupt(struct stack_table *stacks, const struct wait *wait)
{
	const char *call = wait_call(wait);
	const struct frame *frame;

	for (size_t i = 0; (frame = kernel_frame(stacks, wait->waker_stack, i)); i++)
		for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
			if (has_prefix(frame->name, kinds[kind].prefixes))
				return kinds[kind].cause;
	/* A plain user's recording has no kernel stacks. */
	return call && strstr(call, "nanosleep") ? CAUSE_TIMER : CAUSE_INTERRUPT;
}

static enum cause find_cause(struct stack_table *stacks, const struct wait *wait)
{
	unsigned int context = wait->waker.context;
	enum cause kind;

	if (wait->python_flags & PMUTAP_PYTHON_AWAITS_GIL)
		return CAUSE_GIL;
	if (!wait->waker.size)
		return !wait->info.woken ? CAUSE_STILL_WAITING :
		       wait->info.woken == wait->info.start ? CAUSE_PREEMPTED : CAUSE_NOT_RECORDED;
	if (context == PMUTAP_WAKER_SOFTIRQ && is_own_softirq(stacks, wait))
		context = PMUTAP_WAKER_THREAD;
	if (context != PMUTAP_WAKER_THREAD) {
		kind = kind_of_interrupt(stacks, wait);
		/* Kernel threads finish much of the interrupts' work, and on PREEMPT_RT all of it. */
		if (context != PMUTAP_WAKER_KERNEL_THREAD || kind != CAUSE_INTERRUPT)
			return kind;
	}
	return *wait->waker.comm ? CAUSE_THREAD : CAUSE_HIDDEN;
}

enum cause cause_of(struct stack_table *stacks, struct wait *wait)
{
	if (!wait->cause)
		wait->cause = find_cause(stacks, wait);
	return wait->cause;
}

const char *cause_name(enum cause cause)
{
	static const char * const names[NR_CAUSES] = {
		[CAUSE_PREEMPTED]	= "[preempted]",
		[CAUSE_STILL_WAITING]	= "[still waiting]",
		[CAUSE_NOT_RECORDED]	= "[waker not recorded]",
		[CAUSE_HIDDEN]		= "[another user]",
		[CAUSE_GIL]		= "[GIL]",
		[CAUSE_TIMER]		= "[timer]",
		[CAUSE_DISK]		= "[disk]",
		[CAUSE_NETWORK]		= "[network]",
		[CAUSE_INTERRUPT]	= "[interrupt]",
	};

	return names[cause];
}
