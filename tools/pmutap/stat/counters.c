// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stat/counters.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

void series_add(struct series *series, double value)
{
	double distance = value - series->mean;

	series->mean += distance / ++series->runs;
	series->squares += distance * (value - series->mean);
}

double series_error(const struct series *series)
{
	if (series->runs < 2 || !series->mean)
		return 0;
	return 100 * sqrt(series->squares / (series->runs - 1) / series->runs) / series->mean;
}

void counters_init(struct counters *counters, const struct target *target, struct event_spec *specs,
		   size_t count)
{
	*counters = (struct counters){ *target, .cpu = -1, .count = count };
	counters->items = xcalloc(count, sizeof(*counters->items));
	for (size_t i = 0; i < count; i++)
		counters->items[i].spec = &specs[i];
}

/* A task's counter follows it to every CPU, unless the user chose some. */
static int new_session(const struct backend *backend, const struct target *target,
		       struct pmutap_session **session)
{
	struct cpu_list cpus = {};
	int status;

	if (target->cpus.count || !target->whole_cpus)
		return backend_session(backend, target, &target->cpus, session);
	status = backend_cpus(backend, &cpus) ?: backend_session(backend, target, &cpus, session);
	free(cpus.cpus);
	return status;
}

static void say_why_once(const struct backend *backend, const struct counters *counters,
			 const struct counter *counter)
{
	static bool said;
	char *why;

	if (said || (counter->event == -ENOENT && counter->spec->attr.config))
		return;
	why = backend_explain(backend, counters->session, counter->spec, counter->event);
	pr_note("%s cannot be counted: %s", counter->spec->name, why);
	free(why);
	said = true;
}

/* Of the threads that were listed for --per-thread, some may have exited since. */
static bool has_gone(const struct counters *counters, const struct counter *counter)
{
	return counters->thread && counter->event == -ESRCH;
}

int counters_open(struct counters *counters, struct backend *backend, pid_t child, bool starts_on_exec)
{
	struct target *target = &counters->target;
	struct pmutap_options options = {
		.size = sizeof(options),
		.flags = backend_is_module(backend) ? PMUTAP_F_HOTPLUG : 0,
	};
	int leader = PMUTAP_NO_LEADER;

	target->child.pid = child;
	if (new_session(backend, target, &counters->session))
		return EXIT_FAILURE;
	for (size_t i = 0; i < counters->count; i++) {
		struct counter *counter = &counters->items[i];
		struct event_spec *spec = counter->spec;

		if (spec->is_duration)
			continue;
		/* A group starts as one, with its leader. */
		spec->attr.disabled = !spec->follower;
		spec->attr.enable_on_exec = !spec->follower && starts_on_exec;
		spec->attr.inherit = target_inherits(target);
		spec->attr.exclude_guest = 1;
		counter->before = (struct pmutap_count){};
		counter->event = backend_add_event(backend, counters->session, spec, &options,
						   spec->follower ? leader : PMUTAP_NO_LEADER);
		if (!spec->follower)
			leader = counter->event;
		if (counter->event >= 0 || has_gone(counters, counter))
			continue;
		if (!spec->optional || !event_unavailable(counter->event))
			return backend_refuse(backend, counters->session, spec, counter->event);
		say_why_once(backend, counters, counter);
	}
	return 0;
}

void counters_close(struct counters *counters)
{
	pmutap_session_free(counters->session);
	counters->session = NULL;
}

static void add_interval(struct counter *counter, const struct pmutap_count *now)
{
	struct pmutap_count *before = &counter->before;
	uint64_t enabled = now->enabled - before->enabled, running = now->running - before->running;

	/* A whole run is scaled CPU by CPU; an interval can be scaled only as a whole. */
	if (running && !before->running)
		series_add(&counter->value, now->scaled);
	else if (running)
		series_add(&counter->value, (double)(now->value - before->value) * enabled / running);
	else if (!enabled)	/* the target slept throughout */
		series_add(&counter->value, 0);
	counter->enabled += enabled;
	counter->running += running;
	*before = *now;
}

static int take_count(int event, const struct pmutap_count *count, void *context)
{
	struct counters *counters = context;

	for (struct counter *counter = counters->items; counter < counters->items + counters->count; counter++)
		if (count && counter->event == event && !counter->spec->is_duration)
			add_interval(counter, count);
	return 0;
}

int counters_read(struct counters *counters)
{
	uint64_t now = now_ns();
	int err = pmutap_session_count_each(counters->session, take_count, counters);

	if (err)
		return fail("cannot read the counters: %s", strerror(-err));
	for (size_t i = 0; i < counters->count; i++)
		if (counters->items[i].spec->is_duration)
			series_add(&counters->items[i].value, now - counters->read_at);
	series_add(&counters->elapsed, now - counters->read_at);
	counters->read_at = now;
	return 0;
}

void counters_forget(struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++) {
		counters->items[i].value = (struct series){};
		counters->items[i].enabled = 0;
		counters->items[i].running = 0;
	}
	counters->elapsed = (struct series){};
}
