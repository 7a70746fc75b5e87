// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>

#include "capture/poller.h"
#include "process/signals.h"
#include "util/clock.h"

/* Each side-band record would wake us; in a storm of new processes, gather them. */
#define SIDEBAND_REST	(5 * NSEC_PER_MSEC)

#define INPUT	__builtin_ctz(WOKEN_BY_INPUT)

unsigned int poller_wait(struct poller *poller, uint64_t deadline)
{
	const struct sampler *sampler = poller->sampler;
	bool resting = now_ns() < poller->sideband_rests_until;
	/* In the order of the WOKEN_BY_* bits, but for the last. */
	struct pollfd fds[] = {
		{ pmutap_session_fd(sampler->samples), POLLIN, 0 },
		{ resting ? -1 : pmutap_session_fd(sampler->sideband), POLLIN, 0 },
		{ signals_fd(), POLLIN, 0 },
		{ poller->input, POLLIN, 0 },
		{ sampler->tables ? tables_fd(sampler->tables) : -1, POLLIN, 0 },
	};
	unsigned int woken = 0;

	if (resting)
		deadline = min(deadline, poller->sideband_rests_until);
	/* Before the sleep, as the last pass may have asked for tables too. */
	if (sampler->tables)
		tables_poll(sampler->tables);
	poll(fds, ARRAY_SIZE(fds), ms_until(deadline));
	for (size_t i = 0; i <= INPUT; i++)
		woken |= !!fds[i].revents << i;
	if (fds[INPUT].revents & ~POLLIN)
		woken |= WOKEN_BY_HANGUP;

	if (woken & WOKEN_BY_SAMPLES && pmutap_session_wait(sampler->samples, 0) == 1 &&
	    poller->target->nr_pids)
		woken |= WOKEN_BY_EXIT;
	if (woken & WOKEN_BY_SIDEBAND) {
		pmutap_session_wait(sampler->sideband, 0);
		poller->sideband_rests_until = now_ns() + SIDEBAND_REST;
	}
	return woken;
}
