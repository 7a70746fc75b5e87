// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <stdlib.h>

#include "process/signals.h"
#include "tables/tables.h"
#include "util/alloc.h"
#include "util/clock.h"

/* How often to look for jobs that are stuck, and for Ctrl-C. */
#define CHECK_INTERVAL	(100 * NSEC_PER_MSEC)

int tables_new(struct tables **result, int device, const struct sampled_event *events,
	       size_t nr_events, bool keep)
{
	struct tables *tables = xcalloc(1, sizeof(*tables));
	int status = jobs_init(&tables->jobs, keep);

	*result = tables;
	event_list_init(&tables->events);
	for (size_t i = 0; i < nr_events; i++)
		event_list_add(&tables->events, &events[i].attr, sizeof(events[i].attr), events[i].ids,
			       events[i].nr_ids);
	if (nr_events)
		tables->finisher = finisher_new(&tables->jobs, &tables->events);
	if (status || device < 0)
		return status;
	tables->server = xmalloc(sizeof(*tables->server));
	return server_init(tables->server, &tables->jobs, device);
}

void tables_free(struct tables *tables)
{
	if (!tables)
		return;
	/* So that the jobs which end here start no others. */
	if (tables->finisher)
		finisher_give_up(tables->finisher);
	jobs_close(&tables->jobs);
	if (tables->server)
		server_free(tables->server);
	if (tables->finisher)
		finisher_free(tables->finisher);
	event_list_free(&tables->events);
	free(tables->server);
	free(tables);
}

int tables_fd(const struct tables *tables)
{
	return tables->jobs.epoll;
}

void tables_poll(struct tables *tables)
{
	if (tables->server)
		server_poll(tables->server);
	jobs_poll(&tables->jobs);
}

void tables_settle(struct tables *tables, uint64_t deadline)
{
	if (!tables->finisher)
		return;
	while (finisher_flush(tables->finisher) && now_ns() < deadline && !signals_stop_pending()) {
		tables_poll(tables);
		if (finisher_flush(tables->finisher))
			poll(&(struct pollfd){ tables_fd(tables), POLLIN }, 1,
			     ms_until(min(deadline, deadline_in(CHECK_INTERVAL))));
	}
	finisher_give_up(tables->finisher);
}
