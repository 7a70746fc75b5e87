// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "bpf/aggregate.h"
#include "bpf/bpf_filter.h"
#include "bpf/loader.h"
#include "bpf/predicate.h"
#include "util/alloc.h"
#include "util/message.h"

#include "filter.skel.h"

struct sieve {
	struct sieve_request request;
	struct filter filter;

	/* All events share the user's program or the filter, but each has its own counts. */
	struct bpf_program *program;
	struct bpf_object *user_object;
	struct filter_bpf *filter_object;
	struct aggregate **aggregates;
	size_t nr_aggregates, capacity;

	struct perf_event_attr first_attr;
	struct merger *merger;		/* of the current file */
};

static void load_filter(struct sieve *sieve)
{
	struct filter_bpf *bpf = filter_bpf__open();

	if (!bpf)
		die("--filter: cannot open the program: %s", strerror(errno));
	bpf->rodata->rules = sieve->filter.rules;
	bpf->rodata->view = sieve->filter.view;
	load_skeleton(bpf->skeleton, "--filter");
	filter_set_cgroups(&sieve->filter, bpf->maps.cgroups);
	sieve->filter_object = bpf;
	sieve->program = bpf->progs.pmutap_filter;
}

struct sieve *sieve_new(const struct sieve_request *request)
{
	bool built_in = request->filter || request->stacks;
	struct sieve *sieve;

	if (!built_in && !request->object)
		return NULL;
	if (built_in && request->object)
		die_usage("an event takes one program, so --bpf goes with neither --filter nor --aggregate");

	loader_init();
	sieve = xcalloc(1, sizeof(*sieve));
	sieve->request = *request;
	if (built_in)
		filter_compile(&sieve->filter, request->filter);
	else
		sieve->user_object = load_file(request->object, &sieve->program);
	if (built_in && !request->stacks)
		load_filter(sieve);
	return sieve;
}

void sieve_free(struct sieve *sieve)
{
	if (!sieve)
		return;
	for (size_t i = 0; i < sieve->nr_aggregates; i++)
		aggregate_free(sieve->aggregates[i]);
	free(sieve->aggregates);
	merger_free(sieve->merger);
	filter_bpf__destroy(sieve->filter_object);
	bpf_object__close(sieve->user_object);
	filter_release(&sieve->filter);
	free(sieve);
}

bool sieve_aggregates(const struct sieve *sieve)
{
	return sieve && sieve->request.stacks;
}

void sieve_adjust(const struct sieve *sieve, struct perf_event_attr *attr)
{
	if (!sieve_aggregates(sieve))
		return;
	if (attr->sample_type & ~WEIGHTED_FIELDS)
		die_usage("--aggregate counts frame-pointer stacks, and can keep no stack copy,\n"
			  "counter value or thread state; use -g, or record without it");

	/* A stack finds its mappings by time, and this is the clock that BPF can read. */
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static int add_aggregate(struct sieve *sieve, struct pmutap_session *session, int event,
			 const struct perf_event_attr *attr, __u64 flags)
{
	struct aggregate *aggregate;
	__u64 id;
	int err = pmutap_session_ids(session, event, &id, 1);

	if (err < 0)
		die("--aggregate: cannot identify the event: %s", strerror(-err));
	if (!sieve->merger) {
		sieve->first_attr = *attr;
		sieve->merger = merger_new(attr);
	}
	aggregate = aggregate_new(&sieve->filter, sieve->request.stacks, attr, flags, id);
	*ARRAY_PUSH(sieve->aggregates, sieve->nr_aggregates, sieve->capacity) = aggregate;
	return aggregate_program(aggregate);
}

void sieve_attach(struct sieve *sieve, struct pmutap_session *session, int event,
		  const struct perf_event_attr *attr, const struct pmutap_options *options)
{
	int program, err;

	if (!sieve)
		return;
	if (options && options->clock == PMUTAP_CLOCK_WALL)
		die_usage("BPF sees only the running thread, so it cannot go with wall-clock;\n"
			  "choose threads with -p, or afterwards in `pmutap report`");

	if (sieve_aggregates(sieve))
		program = add_aggregate(sieve, session, event, attr, options ? options->flags : 0);
	else
		program = bpf_program__fd(sieve->program);

	err = pmutap_session_ioctl(session, event, PERF_EVENT_IOC_SET_BPF, program);
	if (err == -EOPNOTSUPP)
		die("the program's maps can allocate memory, which is unsafe on this event or kernel;\n"
		    "use arrays and hash maps, or mark the others BPF_F_RDONLY_PROG");
	if (err < 0)
		die("cannot attach the BPF program: %s", strerror(-err));
}

void sieve_note(struct sieve *sieve, const void *records, size_t size)
{
	const struct perf_event_header *record;

	for (size_t at = 0; sieve_aggregates(sieve) && at < size; at += record->size) {
		record = (const void *)((const char *)records + at);
		merger_note(sieve->merger, record);
	}
}

void sieve_take(struct sieve *sieve, struct stack_counts *counts)
{
	for (size_t i = 0; sieve && i < sieve->nr_aggregates; i++)
		aggregate_take(sieve->aggregates[i], sieve->merger, counts);
}

void sieve_flush(struct sieve *sieve, struct stack_counts *counts, weighted_fn fn, void *context)
{
	if (!sieve_aggregates(sieve))
		return;
	counts->stacks += merger_flush(sieve->merger, fn, context);
	for (size_t i = 0; i < sieve->nr_aggregates; i++)
		aggregate_report_loss(sieve->aggregates[i], fn, context);
	merger_free(sieve->merger);
	sieve->merger = merger_new(&sieve->first_attr);
}
