/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables that the recorder itself has at hand, by DSO. */
#ifndef PMUTAP_TABLES_SHELF_H
#define PMUTAP_TABLES_SHELF_H

#include <pmutap/rows.h>

#include "symbols/dso.h"
#include "symbols/range_map.h"
#include "tables/jobs.h"

struct shelf {
	/* Called when a table has come, or has turned out not to be had. */
	void (*changed)(void *context);
	void *context;

	/* private: */
	struct jobs *jobs;
	struct dict slots;
	size_t bytes, nr_fetches;
};

void shelf_init(struct shelf *shelf, struct jobs *jobs, void (*changed)(void *), void *context);
/* After jobs_close(). */
void shelf_free(struct shelf *shelf);

/*
 * The table of the file that thread @tid had in @mapping at @time, until the next jobs_poll().  It
 * has no rows if none can be had.  NULL means that it is on its way.
 */
const struct pmutap_rows *shelf_find(struct shelf *shelf, const struct mapping *mapping, pid_t tid,
				     uint64_t time);

#endif
