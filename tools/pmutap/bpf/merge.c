// SPDX-License-Identifier: GPL-2.0-only
/*
 * The BPF program tells stacks apart by their addresses, and the longer a run is, the more
 * of a function's instructions it sees.  So here each address at which code was interrupted
 * is moved to the start of its function, and stacks that are then equal are summed.  Return
 * addresses stay as they are, because there are few of them and they give the line of each
 * call.
 *
 * An address refers to whatever was mapped there when its stack was first seen.  So the
 * stacks are sorted by time among the side-band records and replayed, as a reader would do
 * it.
 */
#include <stdlib.h>
#include <string.h>

#include "bpf/merge.h"
#include "bpf/sums.h"
#include "perfdata/event.h"
#include "perfdata/order.h"
#include "unwind/unwind.h"
#include "util/alloc.h"

/* Of side-band records.  Processes that come and go for days must not fill our memory. */
#define MAX_NOTED_BYTES	(32 << 20)

struct merger {
	struct event event;
	struct machine machine;
	struct order order;
	size_t noted_bytes;
	uint64_t horizon;		/* from this time on, mappings are not known */
	struct kallsyms kallsyms;
	bool has_kallsyms;
	struct dict sums;
};

/* A stack that waits for its turn among the records. */
struct counted {
	struct perf_event_header header;
	struct sum sum;
	__u64 frames[2 * MAX_DEPTH];
};

static __u64 kernel_start(struct merger *merger, __u64 address)
{
	const struct range *function;

	if (!merger->has_kallsyms) {
		FILE *file = fopen("/proc/kallsyms", "re");

		kallsyms_read(&merger->kallsyms, file, NULL);
		if (file)
			fclose(file);
		merger->has_kallsyms = true;
	}
	function = range_table_find(&merger->kallsyms.symbols, address);
	return function ? function->start : address;
}

/* Zero if it is not known.  Without a build id, the file at that path may be another. */
static __u64 user_start(struct merger *merger, const struct address_space *space, __u64 address)
{
	uint64_t linked = address;
	struct dso *dso = machine_resolve(&merger->machine, space, &linked);
	struct image *image = dso->file.id.size ? dso_image(dso, &linked) : NULL;
	const struct range *function = image ? image_function(image, linked) : NULL;

	return function ? address - (linked - function->start) : 0;
}

/* Or NULL.  On the kernel's perf, a marker may come first. */
static __u64 *innermost(__u64 *frames, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (frames[i] < PERF_CONTEXT_MAX)
			return &frames[i];
	return NULL;
}

static void coarsen_kernel_part(struct merger *merger, struct stack *stack)
{
	__u64 *pc = innermost(stack->frames, stack->nr_kernel);
	__u64 start = kernel_start(merger, stack->ip);

	if (pc && *pc == stack->ip)
		*pc = start;
	stack->ip = start;
}

static void coarsen_user_part(struct merger *merger, const struct address_space *space,
			      struct stack *stack)
{
	__u64 *frames = stack->frames + stack->nr_kernel;
	__u64 *pc = innermost(frames, stack->nr_user), start;

	if (!pc && !stack->in_user)
		return;
	start = user_start(merger, space, pc ? *pc : stack->ip);
	if (start && stack->in_user)
		stack->ip = start;
	if (!start || !pc)
		return;
	/* Every function is frameless at its start, so a reader will believe any link that stays. */
	if (stack->link && ((pc + 1 < frames + stack->nr_user && pc[1] == stack->link) ||
			    !unwind_is_frameless(&merger->machine, space, *pc, stack->link)))
		stack->link = 0;
	*pc = start;
}

static void add_to_sum(struct merger *merger, const struct weighted_format *format,
		       const struct counted *counted)
{
	const struct stack_tally *tally = &counted->sum.tally;
	const struct stack_key *key = &counted->sum.key;
	struct thread *thread = machine_thread(&merger->machine, key->pid, key->tid);
	struct stack stack = {
		.format = format,
		.thread = thread->label,
		.ip = tally->ip,
		.link = tally->link,
		.nr_kernel = tally->nr_kernel,
		.nr_user = tally->nr_user,
		.in_user = tally->in_user,
	};

	memcpy(stack.frames, counted->frames, counted->header.size - offsetof(struct counted, frames));
	if (!stack.in_user)
		coarsen_kernel_part(merger, &stack);
	if (tally->time < merger->horizon)
		coarsen_user_part(merger, thread->space, &stack);
	else
		stack.apart = key->hash;
	sums_add(&merger->sums, &stack, &counted->sum);
}

/* @note is a stack's format, or the DSO that a record maps. */
static void replay(void *context, const struct perf_event_header *record, void *note)
{
	struct merger *merger = context;

	if (record->type == PERF_RECORD_SAMPLE)
		add_to_sum(merger, note, (const void *)record);
	else
		machine_apply(&merger->machine, record, note);
}

struct merger *merger_new(const struct perf_event_attr *attr)
{
	struct merger *merger = xcalloc(1, sizeof(*merger));

	merger->event.attr = *attr;
	machine_init(&merger->machine, &(struct symbol_options){});
	merger->order = (struct order){ .deliver = replay, .context = merger };
	merger->horizon = UINT64_MAX;
	merger->sums = NO_SUMS;
	return merger;
}

void merger_free(struct merger *merger)
{
	if (!merger)
		return;
	dict_clear(&merger->sums);
	kallsyms_free(&merger->kallsyms);
	order_free(&merger->order);
	machine_free(&merger->machine);
	free(merger);
}

void merger_note(struct merger *merger, const struct perf_event_header *record)
{
	uint64_t time;

	if (record->type >= PERFDATA_RECORD_FIRST)
		return;
	/* A record without a time is not held. */
	time = record_time(&merger->event, record);
	merger->noted_bytes += time ? record->size : 0;
	if (time && merger->noted_bytes > MAX_NOTED_BYTES)
		merger->horizon = min(merger->horizon, time);
	else
		order_add(&merger->order, record, time, machine_mapped_dso(&merger->machine, record));
}

void merger_add(struct merger *merger, const struct weighted_format *format,
		const struct stack_key *key, const struct stack_tally *tally, const __u64 *frames)
{
	size_t size = (tally->nr_kernel + tally->nr_user) * sizeof(*frames);
	struct counted counted;

	counted.header = (struct perf_event_header){
		.type = PERF_RECORD_SAMPLE, .size = offsetof(struct counted, frames) + size,
	};
	counted.sum = (struct sum){ *key, *tally };
	memcpy(counted.frames, frames, size);
	order_add(&merger->order, &counted.header, tally->time, (void *)format);
}

size_t merger_flush(struct merger *merger, weighted_fn fn, void *context)
{
	order_flush(&merger->order);
	sums_gather_rare(&merger->sums);
	return sums_write(&merger->sums, fn, context);
}
