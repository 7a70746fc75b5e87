/* SPDX-License-Identifier: GPL-2.0-only */
/* From the text of -e, spelled as perf spells it, to the events' attributes. */
#ifndef PMUTAP_EVENTS_SPEC_H
#define PMUTAP_EVENTS_SPEC_H

#include <linux/pmutap.h>
#include <stdbool.h>
#include <stddef.h>

#include "perfdata/event.h"
#include "util/macros.h"

/**
 * struct event_spec - an event that the user asked for
 * @name: with its modifiers
 * @tracepoint: "SYSTEM:NAME", or NULL if it is not one
 * @attr: what it counts, and in which modes
 * @clock: the source of a cpu-clock event
 * @modes_given: the user wrote :u or :k, so we may not fall back to user space
 * @most_precise: from :P; attr.precise_ip is lowered until the event opens
 * @optional: the user did not name it, so the machine may lack it
 * @is_duration: duration_time, which `pmutap stat` measures itself
 * @follower: in a group with the event before it
 * @period: from its period= term, which overrides -c and -F; or zero
 * @frequency: likewise, from freq=
 * @about: for `pmutap list`; may be NULL
 */
struct event_spec {
	char *name;
	char *tracepoint;
	struct perf_event_attr attr;
	enum pmutap_clock clock;
	bool modes_given;
	bool most_precise, optional, is_duration;
	bool follower;
	__u64 period, frequency;
	const char *about;
};

struct spec_list {
	struct event_spec *specs;
	size_t count, capacity;
};

/* Add the events in @text, such as "cycles:u,{r11,cpu/event=0x3c/k},sched:*". */
__must_check int spec_list_parse(struct spec_list *list, const char *text);
/* The first thing in such a @text that only perf has, as in "modifier :G"; or NULL. */
const char *spec_only_in_perf(const char *text);
/* Add every generic, software and cache event. */
void spec_list_add_known(struct spec_list *list);
void spec_list_free(struct spec_list *list);

/* For --all-user and --all-kernel: give the event that @mode, "u" or "k", unless it has its own. */
void spec_default_mode(struct event_spec *spec, const char *mode);
/* Make the event count in user space only, and add :u to its name. */
void spec_restrict_to_user(struct event_spec *spec);

static inline bool spec_is_software(const struct event_spec *spec)
{
	return spec->attr.type == PERF_TYPE_SOFTWARE;
}

static inline bool spec_is_hardware(const struct event_spec *spec)
{
	return !spec_is_software(spec) && !spec->tracepoint;
}

static inline bool spec_is_page_fault(const struct event_spec *spec)
{
	return spec_is_software(spec) && (spec->attr.config == PERF_COUNT_SW_PAGE_FAULTS ||
					  spec->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
					  spec->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Whether it counts nanoseconds. */
static inline bool spec_is_clock(const struct event_spec *spec)
{
	return attr_is_clock(&spec->attr);
}

#endif
