/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The wall clock samples every thread, whether it is running or not.  While a thread
 * runs, the timer source samples it as cpu-clock would.  The time that it spends off
 * the CPU is sampled when it next runs (off_cpu.c), or by a periodic scan if it stays
 * away (scan.c).
 *
 * The rest of the module does not ask whether an event is a wall clock.  It calls the
 * functions below for every event, and they do nothing for other kinds.  Where its
 * samples and periods have to differ, pmutap_wall_create() says how in the event's
 * fields.  All of these may sleep; off_cpu.h has the calls for the hooks.
 */
#ifndef PMUTAP_WALL_WALL_H
#define PMUTAP_WALL_WALL_H

#include "event/event.h"

/* The steps of an open, in their order. */

/* For a new event, before anything else uses it. */
int pmutap_wall_create(struct pmutap_event *event);
/* The mask of the enum pmutap_hook that it needs. */
unsigned long pmutap_wall_hooks(const struct pmutap_event *event);
/* Refuses @req if either event is a wall clock. */
int pmutap_wall_check_group(const struct pmutap_event *event, const struct pmutap_event *leader,
			    struct pmutap_request *req);
/* Starts keeping track of waits.  Under the group's lock, before the event has counters. */
int pmutap_wall_watch(struct pmutap_event *event);
/* Starts the scans, once it has counters. */
int pmutap_wall_start(struct pmutap_event *event, u64 period);

/* Samples the waits that are under way, before a disable.  Call it with no lock held. */
void pmutap_wall_flush(struct pmutap_event *event);

/* Fills in the statistics that only a wall clock has. */
void pmutap_wall_stats(const struct pmutap_event *event, struct pmutap_stats *stats);

/* These undo the start, the watch and the creation, whether those succeeded or not. */
void pmutap_wall_stop(struct pmutap_event *event);
void pmutap_wall_unwatch(struct pmutap_event *event);
/* Only with the event's last reference, since a flush may outlast the close. */
void pmutap_wall_free(struct pmutap_event *event);

int pmutap_wall_init(void);
void pmutap_wall_exit(void);

#endif /* PMUTAP_WALL_WALL_H */
