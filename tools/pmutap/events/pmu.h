/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as the kernel describes them, in /sys/bus/event_source. */
#ifndef PMUTAP_EVENTS_PMU_H
#define PMUTAP_EVENTS_PMU_H

#include "events/spec.h"

#ifdef __x86_64__
#define ON_X86	true
#else
#define ON_X86	false
#endif

/* Set @spec from the two parts of "PMU/TERMS/". */
__must_check int pmu_parse(const char *pmu, const char *terms, struct event_spec *spec);
bool pmu_exists(const char *pmu);
/* Apply the terms of "NAME/TERMS/" to the event of that name. */
__must_check int pmu_set_terms(const char *terms, struct event_spec *spec);
/* Set @spec from an event's bare name.  *@found says whether one of the CPU's PMUs has it. */
__must_check int pmu_find(const char *name, struct event_spec *spec, bool *found);
/* Add the named events of the CPU's PMUs, as "PMU/NAME/". */
__must_check int pmu_add_events(struct spec_list *list);
/* Call @fn for every PMU, the CPU's or not; returns how many there are. */
size_t pmu_for_each(void (*fn)(const char *name, __u32 type, void *context), void *context);
/* The model of @cpu as perf spells it, to be freed; or NULL. */
char *pmu_cpu_id(int cpu);

#endif
