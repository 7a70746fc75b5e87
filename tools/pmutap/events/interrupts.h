/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which interrupts take samples.  One that can be masked waits while interrupts
 * are off, so that time is charged to the code that turns them on again.
 */
#ifndef PMUTAP_EVENTS_INTERRUPTS_H
#define PMUTAP_EVENTS_INTERRUPTS_H

#include "events/spec.h"
#include "perfdata/event.h"

#define PSEUDO_NMI_CURE \
	"boot with irqchip.gicv3_pseudo_nmi=1; that needs a GICv3 and CONFIG_ARM64_PSEUDO_NMI"

enum source_kind pmu_interrupt(void);
/* The worst among @events; unknown if each is sampled where it happens, with no interrupt. */
enum source_kind interrupt_of(const struct spec_list *events);

/* Whether the NMI watchdog is set to be on, and is of the kind that needs a counter. */
bool watchdog_wants_counter(void);

#endif
