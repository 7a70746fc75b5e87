// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "output/wait_text.h"
#include "profile/cause.h"
#include "profile/place.h"

static const char *function_of(struct stack_table *stacks, struct kept_stack stack, bool in_program)
{
	struct frame_list frames = {};
	const struct frame *frame;

	stack_table_name(stacks);
	stack_frames(stacks, stack.locations, stack.depth, &frames);
	frame = frames.frames[self_frame(&frames, in_program)];
	free(frames.frames);
	return frame->dso->kind == DSO_UNMAPPED ? intern("") : frame->function;
}

static const char *object_of(const struct pmutap_wait_info *info, const char *call)
{
	if (!strncmp(call, "futex", strlen("futex")))
		return intern_printf("%#llx", info->argument);
	if (S_ISFIFO(info->mode) && !*info->name)
		return intern_printf("pipe:[%llu]", info->inode);
	if (S_ISSOCK(info->mode))
		return intern_printf("socket:[%llu]%s%s", info->inode, *info->name ? " " : "", info->name);
	if (*info->name == '[')
		return intern_printf("fd %u %s", (unsigned int)info->argument, info->name);
	if (!*info->name)
		return intern("");
	return intern_printf("%s %s", S_ISFIFO(info->mode) ? "pipe" : S_ISDIR(info->mode) ? "directory" :
				      S_ISREG(info->mode) ? "file" : "device", info->name);
}

struct wait_text wait_text(struct stack_table *stacks, struct wait *wait)
{
	enum cause cause = cause_of(stacks, wait);
	struct wait_text text = {
		.place = function_of(stacks, *wait->stack, true),
		.call = cause == CAUSE_PREEMPTED ? intern("a CPU") : wait_call(wait) ?: intern("no system call"),
		.waker_kind = intern(cause == CAUSE_THREAD ? wait->waker.comm : cause_name(cause)),
		.from = intern(""),
	};

	text.object = cause == CAUSE_PREEMPTED ? intern("") :
		      cause == CAUSE_GIL ? intern("of the GIL") : object_of(&wait->info, text.call);
	text.on = *text.object ? intern_printf("%s %s", text.call, text.object) : text.call;
	text.waker = cause != CAUSE_THREAD ? text.waker_kind :
		     intern_printf("%d:%s", wait->waker_thread->tid, text.waker_kind);
	if (wait->waker.size && cause != CAUSE_HIDDEN && cause != CAUSE_GIL && wait->waker_stack->depth > 1)
		text.from = function_of(stacks, waker_stack(stacks, wait), cause == CAUSE_THREAD);
	return text;
}
