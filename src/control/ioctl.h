/* SPDX-License-Identifier: GPL-2.0-only */
/* What ioctls and mmap do to an open event and all its counters.  All of these may sleep. */
#ifndef PMUTAP_CONTROL_IOCTL_H
#define PMUTAP_CONTROL_IOCTL_H

#include "event/event.h"

struct vm_area_struct;

enum pmutap_action {
	PMUTAP_ENABLE,
	PMUTAP_DISABLE,
	PMUTAP_RESET,
};

void pmutap_event_control(struct pmutap_event *event, enum pmutap_action action, bool group);
/* The same for every event that the calling thread opened. */
void pmutap_own_events_control(enum pmutap_action action);

int pmutap_event_refresh(struct pmutap_event *event, int overflows);
int pmutap_event_set_period(struct pmutap_event *event, u64 value);
/* A negative @prog_fd takes the program off. */
int pmutap_event_set_bpf(struct pmutap_event *event, int prog_fd);

/* Sends the event's records to the ring of @target, or to none if that is NULL. */
int pmutap_event_set_output(struct pmutap_event *event, struct pmutap_event *target);
int pmutap_event_mmap(struct pmutap_event *event, struct vm_area_struct *vma);

#endif /* PMUTAP_CONTROL_IOCTL_H */
