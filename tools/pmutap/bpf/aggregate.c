// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bpf/aggregate.h"
#include "bpf/loader.h"
#include "bpf/weighted.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

#include "tally.skel.h"

/* The store has room for stacks of this depth on average. */
#define FRAMES_PER_STACK	32

struct aggregate {
	struct tally_bpf *bpf;
	struct weighted_format format;
	unsigned int stacks;
	struct store_chunk *store;
	size_t store_size;
	__u64 missing;		/* samples whose loss is yet to be written */
};

static struct tally_config configure(const struct aggregate *aggregate, __u64 flags)
{
	const struct perf_event_attr *attr = &aggregate->format.attr;
	__u32 depth = attr->sample_type & PERF_SAMPLE_CALLCHAIN ? aggregate->format.depth : 0;

	return (struct tally_config){
		.room = (__u64)aggregate->stacks * FRAMES_PER_STACK,
		.kernel_depth = attr->exclude_callchain_kernel ? 0 : depth,
		.user_depth = attr->exclude_callchain_user ? 0 : depth,
		.want_link = !!(attr->sample_type & PERF_SAMPLE_REGS_USER),
		.partial_mark = flags & PMUTAP_F_COPY_STACKS ? PMUTAP_FRAME_CUT_TABLE : 0,
		.have_task_regs = kernel_has_btf(),
	};
}

static int load(struct aggregate *aggregate, const struct predicate *predicate, __u64 flags)
{
	struct tally_bpf *bpf = tally_bpf__open();
	size_t chunks;
	void *store;

	if (!bpf)
		return fail("--aggregate: cannot open the program: %s", strerror(errno));
	aggregate->bpf = bpf;
	bpf->rodata_settings->rules = predicate->rules;
	bpf->rodata_settings->view = predicate->view;
	bpf->rodata_settings->config = configure(aggregate, flags);
	chunks = (bpf->rodata_settings->config.room - 1) / CHUNK_FRAMES + 1;
	aggregate->store_size = chunks * sizeof(*aggregate->store);
	bpf_map__set_max_entries(bpf->maps.tallies, aggregate->stacks);
	bpf_map__set_max_entries(bpf->maps.store, chunks);
	if (load_skeleton(bpf->skeleton, "--aggregate") ||
	    predicate_set_cgroups(predicate, bpf->maps.cgroups))
		return EXIT_FAILURE;

	store = mmap(NULL, aggregate->store_size, PROT_READ, MAP_SHARED,
		     bpf_map__fd(bpf->maps.store), 0);
	if (store == MAP_FAILED)
		return fail("--aggregate: cannot map the stacks: %s", strerror(errno));
	aggregate->store = store;
	return 0;
}

struct aggregate *aggregate_new(const struct predicate *predicate, unsigned int stacks,
				const struct perf_event_attr *attr, __u64 flags, __u64 id)
{
	struct aggregate *aggregate = xcalloc(1, sizeof(*aggregate));

	aggregate->stacks = stacks;
	aggregate->format = (struct weighted_format){
		.attr = *attr,
		.id = id,
		.depth = min(attr->sample_max_stack ?: MAX_DEPTH, MAX_DEPTH),
		.mark_cut = flags & PMUTAP_F_MARK_CUT,
	};
	if (kernel_lacks_atomics())
		pr_error("%s; record without it, and keep the file small with a lower -F", NO_AGGREGATION);
	else if (!load(aggregate, predicate, flags))
		return aggregate;
	aggregate_free(aggregate);
	return NULL;
}

void aggregate_free(struct aggregate *aggregate)
{
	if (aggregate->store)
		munmap(aggregate->store, aggregate->store_size);
	tally_bpf__destroy(aggregate->bpf);
	free(aggregate);
}

int aggregate_program(const struct aggregate *aggregate)
{
	return bpf_program__fd(aggregate->bpf->progs.pmutap_tally);
}

/* Empty the map into the arrays, which have room for a full one. */
static int take_tallies(struct aggregate *aggregate, struct stack_key *keys,
			struct stack_tally *tallies, __u32 *count)
{
	__u32 position;
	int err;

	*count = aggregate->stacks;
	err = bpf_map_lookup_and_delete_batch(bpf_map__fd(aggregate->bpf->maps.tallies), NULL,
					      &position, keys, tallies, count, NULL);
	if (err && err != -ENOENT)
		return fail("--aggregate: cannot read the counts: %s", strerror(-err));
	return 0;
}

int aggregate_take(struct aggregate *aggregate, struct merger *merger, struct stack_counts *counts)
{
	struct stack_tally *tallies = xcalloc(aggregate->stacks, sizeof(*tallies));
	struct stack_key *keys = xcalloc(aggregate->stacks, sizeof(*keys));
	struct tally_totals *totals = &aggregate->bpf->bss->totals;
	__u32 count;
	int status = take_tallies(aggregate, keys, tallies, &count);

	if (status)
		goto out;
	aggregate->format.until = now_ns();
	for (__u32 i = 0; i < count; i++) {
		__u32 first = tallies[i].first_frame;

		merger_add(merger, &aggregate->format, &keys[i], &tallies[i],
			   aggregate->store[first / CHUNK_FRAMES].frames + first % CHUNK_FRAMES);
		counts->samples += tallies[i].samples;
	}
	aggregate->missing += totals->no_room + totals->collided;
	counts->no_room += totals->no_room;
	counts->collided += totals->collided;
	memset(totals, 0, sizeof(*totals));
out:
	free(keys);
	free(tallies);
	return status;
}

void aggregate_report_loss(struct aggregate *aggregate, weighted_fn fn, void *context)
{
	struct weighted_record record;

	if (!aggregate->missing)
		return;
	weighted_loss(&record, &aggregate->format, aggregate->missing);
	fn(&record.header, context);
	aggregate->missing = 0;
}
