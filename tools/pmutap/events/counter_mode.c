// SPDX-License-Identifier: GPL-2.0-only
/*
 * Left to itself, the module chooses for one event at a time.  On x86 direct and shared
 * counters cannot be in use together, so a first event on a direct counter would shut out a
 * later one that only shared counters can serve.  There the choice is made here, for all
 * the events at once.
 */
#include <errno.h>
#include <stdlib.h>

#include "events/counter_mode.h"
#include "events/pmu.h"
#include "events/probe.h"
#include "util/message.h"

static int choose_for_all(struct backend *backend, const struct spec_list *events, bool long_lived)
{
	struct trial direct = {}, shared;
	int status;

	if (!long_lived) {
		status = probe_counter_mode(backend, events, PMUTAP_COUNTERS_DIRECT, &direct);
		if (status || !direct.error)
			return status;
	}
	status = probe_counter_mode(backend, events, PMUTAP_COUNTERS_SHARED, &shared);
	if (status || !shared.served)
		return status;
	backend->counters = PMUTAP_COUNTERS_SHARED;
	if (long_lived)
		backend->why_shared = "so that a long run does not lock perf out";
	else if (direct.error == -EBUSY)
		backend->why_shared = "since the NMI watchdog or another profiler is using them";
	return 0;
}

int counter_mode_choose(struct backend *backend, enum pmutap_counters wanted,
			const struct spec_list *events, bool long_lived)
{
	backend->counters = PMUTAP_COUNTERS_AUTO;
	backend->why_shared = "since the module's own driver cannot serve all of these events";
	if (wanted && backend_require_module(backend, "--counters"))
		return EXIT_FAILURE;

	/* An older module has only direct counters, and no option that names them. */
	if (!backend_can_share(backend)) {
		if (wanted == PMUTAP_COUNTERS_SHARED)
			return fail("the loaded module has no shared counters; " OLD_MODULE_CURE);
	} else if (wanted) {
		backend->counters = wanted;
		backend->why_shared = "as asked";
	} else if (ON_X86 && events) {
		return choose_for_all(backend, events, long_lived);
	}
	return 0;
}
