/* SPDX-License-Identifier: GPL-2.0-only */
/* A run of `pmutap stat` in slices: a set of counters for each CPU, thread or cgroup that gets its own lines. */
#ifndef PMUTAP_STAT_SLICES_H
#define PMUTAP_STAT_SLICES_H

#include "stat/counters.h"

struct slicing {
	bool by_cpu, by_thread;
	/* Separated by commas, or NULL.  One name is for all events; several are one for each. */
	const char *cgroups;
	bool each_cgroup;	/* instead, each cgroup gets all the events */
};

struct slices {
	struct counters *all;
	size_t count, capacity;
	size_t per_cgroup;	/* so many in a row have the same cgroup and events */
};

__must_check int slices_init(struct slices *slices, const struct slicing *slicing,
			     const struct target *target, struct spec_list *events);

/* These do for every slice what the functions of counters.h do for one. */
__must_check int slices_open(struct slices *slices, struct backend *backend, pid_t child, bool starts_on_exec);
void slices_close(struct slices *slices);
__must_check int slices_switch(struct slices *slices, bool on);
__must_check int slices_read(struct slices *slices);
void slices_forget(struct slices *slices);

/* Time is counted from now, which is returned. */
uint64_t slices_start_clock(struct slices *slices);

#endif
