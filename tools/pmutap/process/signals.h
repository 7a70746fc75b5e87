/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Signals are blocked ("held") and read from a signalfd between other work, so there are no
 * handlers.  SIGINT, SIGTERM and SIGHUP are "requests to stop".
 */
#ifndef PMUTAP_PROCESS_SIGNALS_H
#define PMUTAP_PROCESS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#include "util/macros.h"

/* Block the signals that the commands act on.  Calling this again does nothing. */
__must_check int signals_hold(void);
/* After signals_hold(): a descriptor that is readable while a signal waits. */
int signals_fd(void);
/* The next signal that has come, or zero. */
int signals_next(void);
/* Whether a request to stop has come that signals_next() has not yet returned. */
bool signals_stop_pending(void);
/* Whether a request to stop has come at all. */
bool signals_stop_asked(void);
/* Let signals act as they did before signals_hold(). */
void signals_release(void);
/* Whether the last request to stop was Ctrl-C, which the terminal sends to the command too. */
bool signals_from_terminal(void);

static inline bool signal_asks_to_stop(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP;
}

#endif
