// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "record/probe.h"
#include "util/alloc.h"

int probe_event(const struct backend *backend, const struct event_spec *spec, char **why)
{
	struct pmutap_options options = { .size = sizeof(options), .clock = spec->clock };
	struct target self = { .child.pid = getpid() };
	struct perf_event_attr attr = spec->attr;
	struct pmutap_session *session;
	int cpu = sched_getcpu(), err;

	*why = NULL;
	if (spec->clock && !backend_is_module(backend)) {
		*why = xstrdup("it needs the module");
		return -EOPNOTSUPP;
	}
	attr.size = sizeof(attr);
	attr.disabled = 1;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	if (spec->clock)
		attr.sample_period = NSEC_PER_SEC;

	session = backend_session(backend, &self, &(struct cpu_list){ &cpu, 1 });
	err = pmutap_session_add(session, &attr, &options, PMUTAP_NO_LEADER);
	if (err)
		*why = backend_explain(backend, session, spec, err);
	pmutap_session_free(session);
	return err;
}

int probe_named(const struct backend *backend, const char *name, char **why)
{
	struct spec_list list = {};
	int err;

	spec_list_parse(&list, name);
	err = probe_event(backend, list.specs, why);
	spec_list_free(&list);
	return err;
}
