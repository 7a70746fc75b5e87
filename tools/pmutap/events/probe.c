// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "events/probe.h"
#include "util/alloc.h"

/* It never runs, and asks for no privilege. */
static struct perf_event_attr harmless(const struct event_spec *spec)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = spec->attr.type,
		.config = spec->attr.config,
		.config1 = spec->attr.config1,
		.config2 = spec->attr.config2,
		.precise_ip = spec->most_precise ? 0 : spec->attr.precise_ip,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};

	if (spec->clock || attr.precise_ip)
		attr.sample_period = NSEC_PER_SEC;
	return attr;
}

int probe_event(const struct backend *backend, const struct event_spec *spec, int *error,
		char **why)
{
	struct pmutap_options options = {
		.size = sizeof(options),
		.clock = spec->clock,
		.counters = backend->counters,
	};
	struct target self = { .child.pid = getpid() };
	struct perf_event_attr attr = harmless(spec);
	struct pmutap_session *session;
	int cpu = sched_getcpu(), status;

	*why = NULL;
	if (spec->clock && !backend_is_module(backend)) {
		*why = xstrdup("it needs the module");
		*error = -EOPNOTSUPP;
		return 0;
	}
	status = backend_session(backend, &self, &(struct cpu_list){ &cpu, 1 }, &session);
	if (status)
		return status;
	*error = pmutap_session_add(session, &attr, &options, PMUTAP_NO_LEADER);
	if (*error)
		*why = backend_explain(backend, session, spec, *error);
	pmutap_session_free(session);
	return 0;
}

int probe_named(const struct backend *backend, const char *name, int *error, char **why)
{
	struct spec_list list = {};
	int status = spec_list_parse(&list, name) ?: probe_event(backend, list.specs, error, why);

	spec_list_free(&list);
	return status;
}

int probe_counter_mode(const struct backend *backend, const struct spec_list *events,
		       enum pmutap_counters mode, struct trial *trial)
{
	struct pmutap_options options = { .size = sizeof(options), .counters = mode };
	struct target self = { .child.pid = getpid() };
	struct pmutap_session *session;
	int status = backend_session(backend, &self, &(struct cpu_list){}, &session);
	int leader = PMUTAP_NO_LEADER;

	if (status)
		return status;
	*trial = (struct trial){};
	for (size_t i = 0; i < events->count; i++) {
		const struct event_spec *spec = &events->specs[i];
		struct perf_event_attr attr = harmless(spec);
		int event;

		if (!spec->follower)
			leader = PMUTAP_NO_LEADER;
		if (!spec_is_hardware(spec))
			continue;
		attr.disabled = leader == PMUTAP_NO_LEADER;
		event = pmutap_session_add(session, &attr, &options, leader);
		if (event < 0) {
			trial->error = trial->error ?: event;
			continue;
		}
		trial->served++;
		if (leader == PMUTAP_NO_LEADER)
			leader = event;
	}
	pmutap_session_free(session);
	return 0;
}
