// SPDX-License-Identifier: GPL-2.0-only
/*
 * Call chains follow the frame pointer.  Code that is built without one may leave
 * anything in that register, so each frame must lie above the one before it, and the
 * first a little above the stack pointer.  That ends a false chain without the cost of
 * a fault, and bounds every walk.
 */
#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "compat/mm.h"
#include "compat/uaccess.h"
#include "unwind/patience.h"
#include "unwind/user_stack.h"

#define NATIVE_FRAME	(2 * sizeof(u64))

/* How far the first frame may lie above the stack pointer. */
#define MAX_FIRST_FRAME	SZ_64M

/* Where this CPU's latest walk by tables stopped. */
static DEFINE_PER_CPU(struct pmutap_stack_copy, unfinished);

static __always_inline bool first_frame_plausible(u64 fp, u64 sp)
{
	return fp - sp < MAX_FIRST_FRAME;
}

/* Any layout, through any way of reading. */
static void walk_slowly(struct pmutap_walk *walk, struct pt_regs *regs, pmutap_read_fn *read,
			void *source)
{
	static const struct pmutap_frame_layout native = { .word = 8, .size = NATIVE_FRAME };
	static const struct pmutap_frame_layout compat = PMUTAP_COMPAT_FRAME;
	const struct pmutap_frame_layout *layout = pmutap_arch_compat(regs) ? &compat : &native;
	u64 fp = pmutap_arch_user_fp(regs), floor = user_stack_pointer(regs);
	union {
		u64 wide[2];
		u32 narrow[3];
	} frame;

	if (!pmutap_walk_add(walk, instruction_pointer(regs)) || !first_frame_plausible(fp, floor))
		return;

	while (fp >= floor && fp < TASK_SIZE_MAX && IS_ALIGNED(fp, layout->word)) {
		if (read(source, &frame, fp - layout->below, layout->size) != layout->size) {
			walk->cut = PMUTAP_CUT_FAULT;
			return;
		}
		if (!pmutap_walk_add(walk, layout == &native ?
					   frame.wide[1] & pmutap_arch_address_mask() :
					   frame.narrow[layout->size / sizeof(u32) - 1]))
			return;
		floor = fp + 1;
		fp = layout == &native ? frame.wide[0] : frame.narrow[0];
	}
}

/* The same walk for the common case, inside one window of user access. */
static __always_inline void walk_native(struct pmutap_walk *walk, u64 fp)
{
	const u64 limit = TASK_SIZE_MAX - NATIVE_FRAME, mask = pmutap_arch_address_mask();
	u64 *next = walk->next, *end = walk->end;
	u64 last, ip = 0;
	long fault = 0;

	if (!pmutap_arch_may_be_frame(fp))
		return;
	pmutap_arch_open_user();
	do {
		const u64 __user *frame = (const u64 __user *)pmutap_arch_user_nospec(fp, limit);

		if (unlikely(next == end)) {
			walk->cut = PMUTAP_CUT_DEPTH;
			break;
		}
		last = fp;
		pmutap_get_user_pair(frame, &fp, &ip, &fault);
		*next++ = ip & mask;
	} while (likely((fp > last) & pmutap_arch_may_be_frame(fp)));
	user_read_access_end();

	if (unlikely(fault)) {
		walk->cut = PMUTAP_CUT_FAULT;
		next--;
	}
	walk->next = next;
}

static __always_inline bool mm_is_current(void)
{
	return !in_nmi() || pmutap_arch_mm_is_current();
}

size_t pmutap_user_copy(void *to, u64 from, size_t size)
{
	const void __user *source = (const void __user *)from;
	struct pmutap_nofault saved;
	size_t left;

	if (from >= TASK_SIZE_MAX || !mm_is_current())
		return 0;
	size = min_t(u64, size, TASK_SIZE_MAX - from);

	/* Raw, because hardened usercopy takes a lock to check a vmalloc address. */
	pmutap_nofault_begin(&saved);
	barrier_nospec();
	left = raw_copy_from_user(to, source, size);
	pmutap_nofault_end(&saved);
	return size - left;
}

static size_t read_current(void *unused, void *to, u64 from, size_t size)
{
	return pmutap_user_copy(to, from, size);
}

void pmutap_user_walk(struct pmutap_walk *walk, struct pt_regs *regs)
{
	u64 fp = pmutap_arch_user_fp(regs);
	struct pmutap_nofault saved;

	if (unlikely(pmutap_arch_compat(regs) || !mm_is_current())) {
		walk_slowly(walk, regs, read_current, NULL);
		return;
	}
	if (!pmutap_walk_add(walk, instruction_pointer(regs)) ||
	    !first_frame_plausible(fp, user_stack_pointer(regs)))
		return;

	pmutap_nofault_begin(&saved);
	walk_native(walk, fp);
	pmutap_nofault_end(&saved);
}

void pmutap_user_walk_by(struct pmutap_walk *walk, struct pt_regs *regs,
			 const struct pmutap_walker *walker)
{
	if (unlikely(pmutap_arch_compat(regs) || !mm_is_current()))
		walk_slowly(walk, regs, read_current, NULL);
	else
		pmutap_table_walk(walk, walker, regs, raw_cpu_ptr(&unfinished));
}

void pmutap_user_python(struct pmutap_python_result *result, struct pt_regs *regs,
			const struct pmutap_walker *walker)
{
	if (!pmutap_arch_compat(regs) && mm_is_current() && !current->in_execve)
		pmutap_walk_python(result, walker, regs, read_current);
}

/*
 * A large frame can hold pages that were never touched, with callers beyond them.  Such a page
 * is filled with ones, which no walk takes for an address.  Returns the end of what was read.
 */
static size_t copy_over_holes(void *to, u64 from, size_t size, pmutap_read_fn *read, void *source)
{
	size_t done = 0, end = 0;

	while (done < size) {
		size_t copied = read(source, to + done, from + done, size - done), hole;

		done += copied;
		end = copied ? done : end;
		hole = min_t(size_t, size - done, PAGE_SIZE - offset_in_page(from + done));
		memset(to + done, 0xff, hole);
		done += hole;
	}
	return end;
}

static void *put_rest(void *to, struct pmutap_stack_copy *rest, pmutap_read_fn *read, void *source)
{
	rest->stack_size = round_down(copy_over_holes(to, rest->registers[PMUTAP_REG_SP],
						      rest->stack_size, read, source), sizeof(u64));
	memcpy(to + rest->stack_size, rest, sizeof(*rest));
	return to + rest->stack_size + sizeof(*rest);
}

void *pmutap_user_copy_rest(void *to)
{
	return put_rest(to, raw_cpu_ptr(&unfinished), read_current, NULL);
}

static size_t read_faulting(void *unused, void *to, u64 from, size_t size)
{
	return size - copy_from_user(to, (const void __user *)from, size);
}

/* Another task's memory.  Frames are close together, so the last page is kept. */
struct remote {
	struct mm_struct *mm;
	struct page *page;
	u64 addr;
	unsigned int patience;
};

/* Waits little for the lock and not at all for the page: either could be held up for good. */
static bool remote_seek(struct remote *remote, u64 addr)
{
	if (remote->page && remote->addr == addr)
		return true;
	if (remote->page)
		put_page(remote->page);
	remote->page = NULL;
	remote->addr = addr;

	if (!remote->mm || !pmutap_mmap_lock_soon(remote->mm, &remote->patience))
		return false;
	remote->page = pmutap_get_present_page(remote->mm, addr);
	mmap_read_unlock(remote->mm);
	return remote->page;
}

static size_t read_remote(void *source, void *to, u64 from, size_t size)
{
	struct remote *remote = source;
	size_t done = 0;

	while (done < size && remote_seek(remote, (from + done) & PAGE_MASK)) {
		size_t offset = offset_in_page(from + done);
		size_t chunk = min(size - done, PAGE_SIZE - offset);

		memcpy(to + done, page_address(remote->page) + offset, chunk);
		done += chunk;
	}
	return done;
}

static void fill_snapshot(struct pmutap_snapshot *snap, const struct pmutap_walker *walker,
			  unsigned int max_frames, size_t stack_bytes, const struct pmutap_subject *of)
{
	struct pmutap_walk walk = { .next = snap->data, .end = snap->data + max_frames };
	struct pmutap_python_result python = { .room = max_frames };
	struct pmutap_stack_copy rest;
	bool whole = true;
	void *stack;

	if (!walker->tables || !of->mm || pmutap_arch_compat(&snap->regs)) {
		walk_slowly(&walk, &snap->regs, of->read, of->source);
	} else if (of->task != current && pmutap_is_hidden(of)) {
		walk.cut = PMUTAP_CUT_REACH;
	} else {
		pmutap_table_walk_slowly(&walk, walker, &snap->regs, &rest, of->task, of->mm,
					 of->read, of->source);
		python.frames = (void *)walk.next;
		if (pmutap_reads_python(walker))
			whole = pmutap_walk_python_slowly(&python, walker, &snap->regs, of);
	}
	snap->cut = walk.cut;
	snap->nr_frames = walk.next - snap->data;
	snap->python = python.stack;
	snap->lacks_python = !whole;

	stack = pmutap_snapshot_stack(snap);
	if (walk.cut == PMUTAP_CUT_TABLE && walker->copies)
		snap->stack_bytes = put_rest(stack, &rest, of->read, of->source) - stack;
	else
		snap->stack_bytes = of->read(of->source, stack, user_stack_pointer(&snap->regs),
					     stack_bytes);
}

struct pmutap_snapshot *pmutap_snapshot_take(struct task_struct *task, struct pt_regs *regs,
					     const struct pmutap_walker *walker,
					     unsigned int max_frames, size_t stack_bytes,
					     bool may_fault)
{
	size_t room = max_t(size_t, stack_bytes, walker->copies ? PMUTAP_MAX_REST : 0);
	struct remote remote = { .patience = PMUTAP_PATIENCE };
	struct pmutap_snapshot *snap;

	if (walker->python)
		room += max_frames * sizeof(struct pmutap_python_frame);
	snap = kvmalloc(struct_size(snap, data, max_frames) + room, GFP_KERNEL | __GFP_NOWARN);
	if (!snap)
		return NULL;
	snap->regs = *regs;

	if (may_fault) {
		fill_snapshot(snap, walker, max_frames, stack_bytes,
			      &(struct pmutap_subject){ task, task->mm, walker->restricted, read_faulting });
		return snap;
	}

	remote.mm = get_task_mm(task);
	fill_snapshot(snap, walker, max_frames, stack_bytes,
		      &(struct pmutap_subject){ task, remote.mm, walker->restricted, read_remote, &remote });
	if (remote.page)
		put_page(remote.page);
	if (remote.mm)
		mmput_async(remote.mm);
	return snap;
}
