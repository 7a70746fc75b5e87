// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "bounds.h"
#include "wait/object.h"
#include "wait/saved_stacks.h"

/* The bytes saved for events without privilege.  Only one of those scans at a time. */
static atomic_long_t restricted_bytes;

/* Room in an echo for all but the frames: the fields of one word, and what the thread waits on. */
#define ECHO_FIELDS	(20 * sizeof(u64) + sizeof(struct pmutap_wait_info))

static bool over_limit(void)
{
	return atomic_long_read(&restricted_bytes) >= PMUTAP_MAX_SAVED_STACK_BYTES;
}

/* A sample with a copy of the stack costs little more to build again than to copy. */
static size_t echo_room(unsigned int nr_kernel, const struct pmutap_snapshot *user)
{
	size_t room = ECHO_FIELDS + nr_kernel * sizeof(u64);

	if (user)
		room += pmutap_snapshot_size(user) - sizeof(*user);
	return room > PMUTAP_MAX_ECHO_BYTES || (user && (user->cut || user->stack_bytes)) ? 0 : room;
}

static struct pmutap_saved_stacks *pack(const u64 *kernel, unsigned int nr_kernel,
					const struct pmutap_snapshot *user, bool restricted)
{
	size_t user_size = user ? pmutap_snapshot_size(user) : 0;
	size_t room = restricted && over_limit() ? 0 : echo_room(nr_kernel, user);
	struct pmutap_saved_stacks *saved;
	size_t size = struct_size(saved, frames, nr_kernel) + user_size + room;

	saved = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!saved)
		return NULL;

	saved->charged = restricted ? size : 0;
	atomic_long_add(saved->charged, &restricted_bytes);
	saved->echo = (struct pmutap_echo){ .room = room, .record = (void *)saved + size - room };
	saved->stacks.nr_kernel = nr_kernel;
	saved->stacks.kernel = memcpy(saved->frames, kernel, nr_kernel * sizeof(u64));
	if (user)
		saved->stacks.user = memcpy(saved->frames + nr_kernel, user, user_size);
	return saved;
}

struct pmutap_depth pmutap_saved_stacks_limit(struct pmutap_depth depth)
{
	/* What is left is small beside the kernel stack of the thread that it is for. */
	if (over_limit()) {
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
		if (walker->copies && restricted && over_limit())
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
