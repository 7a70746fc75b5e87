// SPDX-License-Identifier: GPL-2.0-only
/* The options that the user gave to `pmutap run`, and which events each of them applies to. */
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "environment.h"
#include "preload.h"

struct settings settings;

static cpu_set_t pacers[8];

static unsigned long long number(const char *variable)
{
	const char *text = getenv(variable);

	return text ? strtoull(text, NULL, 10) : 0;
}

static void read_pacers(struct pmutap_options *options)
{
	char *next = getenv(ENV_PACERS);

	if (!next)
		return;
	do {
		unsigned long cpu = strtoul(next, &next, 10);

		CPU_SET_S(cpu, sizeof(pacers), pacers);
	} while (*next++ == ',');
	options->pacers = (uintptr_t)pacers;
	options->pacers_size = sizeof(pacers);
}

static void read_session(void)
{
	const char *name = getenv(ENV_SESSION);

	if (!name || strlen(name) >= sizeof(settings.session.sun_path))
		return;
	settings.session.sun_family = AF_UNIX;
	memcpy(settings.session.sun_path + 1, name, strlen(name));
	settings.session_length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
}

/*
 * Read at once, as the client may clear its environment later; and on demand,
 * as another library's constructor may open an event before this has run.
 */
__attribute__((constructor)) void read_settings(void)
{
	if (settings.options.size)
		return;
	settings.options.size = sizeof(settings.options);
	settings.verbose = number(ENV_VERBOSE);
	settings.strict = number(ENV_STRICT);
	settings.options.clock = number(ENV_CLOCK);
	settings.options.flags = number(ENV_FLAGS);
	settings.options.idle_period = number(ENV_IDLE_PERIOD);
	settings.options.min_wait = number(ENV_MIN_WAIT);
	settings.options.budget = number(ENV_BUDGET);
	settings.counters = number(ENV_COUNTERS);
	read_pacers(&settings.options);
	read_session();
}

/*
 * Clients also open events to count, to probe for features and to carry side-band
 * records.  Those stay as they are; the options are for the events that sample.
 */
struct pmutap_options options_for(const struct perf_event_attr *attr)
{
	struct pmutap_options options = {};
	bool dummy = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;

	if (attr->sample_period && is_cpu_clock(attr)) {
		options = settings.options;
	} else if (attr->sample_period && !dummy) {
		options.flags = settings.options.flags & ~PMUTAP_F_WALL_LIGHT;
		if (attr->type == PERF_TYPE_TRACEPOINT)
			options.flags &= ~PMUTAP_F_JITTER;
		options.budget = settings.options.budget;
	}
	options.size = sizeof(options);
	return options;
}
