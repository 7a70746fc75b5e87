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

/* Set @spec from the two parts of "PMU/TERMS/"; bad text ends the program. */
void pmu_parse(const char *pmu, const char *terms, struct event_spec *spec);
/* The same for an event's bare name, if one of the CPU's PMUs has it. */
bool pmu_find(const char *name, struct event_spec *spec);
/* Add the named events of the CPU's PMUs, as "PMU/NAME/". */
void pmu_add_events(struct spec_list *list);
/* Call @fn for every PMU, the CPU's or not; returns how many there are. */
size_t pmu_for_each(void (*fn)(const char *name, __u32 type, void *context), void *context);
/* The CPU's model as perf spells it, to be freed; or NULL. */
char *pmu_cpu_id(void);

#endif
