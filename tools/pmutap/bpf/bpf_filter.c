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
#include "perfdata/record.h"
#include "util/alloc.h"
#include "util/message.h"

#include "filter.skel.h"

struct bpf_filter {
	struct bpf_request request;
	struct predicate predicate;

	/* All events share the user's program or the filter, but each has its own counts. */
	struct bpf_program *program;
	struct bpf_object *user_object;
	struct filter_bpf *filter_object;
	struct aggregate **aggregates;
	size_t nr_aggregates, capacity;

	struct perf_event_attr first_attr;
	struct merger *merger;		/* of the current file */
};

static int load_filter(struct bpf_filter *filter)
{
	struct filter_bpf *bpf = filter_bpf__open();

	if (!bpf)
		return fail("--filter: cannot open the program: %s", strerror(errno));
	bpf->rodata_settings->rules = filter->predicate.rules;
	bpf->rodata_settings->view = filter->predicate.view;
	filter->filter_object = bpf;
	filter->program = bpf->progs.pmutap_filter;
	return load_skeleton(bpf->skeleton, "--filter") ?:
	       predicate_set_cgroups(&filter->predicate, bpf->maps.cgroups);
}

int bpf_filter_new(const struct bpf_request *request, struct bpf_filter **result)
{
	bool built_in = request->filter || request->stacks;
	struct bpf_filter *filter;
	int status;

	*result = NULL;
	if (!built_in && !request->object)
		return 0;
	if (built_in && request->object)
		return fail_usage("an event takes one program, so --bpf goes with neither --filter nor --aggregate");

	loader_init();
	filter = xcalloc(1, sizeof(*filter));
	filter->request = *request;
	*result = filter;
	if (!built_in)
		return load_file(request->object, &filter->user_object, &filter->program);
	status = predicate_compile(&filter->predicate, request->filter);
	return status || request->stacks ? status : load_filter(filter);
}

void bpf_filter_free(struct bpf_filter *filter)
{
	if (!filter)
		return;
	for (size_t i = 0; i < filter->nr_aggregates; i++)
		aggregate_free(filter->aggregates[i]);
	free(filter->aggregates);
	merger_free(filter->merger);
	filter_bpf__destroy(filter->filter_object);
	bpf_object__close(filter->user_object);
	predicate_release(&filter->predicate);
	free(filter);
}

bool bpf_filter_aggregates(const struct bpf_filter *filter)
{
	return filter && filter->request.stacks;
}

int bpf_filter_adjust(const struct bpf_filter *filter, struct perf_event_attr *attr)
{
	if (!bpf_filter_aggregates(filter))
		return 0;
	if (attr->sample_type & PERF_SAMPLE_WEIGHT)
		return fail_usage("--aggregate can keep no thread state, so it does not go with wall-clock");
	if (attr->sample_type & ~WEIGHTED_FIELDS)
		return fail_usage("--aggregate counts call chains, and can keep no stack copy\n"
				  "or counter value; use -g, or record without it");

	/* A stack finds its mappings by time, and this is the clock that BPF can read. */
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

/* *@program gets the descriptor of the program that counts the stacks of @event. */
static int add_aggregate(struct bpf_filter *filter, struct pmutap_session *session, int event,
			 const struct perf_event_attr *attr, __u64 flags, int *program)
{
	struct aggregate *aggregate;
	__u64 id;
	int err = pmutap_session_ids(session, event, &id, 1);

	if (err < 0)
		return fail("--aggregate: cannot identify the event: %s", strerror(-err));
	if (!filter->merger) {
		filter->first_attr = *attr;
		filter->merger = merger_new(attr);
	}
	aggregate = aggregate_new(&filter->predicate, filter->request.stacks, attr, flags, id);
	if (!aggregate)
		return EXIT_FAILURE;
	*ARRAY_PUSH(filter->aggregates, filter->nr_aggregates, filter->capacity) = aggregate;
	*program = aggregate_program(aggregate);
	return 0;
}

int bpf_filter_attach(struct bpf_filter *filter, struct pmutap_session *session, int event,
		      const struct perf_event_attr *attr, const struct pmutap_options *options)
{
	int program = -1, err;

	if (!filter)
		return 0;
	if (options && options->clock == PMUTAP_CLOCK_WALL)
		return fail_usage("BPF sees only the running thread, so it cannot go with wall-clock;\n"
				  "choose threads with -p, or afterwards in `pmutap report`");

	if (!bpf_filter_aggregates(filter))
		program = bpf_program__fd(filter->program);
	else if (add_aggregate(filter, session, event, attr, options ? options->flags : 0, &program))
		return EXIT_FAILURE;

	err = pmutap_session_ioctl(session, event, PERF_EVENT_IOC_SET_BPF, program);
	if (err == -EOPNOTSUPP)
		return fail("the program's maps can allocate memory, which is unsafe on this event or kernel;\n"
			    "use arrays and hash maps, or mark the others BPF_F_RDONLY_PROG");
	if (err < 0)
		return fail("cannot attach the BPF program: %s", strerror(-err));
	return 0;
}

void bpf_filter_note(struct bpf_filter *filter, const void *records, size_t size)
{
	const struct perf_event_header *record;

	if (!bpf_filter_aggregates(filter))
		return;
	for_each_record(record, records, size)
		merger_note(filter->merger, record);
}

int bpf_filter_take(struct bpf_filter *filter, struct stack_counts *counts)
{
	int status = 0;

	for (size_t i = 0; filter && !status && i < filter->nr_aggregates; i++)
		status = aggregate_take(filter->aggregates[i], filter->merger, counts);
	return status;
}

void bpf_filter_flush(struct bpf_filter *filter, struct stack_counts *counts, weighted_fn fn,
		      void *context)
{
	if (!bpf_filter_aggregates(filter))
		return;
	counts->stacks += merger_flush(filter->merger, fn, context);
	for (size_t i = 0; i < filter->nr_aggregates; i++)
		aggregate_report_loss(filter->aggregates[i], fn, context);
	merger_free(filter->merger);
	filter->merger = merger_new(&filter->first_attr);
}
