// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module chooses for one event at a time.  On x86 the two ways exclude each
 * other, so a first event that went direct would shut out a later one that can
 * only be shared.  There the choice is made here, for all the events at once.
 */
#include <errno.h>
#include <string.h>

#include "events/counter_mode.h"
#include "events/pmu.h"
#include "events/probe.h"
#include "util/message.h"

enum pmutap_counters option_counters(const char *text)
{
	if (!strcmp(text, "direct"))
		return PMUTAP_COUNTERS_DIRECT;
	if (!strcmp(text, "shared"))
		return PMUTAP_COUNTERS_SHARED;
	if (strcmp(text, "auto"))
		die_usage("--counters wants auto, direct or shared, not '%s'", text);
	return PMUTAP_COUNTERS_AUTO;
}

static void choose_for_all(struct backend *backend, const struct spec_list *events,
			   bool long_lived)
{
	struct trial direct = {};

	if (!long_lived) {
		direct = probe_counter_mode(backend, events, PMUTAP_COUNTERS_DIRECT);
		if (!direct.error)
			return;
	}
	if (!probe_counter_mode(backend, events, PMUTAP_COUNTERS_SHARED).served)
		return;

	backend->counters = PMUTAP_COUNTERS_SHARED;
	if (long_lived)
		backend->why_shared = "so that a long run does not lock perf out";
	else if (direct.error == -EBUSY)
		backend->why_shared = "since the NMI watchdog or another profiler is using them";
}

void counter_mode_choose(struct backend *backend, enum pmutap_counters wanted,
			 const struct spec_list *events, bool long_lived)
{
	backend->counters = PMUTAP_COUNTERS_AUTO;
	backend->why_shared = "since the module's own driver cannot serve all of these events";
	if (wanted)
		backend_require_module(backend, "--counters");

	/* An older module has only the direct way, and no name for it. */
	if (!backend_can_share(backend)) {
		if (wanted == PMUTAP_COUNTERS_SHARED)
			die("the loaded module has no shared counters; " OLD_MODULE_CURE);
	} else if (wanted) {
		backend->counters = wanted;
		backend->why_shared = "as asked";
	} else if (ON_X86 && events) {
		choose_for_all(backend, events, long_lived);
	}
}
