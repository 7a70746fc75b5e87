// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "bounds.h"
#include "wait/object.h"
#include "wait/saved_stacks.h"

/* The bytes saved for events without privilege.  Only one of those scans at a time. */
static atomic_long_t restricted_bytes;

static struct pmutap_saved_stacks *pack(const u64 *kernel, unsigned int nr_kernel,
					const struct pmutap_snapshot *user, bool restricted)
{
	size_t user_size = user ? pmutap_snapshot_size(user) : 0;
	struct pmutap_saved_stacks *saved;
	size_t size = struct_size(saved, frames, nr_kernel) + user_size;

	saved = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!saved)
		return NULL;

	saved->charged = restricted ? size : 0;
	atomic_long_add(saved->charged, &restricted_bytes);
	saved->stacks.nr_kernel = nr_kernel;
	saved->stacks.kernel = memcpy(saved->frames, kernel, nr_kernel * sizeof(u64));
	if (user)
		saved->stacks.user = memcpy(saved->frames + nr_kernel, user, user_size);
	return saved;
}

static bool over_limit(bool restricted)
{
	return restricted && atomic_long_read(&restricted_bytes) >= PMUTAP_MAX_SAVED_STACK_BYTES;
}

struct pmutap_depth pmutap_saved_stacks_limit(struct pmutap_depth depth, bool restricted)
{
	/* What is left is small beside the kernel stack of the thread that it is for. */
	if (over_limit(restricted)) {
		depth.frames = min_t(unsigned int, depth.frames, PMUTAP_DEFAULT_STACK);
		depth.bytes = 0;
	}
	return depth;
}

struct pmutap_saved_stacks *pmutap_saved_stacks_create(struct task_struct *task,
						       struct pt_regs *regs,
						       const u64 *kernel, unsigned int nr_kernel,
						       const struct pmutap_walker *walker,
						       struct pmutap_depth depth, bool restricted)
{
	struct pmutap_snapshot *user = NULL;
	struct pmutap_saved_stacks *saved;

	if (regs) {
		user = pmutap_snapshot_take(task, regs, walker, depth.frames, depth.bytes, false);
		if (!user)
			return NULL;
		if (walker->copies && over_limit(restricted))
			user->stack_bytes = 0;
	}
	saved = pack(kernel, nr_kernel, user, restricted);
	kvfree(user);
	if (saved) {
		saved->walker = walker->id;
		saved->depth = depth;
		pmutap_wait_describe(&saved->stacks.object, task, regs);
	}
	return saved;
}

struct pmutap_saved_stacks *pmutap_saved_stacks_find(struct pmutap_saved_stacks *list,
						     const struct pmutap_walker *walker, u64 since)
{
	while (list && (list->walker != walker->id || list->since != since))
		list = list->next;
	return list;
}

/* Sessions come and go during a long wait, so the oldest entries go too. */
struct pmutap_saved_stacks *pmutap_saved_stacks_keep(struct pmutap_saved_stacks **list,
						     struct pmutap_saved_stacks *saved)
{
	struct pmutap_saved_stacks *useless = NULL, *entry, **link = &saved->next;
	unsigned int kept = 1;

	saved->next = *list;
	*list = saved;
	while ((entry = *link)) {
		if (entry->since == saved->since && entry->walker != saved->walker &&
		    kept++ < PMUTAP_MAX_WALL_PER_THREAD) {
			link = &entry->next;
		} else {
			*link = entry->next;
			entry->next = useless;
			useless = entry;
		}
	}
	return useless;
}

void pmutap_saved_stacks_free(struct pmutap_saved_stacks *saved)
{
	while (saved) {
		struct pmutap_saved_stacks *next = saved->next;

		atomic_long_sub(saved->charged, &restricted_bytes);
		kvfree(saved);
		saved = next;
	}
}
