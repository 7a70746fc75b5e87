/* SPDX-License-Identifier: GPL-2.0-only */
/* Which fields `pmutap script` prints: the argument of -F. */
#ifndef PMUTAP_SCRIPT_FIELDS_H
#define PMUTAP_SCRIPT_FIELDS_H

#include "perfdata/event.h"

enum field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_ADDR,
	FIELD_STATE,
	FIELD_CGROUP,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_SRCLINE,
	NR_FIELDS,
};

#define FIELD(name)	(1U << FIELD_##name)

/* Start with zeroes, which give perf's defaults. */
struct field_choice {
	/* For hardware, software and tracepoint events, in the order of their PERF_TYPE_*. */
	struct field_set {
		bool replaces;		/* the defaults */
		unsigned int added, removed;
	} kinds[3];
};

/* Take one -F.  *@foreign gets a field that only perf has, if there is one. */
__must_check int field_choice_parse(struct field_choice *choice, const char *text, const char **foreign);
/* Whether the user has named @field for any kind of event. */
bool field_choice_names(const struct field_choice *choice, enum field field);
/* The FIELD() bits to print for @event.  Those that the user has named and its samples lack are warned of. */
unsigned int fields_of(const struct field_choice *choice, const struct event *event);

#endif
