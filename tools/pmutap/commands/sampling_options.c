// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "commands/die.h"
#include "commands/perf_options.h"
#include "commands/sampling_options.h"
#include "util/text.h"

#define MAX_STACK_BYTES		65528
#define MAX_RING_BYTES		(1ULL << 32)

const struct option sampling_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "backend", required_argument, NULL, OPT_BACKEND },
	{ "counters", required_argument, NULL, OPT_COUNTERS },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "no-jvm-map", no_argument, NULL, OPT_NO_JVM_MAP },
	{ "no-jitter", no_argument, NULL, OPT_NO_JITTER },
	{ "budget", required_argument, NULL, OPT_BUDGET },
	{ "background", no_argument, NULL, OPT_BACKGROUND },
	{ "pacers", required_argument, NULL, OPT_PACERS },
	{ "idle-rate", required_argument, NULL, OPT_IDLE_RATE },
	{ "light", no_argument, NULL, OPT_LIGHT },
	{ "min-wait", required_argument, NULL, OPT_MIN_WAIT },
	{ "all-user", no_argument, NULL, OPT_ALL_USER },
	{ "all-kernel", no_argument, NULL, OPT_ALL_KERNEL },
	{ "all-cgroups", no_argument, NULL, OPT_ALL_CGROUPS },
	{}
};

static void choose_call_graph(struct sampling *sampling, const char *text)
{
	const char *comma = strchrnul(text, ',');
	size_t length = comma - text;

	if (length == strlen("table") && !memcmp(text, "table", length)) {
		sampling->call_graph = CALL_GRAPH_TABLE;
		if (*comma)
			sampling->max_stack = option_number("--call-graph table", comma + 1, 1,
							    UINT16_MAX);
	} else if (length == strlen("fp") && !memcmp(text, "fp", length)) {
		sampling->call_graph = CALL_GRAPH_FP;
		if (*comma)
			sampling->max_stack = option_number("--call-graph fp", comma + 1, 1,
							    UINT16_MAX);
	} else if (length == strlen("dwarf") && !memcmp(text, "dwarf", length)) {
		sampling->call_graph = CALL_GRAPH_DWARF;
		if (*comma)
			sampling->stack_bytes = option_number("--call-graph dwarf", comma + 1, 8,
							      MAX_STACK_BYTES);
	} else {
		if (!strcmp(text, "lbr"))
			refer_value_to_perf("call-graph", "--call-graph lbr");
		die_usage("--call-graph wants fp[,DEPTH], dwarf[,BYTES] or table[,DEPTH], not '%s'", text);
	}
}

/* Like perf, round up to a power of two. */
static uint32_t option_ring_pages(const char *text)
{
	uint64_t page = getpagesize(), bytes;
	uint32_t pages = 1;

	if (text[strspn(text, "0123456789")])
		bytes = option_size("-m", text);
	else
		bytes = option_number("-m", text, 1, MAX_RING_BYTES / page) * page;
	if (bytes > MAX_RING_BYTES)
		die_usage("-m wants at most %s, not '%s'", format_size(MAX_RING_BYTES).text, text);
	while (pages * page < bytes)
		pages *= 2;
	return pages;
}

static uint32_t option_budget(const char *text)
{
	uint64_t budget = option_percent("--budget", text);

	if (budget < PMUTAP_BUDGET_MIN || budget > PMUTAP_BUDGET_MAX)
		die_usage("--budget wants from %g%% to %g%%, not '%s'",
			  PMUTAP_BUDGET_MIN / 1e4, PMUTAP_BUDGET_MAX / 1e4, text);
	return budget;
}

bool sampling_option(struct sampling *sampling, int option, const char *arg)
{
	switch (option) {
	case 'e':
		option_events(&sampling->events, arg);
		break;
	case 'F':
		sampling->frequency = strcmp(arg, "max") ?
				      option_number("-F", arg, 1, NSEC_PER_SEC) : FASTEST;
		break;
	case 'c':
		sampling->period = option_number("-c", arg, 1, INT64_MAX);
		break;
	case 'g':
		sampling->call_graph = sampling->call_graph ?: CALL_GRAPH_BEST;
		break;
	case 'm':
		sampling->ring_pages = option_ring_pages(arg);
		break;
	case OPT_BACKEND:
		sampling->backend = option_backend(arg);
		break;
	case OPT_COUNTERS:
		sampling->counters = option_counters(arg);
		break;
	case OPT_CALL_GRAPH:
		choose_call_graph(sampling, arg);
		break;
	case OPT_ALL_USER:
	case OPT_ALL_KERNEL:
		option_default_mode(&sampling->default_mode, option == OPT_ALL_USER);
		break;
	case OPT_ALL_CGROUPS:
		sampling->cgroups = true;
		break;
	case OPT_NO_JVM_MAP:
		sampling->spares_jvms = true;
		break;
	case OPT_NO_JITTER:
		sampling->no_jitter = true;
		break;
	case OPT_BUDGET:
		sampling->budget = option_budget(arg);
		break;
	case OPT_BACKGROUND:
		sampling->background = true;
		break;
	case OPT_PACERS:
		sampling->pacers = option_cpus("--pacers", arg);
		break;
	case OPT_IDLE_RATE:
		sampling->idle_period = option_number("--idle-rate", arg, 0, NSEC_PER_SEC);
		sampling->idle_period = sampling->idle_period ? NSEC_PER_SEC / sampling->idle_period : 0;
		sampling->idle_rate_given = true;
		break;
	case OPT_MIN_WAIT:
		sampling->min_wait = option_duration("--min-wait", arg);
		sampling->light = true;
		break;
	case OPT_LIGHT:
		sampling->light = true;
		break;
	default:
		return false;
	}
	return true;
}

/* Whether some event's period is a count of something other than time. */
static bool has_untimed_period(const struct sampling *sampling)
{
	for (size_t i = 0; i < sampling->events.count; i++) {
		const struct event_spec *spec = &sampling->events.specs[i];

		if (sampling_period(sampling, spec) && !spec_is_clock(spec))
			return true;
	}
	return sampling->period && !sampling->events.count;
}

void sampling_check(const struct sampling *sampling)
{
	bool wall = sampling_uses_clock(sampling, PMUTAP_CLOCK_WALL);

	for (size_t i = 0; i < sampling->events.count; i++)
		if (sampling->events.specs[i].is_duration)
			die_usage("duration_time is for `pmutap stat`; to sample by time, use cpu-clock or wall-clock");
	if (wall && sampling_clock(sampling) != CLOCK_MONOTONIC)
		die_usage("wall-clock times its waits by the monotonic clock; leave out -k, and read with --times realtime");
	if (sampling->frequency && sampling->period)
		die_usage("-F and -c both set the rate; give one of them");
	if (sampling->background && has_untimed_period(sampling))
		die_usage("--background bounds the time between samples; give -F rather than a period");
	if (sampling->pacers.count && !sampling_uses_clock(sampling, PMUTAP_CLOCK_NMI))
		die_usage("--pacers is for -e nmi-clock");
	if ((sampling->light || sampling->idle_rate_given) && !wall)
		die_usage("--idle-rate, --light and --min-wait are for -e wall-clock");
	if (sampling->light && sampling->idle_rate_given)
		die_usage("--idle-rate samples threads that stay asleep, and --light does not; give one of them");
}
