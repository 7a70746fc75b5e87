// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "bounds.h"
#include "encode/cgroup_id.h"
#include "encode/sample.h"

/* The count, two context markers and the mark of a cut. */
#define CHAIN_OVERHEAD	4

/* The most that can follow a user stack: its size, four fields, and more registers than there are. */
#define AFTER_STACK	((1 + 4 + 1 + 63) * sizeof(u64))

#define AFTER_CHAIN	(PMUTAP_SAMPLE_TAIL & ~(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN))

#define NO_DATA_SOURCE	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | \
			 PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

static u32 max_sample_size(const struct pmutap_encoder *encoder)
{
	/* The header, and one word of every field. */
	size_t words = 1 + hweight64(encoder->sample_type);

	if (encoder->sample_type & PERF_SAMPLE_CALLCHAIN)
		words += encoder->max_stack + CHAIN_OVERHEAD;
	words += hweight64(encoder->regs_user) + hweight64(encoder->regs_intr);
	if (encoder->stack_user)
		words += encoder->stack_user / sizeof(u64) + 1;
	return min(words * sizeof(u64), PMUTAP_MAX_RECORD);
}

void pmutap_encoder_init(struct pmutap_encoder *encoder, const struct pmutap_attr *attr,
			 const struct pmutap_options *options)
{
	u64 type = attr->sample_type;

	encoder->sample_type = type;
	encoder->wakeup_events = attr->watermark ? 0 : attr->wakeup_events;
	encoder->regs_user = type & PERF_SAMPLE_REGS_USER ? attr->sample_regs_user : 0;
	/* From this one register a reader would add a leaf's caller, which tables have found already. */
	if (options->flags & PMUTAP_F_TABLES && type & PERF_SAMPLE_CALLCHAIN &&
	    encoder->regs_user == PMUTAP_ARCH_LINK_REG)
		encoder->regs_user = 0;
	encoder->regs_intr = type & PERF_SAMPLE_REGS_INTR ? attr->sample_regs_intr : 0;
	encoder->stack_user = type & PERF_SAMPLE_STACK_USER ? attr->sample_stack_user : 0;
	if (type & PERF_SAMPLE_CALLCHAIN)
		encoder->max_stack = attr->sample_max_stack ?: PMUTAP_DEFAULT_STACK;
	if (type & PERF_SAMPLE_TIME)
		encoder->time_at = 1 + hweight64(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							 PERF_SAMPLE_TID));
	if (type & PERF_SAMPLE_PERIOD)
		encoder->period_at = hweight64(type & PMUTAP_SAMPLE_HEAD);
	encoder->sample_id_all = attr->sample_id_all;
	encoder->kernel_chain = !attr->exclude_callchain_kernel;
	encoder->user_chain = !attr->exclude_callchain_user;
	encoder->mark_cut = options->flags & PMUTAP_F_MARK_CUT;
	encoder->finish_stacks = options->flags & PMUTAP_F_FINISH_STACKS;
	encoder->max_sample = options->flags & (PMUTAP_F_COPY_STACKS | PMUTAP_F_PYTHON) ?
			      PMUTAP_MAX_RECORD : max_sample_size(encoder);
}

/* Context markers do not count against the depth. */
static __always_inline void add_marker(struct pmutap_walk *walk, u64 marker)
{
	*walk->next++ = marker;
	walk->end++;
}

static void add_frames(struct pmutap_walk *walk, const u64 *frames, unsigned int nr,
		       enum pmutap_cut cut)
{
	size_t fitting = min_t(size_t, nr, walk->end - walk->next);

	memcpy(walk->next, frames, fitting * sizeof(*frames));
	walk->next += fitting;
	walk->cut = fitting < nr ? PMUTAP_CUT_DEPTH : cut;
}

static noinline void note_cut(struct pmutap_walk *walk, const struct pmutap_encoder *encoder,
			      struct pmutap_tally *tally)
{
	tally->cuts[walk->cut - 1]++;
	if (encoder->mark_cut)
		*walk->next++ = pmutap_cut_mark(walk->cut);
}

static u64 *put_chain(u64 *p, const struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		      struct pt_regs *regs, struct pt_regs *user_regs,
		      const struct pmutap_sample_extra *extra, enum pmutap_cut *cut)
{
	struct pmutap_walk walk = { .next = p + 1, .end = p + 1 + encoder->max_stack };
	const struct pmutap_snapshot *snap = extra ? extra->snapshot : NULL;

	if (!user_mode(regs) && encoder->kernel_chain) {
		add_marker(&walk, PERF_CONTEXT_KERNEL);
		if (extra && extra->kernel)
			add_frames(&walk, extra->kernel, extra->nr_kernel, PMUTAP_CUT_NONE);
		else
			pmutap_arch_walk_kernel(&walk, regs);
	}
	if (user_regs && encoder->user_chain && !walk.cut) {
		add_marker(&walk, PERF_CONTEXT_USER);
		if (snap)
			add_frames(&walk, snap->data, snap->nr_frames, snap->cut);
		else if (encoder->walker.tables)
			pmutap_user_walk_by(&walk, user_regs, &encoder->walker);
		else
			pmutap_user_walk(&walk, user_regs);
	}
	if (unlikely(walk.cut)) {
		if (walk.cut == PMUTAP_CUT_FAULT && encoder->finish_stacks && !extra &&
		    user_mode(regs))
			return NULL;
		note_cut(&walk, encoder, tally);
		*cut = walk.cut;
	}
	*p = walk.next - p - 1;
	return walk.next;
}

/* A 32-bit size and the data, padded with zeroes that the size includes. */
static u64 *put_raw(u64 *p, const void *raw, u32 size)
{
	size_t words = DIV_ROUND_UP(sizeof(u32) + size, sizeof(u64));

	p[words - 1] = 0;
	p[0] = pmutap_pair(words * sizeof(u64) - sizeof(u32), 0);
	if (size)
		memcpy((u32 *)p + 1, raw, size);
	return p + words;
}

static u64 *put_regs(u64 *p, struct pt_regs *regs, u64 mask)
{
	if (!regs || !mask) {
		*p++ = PERF_SAMPLE_REGS_ABI_NONE;
		return p;
	}
	*p++ = user_mode(regs) && pmutap_arch_compat(regs) ? PERF_SAMPLE_REGS_ABI_32 :
							     PERF_SAMPLE_REGS_ABI_64;
	for (; mask; mask &= mask - 1)
		*p++ = pmutap_arch_reg(regs, __ffs64(mask));
	return p;
}

static u64 *put_stack(u64 *p, const u64 *record, size_t size, struct pt_regs *user_regs,
		      const struct pmutap_snapshot *snap)
{
	size_t used = (p + 1 - record) * sizeof(u64), copied;

	size = user_regs ? min(size, PMUTAP_MAX_RECORD - AFTER_STACK - used) : 0;
	*p++ = size;
	if (!size)
		return p;

	if (snap) {
		copied = min_t(size_t, size, snap->stack_bytes);
		memcpy(p, pmutap_snapshot_stack(snap), copied);
	} else {
		copied = pmutap_user_copy(p, user_stack_pointer(user_regs), size);
	}
	/* The scratch buffer has held other users' records. */
	memset((void *)p + copied, 0, size - copied);
	p += size / sizeof(u64);
	*p++ = copied;
	return p;
}

static struct pt_regs *find_user_regs(struct pt_regs *regs, const struct pmutap_sample_extra *extra)
{
	if (user_mode(regs))
		return regs;
	if (extra && extra->snapshot)
		return &extra->snapshot->regs;
	if (extra && (extra->task != current || extra->kernel_only))
		return NULL;
	return pmutap_user_regs(current);
}

/*
 * Writes nothing unless the thread has Python frames.  They may take @room bytes.  With @may_defer,
 * returns NULL if some of the interpreter's memory has to be read in first.
 */
static noinline u64 *put_python(u64 *p, size_t room, const struct pmutap_encoder *encoder,
				struct pt_regs *user_regs, const struct pmutap_snapshot *snap, bool may_defer)
{
	struct pmutap_python_result python = { (void *)p };
	struct pmutap_python_stack *stack = &python.stack;

	python.room = min_t(size_t, encoder->max_stack, (room - sizeof(*stack)) / sizeof(*python.frames));
	if (snap) {
		*stack = snap->python;
		stack->flags |= stack->nr_frames > python.room ? PMUTAP_PYTHON_TOO_DEEP : 0;
		stack->nr_frames = min(stack->nr_frames, python.room);
		memcpy(p, pmutap_snapshot_python(snap), stack->nr_frames * sizeof(*python.frames));
	} else {
		pmutap_user_python(&python, user_regs, &encoder->walker);
	}
	if (python.faulted && may_defer)
		return NULL;
	if (!stack->nr_frames)
		return p;
	stack->frame_size = sizeof(*python.frames);
	stack->size = sizeof(*stack);
	return memcpy(python.frames + stack->nr_frames, stack, sizeof(*stack)) + sizeof(*stack);
}

/* Copies leave an eighth of the ring free, so that they cost no other sample its place. */
static noinline struct pmutap_built put_copy(struct pmutap_built built,
					     const struct pmutap_encoder *encoder,
					     struct pmutap_tally *tally,
					     const struct pmutap_snapshot *snap)
{
	struct pmutap_ring *ring = pmutap_output_ring(&encoder->output);

	if (!ring || !pmutap_ring_has_room(ring, ring->size / 8 + PMUTAP_MAX_RECORD) ||
	    (snap && !snap->stack_bytes))
		return built;
	if (snap)
		built.end = memcpy(built.end, pmutap_snapshot_stack(snap), snap->stack_bytes) +
			    snap->stack_bytes;
	else
		built.end = pmutap_user_copy_rest(built.end);
	tally->stacks_copied++;
	built.type = PMUTAP_RECORD_PARTIAL_SAMPLE;
	return built;
}

static noinline u64 *put_after_chain(u64 *p, const u64 *record, const struct pmutap_encoder *encoder,
				     struct pt_regs *regs, struct pt_regs *user_regs,
				     const struct pmutap_sample_extra *extra)
{
	const u64 type = encoder->sample_type;

	if (type & PERF_SAMPLE_RAW)
		p = put_raw(p, extra ? extra->raw : NULL, extra ? extra->raw_size : 0);
	if (type & PERF_SAMPLE_REGS_USER)
		p = put_regs(p, user_regs, encoder->regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		p = put_stack(p, record, encoder->stack_user, user_regs,
			      extra ? extra->snapshot : NULL);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		*p++ = extra ? extra->weight : 0;
	if (type & PERF_SAMPLE_DATA_SRC)
		*p++ = NO_DATA_SOURCE;
	if (type & PERF_SAMPLE_TRANSACTION)
		*p++ = 0;
	if (type & PERF_SAMPLE_REGS_INTR)
		p = put_regs(p, regs, encoder->regs_intr);
	if (type & PERF_SAMPLE_CGROUP)
		*p++ = pmutap_sampled_cgroup_id(extra ? extra->task : current);
	return p;
}

struct pmutap_built pmutap_sample_put_tail(u64 *p, u64 *record, const struct pmutap_encoder *encoder,
					   struct pmutap_tally *tally, struct pt_regs *regs,
					   const struct pmutap_sample_extra *extra)
{
	struct pt_regs *user_regs = find_user_regs(regs, extra);
	const u64 type = encoder->sample_type;
	struct pmutap_built built;
	enum pmutap_cut cut = PMUTAP_CUT_NONE;
	bool partial;

	if (type & PERF_SAMPLE_READ) {
		memcpy(p, extra->values, extra->nr_values * sizeof(u64));
		p += extra->nr_values;
	}
	if (type & PERF_SAMPLE_CALLCHAIN) {
		p = put_chain(p, encoder, tally, regs, user_regs, extra, &cut);
		if (!p)
			return (struct pmutap_built){};
	}
	if (unlikely(type & AFTER_CHAIN))
		p = put_after_chain(p, record, encoder, regs, user_regs, extra);

	built = (struct pmutap_built){ p, PERF_RECORD_SAMPLE, .cut = cut };
	partial = unlikely(cut == PMUTAP_CUT_TABLE) && encoder->walker.copies;
	if (unlikely(pmutap_reads_python(&encoder->walker)) && user_regs) {
		size_t used = (p - record) * sizeof(u64) + (partial ? PMUTAP_MAX_REST : 0);
		/* A cut has been counted already. */
		bool may_defer = encoder->finish_stacks && !extra && user_mode(regs) && !cut;

		if (used + sizeof(struct pmutap_python_stack) < PMUTAP_MAX_RECORD)
			built.end = put_python(p, PMUTAP_MAX_RECORD - used, encoder, user_regs,
					       extra ? extra->snapshot : NULL, may_defer);
		built.misc = built.end != p ? PMUTAP_RECORD_MISC_PYTHON : 0;
	}
	if (unlikely(partial))
		return put_copy(built, encoder, tally, extra ? extra->snapshot : NULL);
	return built;
}

enum pmutap_outcome pmutap_sample_write(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
					struct pt_regs *regs, u64 period, u64 now,
					const struct pmutap_sample_extra *extra)
{
	return __pmutap_sample_write(encoder, tally, regs, period, now, extra);
}

/* A task can change its cgroup without running. */
void pmutap_echo_keep(struct pmutap_echo *echo, const struct pmutap_encoder *encoder,
		      const u64 *record, size_t size)
{
	if (size > echo->room || encoder->sample_type & PERF_SAMPLE_CGROUP)
		return;
	memcpy(echo->record, record, size);
	echo->size = size;
	echo->id = encoder->id;
}

enum pmutap_outcome pmutap_echo_write(const struct pmutap_echo *echo, struct pmutap_encoder *encoder,
				      const struct pmutap_tally *tally, u64 period, u64 now)
{
	struct pmutap_ring *ring = pmutap_output_ring(&encoder->output);
	u64 *window, *record;

	if (unlikely(!ring))
		return PMUTAP_LOST_NO_RING;

	window = pmutap_ring_window(ring, echo->size);
	record = memcpy(window ?: raw_cpu_read(pmutap_scratch), echo->record, echo->size);
	if (encoder->time_at)
		record[encoder->time_at] = unlikely(encoder->clock) ? encoder->clock() : now;
	if (encoder->period_at)
		record[encoder->period_at] = period;
	return pmutap_sample_commit(encoder, ring, tally, window, echo->size);
}
