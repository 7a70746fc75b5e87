/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether samples are taken by NMIs or by ordinary interrupts.  An ordinary one has to wait
 * while the CPU has interrupts off, so all that time is charged to the code that turns them
 * on again.
 */
#ifndef PMUTAP_EVENTS_INTERRUPTS_H
#define PMUTAP_EVENTS_INTERRUPTS_H

#include "events/spec.h"
#include "perfdata/event.h"

#define PSEUDO_NMI_CURE \
	"boot with irqchip.gicv3_pseudo_nmi=1; that needs a GICv3 and CONFIG_ARM64_PSEUDO_NMI"

enum source_kind pmu_interrupt(void);
/*
 * SOURCE_MASKABLE if any of @events has a maskable interrupt.  SOURCE_UNKNOWN if none uses
 * an interrupt at all, as tracepoints do not.
 */
enum source_kind interrupt_of(const struct spec_list *events);

/* Whether the NMI watchdog is set to be on, and is of the kind that needs a counter. */
bool watchdog_wants_counter(void);

#endif
