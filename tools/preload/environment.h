/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How pmutap run tells the preload library what to do.  Most variables hold a
 * decimal number, and one that is not set is zero.
 */
#ifndef PMUTAP_PRELOAD_ENVIRONMENT_H
#define PMUTAP_PRELOAD_ENVIRONMENT_H

#define PRELOAD_LIBRARY		"libpmutap-preload.so"

#define ENV_VERBOSE		"PMUTAP_RUN_VERBOSE"
#define ENV_STRICT		"PMUTAP_RUN_STRICT"

/* The fields of struct pmutap_options. */
#define ENV_CLOCK		"PMUTAP_RUN_CLOCK"
#define ENV_FLAGS		"PMUTAP_RUN_FLAGS"
#define ENV_IDLE_PERIOD		"PMUTAP_RUN_IDLE_PERIOD"
#define ENV_MIN_WAIT		"PMUTAP_RUN_MIN_WAIT"
#define ENV_BUDGET		"PMUTAP_RUN_BUDGET"
#define ENV_COUNTERS		"PMUTAP_RUN_COUNTERS"
/* CPU numbers, with commas between them. */
#define ENV_PACERS		"PMUTAP_RUN_PACERS"
/* The abstract socket that gives out a descriptor of the session whose tables are served. */
#define ENV_SESSION		"PMUTAP_RUN_SESSION"

#endif
