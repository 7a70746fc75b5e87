// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/rings.h"
#include "capture/sampler.h"
#include "events/tracepoints.h"
#include "perfdata/format.h"
#include "tables/partial.h"
#include "util/alloc.h"
#include "util/message.h"

/* Descriptors that the output and /proc need once the events have taken theirs. */
#define SPARE_FDS		6

#define LOST_WITHOUT_MODULE \
	"wall-clock, nmi-clock, Python's frames, jitter, the CPU budget, hotplug, cheaper samples, losses by cause"

/* What is being opened. */
struct plan {
	struct sampler *sampler;
	struct sampling *sampling;
	const struct target *target;
};

/* What both sessions' events share, so that one layout ends all side-band records. */
static void set_common(const struct plan *plan, struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	if (plan->sampling->events.count > 1)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	attr->read_format = PERF_FORMAT_ID;
	if (plan->sampler->backend.counts_losses)
		attr->read_format |= PERF_FORMAT_LOST;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = sampling_clock(plan->sampling);
	attr->exclude_guest = 1;
	attr->disabled = 1;
	attr->inherit = !plan->target->whole_cpus;
	attr->enable_on_exec = target_is_command(plan->target);
}

static void set_sideband(const struct plan *plan, struct perf_event_attr *attr)
{
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->build_id = plan->sampler->backend.takes_build_id;
	attr->ksymbol = plan->sampler->sees_kernel;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
	attr->cgroup = plan->sampling->cgroups;
	/* Unwind tables lie in segments that are not executable. */
	attr->mmap_data = plan->sampling->call_graph == CALL_GRAPH_DWARF;
}

/*
 * Not every kernel can finish stacks, and not every user may read Python's frames.  Reports tell of
 * both where they matter.  Returns whether @error was for one of those, which is then left out.
 */
static bool do_with_less(struct pmutap_options *options, int error)
{
	uint64_t flag = error == -EOPNOTSUPP ? PMUTAP_F_FINISH_STACKS : error == -EPERM ? PMUTAP_F_PYTHON : 0;
	bool had_it = options->flags & flag;

	options->flags &= ~flag;
	return had_it;
}

/*
 * *@event gets the event's number in the session, or a negative errno if the backend refuses it.
 * A refusal is not a failure yet, because the caller may have another event to try.
 */
static int add_event(const struct plan *plan, struct event_spec *spec, int leader, int *event)
{
	struct sampler *sampler = plan->sampler;
	struct pmutap_options options;
	int status;

	spec_default_mode(spec, plan->sampling->default_mode);
	set_common(plan, &spec->attr);
	spec->attr.inherit = target_inherits(plan->target);
	if (plan->sampling->paused)
		spec->attr.enable_on_exec = 0;
	sampling_configure(plan->sampling, &sampler->backend, spec, &options);
	if (options.clock == PMUTAP_CLOCK_NMI && plan->target->cpus.count)
		options.flags |= PMUTAP_F_NOHZ_FULL;
	status = bpf_filter_adjust(sampler->bpf, &spec->attr);
	if (status)
		return status;
	do {
		*event = backend_add_event(&sampler->backend, sampler->samples, spec, &options, leader);
	} while (do_with_less(&options, *event));
	if (*event < 0)
		return 0;
	sampler->reads_python |= !!(options.flags & PMUTAP_F_PYTHON);
	sampler->has_notes |= !!(options.flags & PMUTAP_F_WAITS);
	return bpf_filter_attach(sampler->bpf, sampler->samples, *event, &spec->attr, &options);
}

static int refuse(const struct plan *plan, const struct event_spec *spec, int err)
{
	return backend_refuse(&plan->sampler->backend, plan->sampler->samples, spec, err);
}

static int choose_counter_mode(const struct plan *plan)
{
	const struct sampling *sampling = plan->sampling;

	return counter_mode_choose(&plan->sampler->backend, sampling->counters, &sampling->events,
				   sampling->long_lived || sampling->background);
}

static int add_named_events(const struct plan *plan)
{
	struct spec_list *events = &plan->sampling->events;
	int leader = PMUTAP_NO_LEADER, event;

	if (choose_counter_mode(plan))
		return EXIT_FAILURE;
	for (size_t i = 0; i < events->count; i++) {
		struct event_spec *spec = &events->specs[i];
		int status = add_event(plan, spec, spec->follower ? leader : PMUTAP_NO_LEADER,
				       &event);

		if (status)
			return status;
		if (event < 0)
			return refuse(plan, spec, event);
		if (!spec->follower)
			leader = event;
	}
	return 0;
}

/* Make @name the only event, and try it.  *@err gets zero, or the errno of the refusal. */
static int try_source(const struct plan *plan, const char *name, int *err)
{
	struct spec_list *events = &plan->sampling->events;

	spec_list_free(events);
	return spec_list_parse(events, name) ?: choose_counter_mode(plan) ?:
	       add_event(plan, events->specs, PMUTAP_NO_LEADER, err);
}

static int add_best_clock(const struct plan *plan)
{
	int status, err = 0;

	/* The NMI clock's pacers keep two CPUs awake, which is too much for the background. */
	if (backend_is_module(&plan->sampler->backend) && !plan->sampling->background) {
		status = try_source(plan, "nmi-clock", &err);
		if (status || !err)
			return status;
	}
	status = try_source(plan, "cpu-clock", &err);
	if (status || !err)
		return status;
	return refuse(plan, plan->sampling->events.specs, err);
}

static int add_best_source(const struct plan *plan)
{
	struct spec_list *events = &plan->sampling->events;
	struct sampler *sampler = plan->sampler;
	int err = 0, status = try_source(plan, "cycles", &err);
	char *why;

	if (status)
		return status;
	if (!err) {
		pr_note("sampling %s, since this machine has a PMU", events->specs->name);
		return 0;
	}
	if (!event_unavailable(err))
		return refuse(plan, events->specs, err);
	why = backend_explain(&sampler->backend, sampler->samples, events->specs, err);
	status = add_best_clock(plan);
	if (!status)
		pr_note("sampling %s, %s\ncycles cannot be had: %s", events->specs->name,
			events->specs->clock == PMUTAP_CLOCK_NMI ?
			"which sees code with interrupts off" :
			"a timer, which is blind while interrupts are off", why);
	free(why);
	return status;
}

static int add_sideband_event(const struct plan *plan)
{
	struct sampler *sampler = plan->sampler;
	struct pmutap_options options = { .size = sizeof(options) };
	struct event_spec spec = {
		.name = "the event that tracks processes",
		.attr = {
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_DUMMY,
			.sample_period = 1,
			.exclude_kernel = 1,
			.exclude_hv = 1,
			/* At once: a container's files can be reached only while it lives. */
			.watermark = 1,
			.wakeup_watermark = 1,
		},
		.modes_given = true,
	};
	int status, err;

	set_common(plan, &spec.attr);
	set_sideband(plan, &spec.attr);
	status = bpf_filter_adjust(sampler->bpf, &spec.attr);
	if (status)
		return status;
	if (backend_is_module(&sampler->backend))
		options.flags = PMUTAP_F_HOTPLUG;
	err = backend_add_event(&sampler->backend, sampler->sideband, &spec, &options,
				PMUTAP_NO_LEADER);
	return err ? backend_refuse(&sampler->backend, sampler->sideband, &spec, err) : 0;
}

static int open_events(const struct plan *plan, const struct cpu_list *all_cpus)
{
	const struct spec_list *events = &plan->sampling->events;
	const struct target *target = plan->target;
	struct sampler *sampler = plan->sampler;
	struct target context = *target;
	int spare[SPARE_FDS], status;

	for (size_t i = 0; i < SPARE_FDS; i++)
		spare[i] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	/* What a task runs may have been mapped by another thread, in another cgroup, or on another CPU. */
	context.nr_tids = 0;
	context.cgroup = NULL;
	status = backend_session(&sampler->backend, &context, all_cpus, &sampler->sideband) ?:
		 backend_session(&sampler->backend, target,
				 target->cpus.count ? &target->cpus : all_cpus, &sampler->samples);
	if (!status)
		status = events->count ? add_named_events(plan) : add_best_source(plan);
	for (size_t i = 0; i < events->count; i++)
		sampler->sees_kernel |= !events->specs[i].attr.exclude_kernel;
	status = status ?: add_sideband_event(plan);
	for (size_t i = 0; i < SPARE_FDS; i++)
		close(spare[i]);
	return status;
}

static int describe_events(const struct plan *plan)
{
	const struct spec_list *list = &plan->sampling->events;
	struct sampler *sampler = plan->sampler;

	sampler->nr_events = list->count;
	sampler->events = xcalloc(list->count, sizeof(*sampler->events));
	for (size_t i = 0; i < list->count; i++) {
		struct sampled_event *event = &sampler->events[i];

		event->name = list->specs[i].name;
		event->attr = list->specs[i].attr;
		event->attr.write_backward = 0;
		event->nr_ids = pmutap_session_ids(sampler->samples, i, NULL, 0);
		event->ids = xcalloc(event->nr_ids, sizeof(*event->ids));
		if (pmutap_session_ids(sampler->samples, i, event->ids, event->nr_ids) < 0)
			return fail("cannot get the ids of %s", event->name);
		event->follower = list->specs[i].follower;
	}
	sampler->interrupt = interrupt_of(list);
	set_sideband(plan, &sampler->events[0].attr);
	return tracepoints_describe(list, &sampler->tracing);
}

/* From here on, the events are described as their finished samples will be. */
static int start_tables(const struct plan *plan)
{
	const struct sampling *sampling = plan->sampling;
	struct sampler *sampler = plan->sampler;
	int status;

	if (sampling->call_graph != CALL_GRAPH_TABLE)
		return 0;
	for (size_t i = 0; i < sampler->nr_events; i++)
		sampler->events[i].attr.sample_max_stack = sampling->max_stack;
	status = tables_new(&sampler->tables, sampler->backend.device, sampler->events,
			    sampling->overwrite ? 0 : sampler->nr_events, sampling->keeps_tables);
	sampler->finisher = sampler->tables->finisher;
	if (!status && sampler->reads_python)
		sampler->translator = server_read_python(sampler->tables->server, sampler->events->ids[0]);
	for (size_t i = 0; i < sampler->nr_events; i++)
		partial_finished_attr(&sampler->events[i].attr);
	return status;
}

int sampler_open(struct sampler *sampler, struct sampling *sampling, const struct target *target)
{
	struct plan plan = { sampler, sampling, target };
	struct cpu_list cpus;
	int status;

	*sampler = (struct sampler){
		.bpf = sampling->bpf, .light = sampling->light, .spares_jvms = sampling->spares_jvms,
	};
	status = backend_open(&sampler->backend, sampling->backend, LOST_WITHOUT_MODULE) ?:
		 sampling_choose_walk(sampling, &sampler->backend) ?:
		 sampling_check_backend(sampling, &sampler->backend) ?:
		 backend_cpus(&sampler->backend, &cpus);
	if (status)
		return status;
	status = open_events(&plan, &cpus) ?:
		 rings_map_sideband(sampler->sideband, cpus.count) ?:
		 rings_map_samples(sampler->samples, sampling, target, &sampler->backend,
				   cpus.count, &sampler->ring_bytes) ?:
		 describe_events(&plan) ?: start_tables(&plan);
	free(cpus.cpus);
	return status;
}

void sampler_close(struct sampler *sampler)
{
	tables_free(sampler->tables);
	pmutap_session_free(sampler->samples);
	pmutap_session_free(sampler->sideband);
	for (size_t i = 0; i < sampler->nr_events; i++)
		free(sampler->events[i].ids);
	free(sampler->events);
	free(sampler->tracing.data);
}

uint64_t session_lost(struct pmutap_session *session)
{
	struct pmutap_count count = { .size = sizeof(count) };

	return pmutap_session_count(session, PMUTAP_ALL_EVENTS, &count) ? 0 : count.lost;
}
