// SPDX-License-Identifier: GPL-2.0-only
/* The stacks that the wall clock keeps of a thread for as long as it stays off the CPU. */
#include <linux/slab.h>

#include "bounds.h"
#include "wait/saved_stacks.h"

/* What is kept for events without privilege.  Their sweeps take turns. */
static atomic_long_t restricted_bytes;

static struct pmutap_parked *pack(const u64 *kernel, unsigned int nr_kernel,
				  const struct pmutap_snapshot *user, bool restricted)
{
	size_t user_size = user ? struct_size(user, data, user->nr_frames) + user->stack_bytes : 0;
	struct pmutap_parked *parked;
	size_t size = struct_size(parked, frames, nr_kernel) + user_size;

	parked = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!parked)
		return NULL;

	parked->charged = restricted ? size : 0;
	atomic_long_add(parked->charged, &restricted_bytes);
	parked->stacks.nr_kernel = nr_kernel;
	parked->stacks.kernel = memcpy(parked->frames, kernel, nr_kernel * sizeof(u64));
	if (user)
		parked->stacks.user = memcpy(parked->frames + nr_kernel, user, user_size);
	return parked;
}

struct pmutap_depth pmutap_parked_depth(const struct pmutap_event *event)
{
	struct pmutap_depth depth = { event->stream.max_stack, event->stream.stack_user };

	/* What is left is small beside the kernel stack of the thread that it is for. */
	if (event->restricted && atomic_long_read(&restricted_bytes) >= PMUTAP_MAX_PARKED_BYTES) {
		depth.frames = min_t(unsigned int, depth.frames, PMUTAP_DEFAULT_STACK);
		depth.bytes = 0;
	}
	return depth;
}

struct pmutap_parked *pmutap_parked_create(const struct pmutap_event *event,
					   struct pmutap_depth depth,
					   struct task_struct *task, struct pt_regs *regs,
					   const u64 *kernel, unsigned int nr_kernel)
{
	struct pmutap_snapshot *user = NULL;
	struct pmutap_parked *parked;

	if (regs) {
		user = pmutap_snapshot_take(task, regs, depth.frames, depth.bytes, false);
		if (!user)
			return NULL;
	}
	parked = pack(kernel, nr_kernel, user, event->restricted);
	kvfree(user);
	if (parked)
		parked->depth = depth;
	return parked;
}

void pmutap_parked_free(struct pmutap_parked *parked)
{
	if (parked)
		atomic_long_sub(parked->charged, &restricted_bytes);
	kvfree(parked);
}
