// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Adding up the counts of a session's descriptors.  The module reads many in one call, and then
 * disturbs each CPU once if that CPU's descriptors stand together.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "session.h"
#include "sized.h"

#define BATCH	256

struct total {
	struct pmutap_count count;
	bool failed;
};

struct batch {
	bool on_module;
	size_t nr;
	__s32 fds[BATCH];
	struct total *totals[BATCH];
	struct pmutap_reading readings[BATCH];
};

static int read_one(int fd, struct pmutap_reading *reading)
{
	struct {
		__u64 value, enabled, running, id, lost;
	} one = {};
	ssize_t got = read(fd, &one, sizeof(one));

	/* Nothing comes from a pinned event that lost its counter. */
	*reading = (struct pmutap_reading){
		sizeof(*reading), got ? 0 : PMUTAP_READING_FAILED, one.value, one.enabled, one.running, one.lost
	};
	return got < 0 ? -errno : 0;
}

/* The kernel's perf, and an older module, have only read(2). */
static int read_all(struct batch *batch)
{
	const struct pmutap_read request = {
		.size = sizeof(request),
		.nr = batch->nr,
		.reading_size = sizeof(*batch->readings),
		.fds = (unsigned long)batch->fds,
		.readings = (unsigned long)batch->readings,
	};
	int err = 0;

	if (batch->on_module && batch->nr) {
		if (!ioctl(batch->fds[0], PMUTAP_IOC_READ, &request))
			return 0;
		if (errno != ENOTTY)
			return -errno;
	}
	for (size_t i = 0; !err && i < batch->nr; i++)
		err = read_one(batch->fds[i], &batch->readings[i]);
	return err;
}

static void add_reading(struct total *total, const struct pmutap_reading *one)
{
	struct pmutap_count *sum = &total->count;

	total->failed |= one->flags & PMUTAP_READING_FAILED;
	sum->value += one->value;
	sum->enabled += one->enabled;
	sum->running += one->running;
	sum->lost += one->lost;
	if (one->running && one->running < one->enabled)
		sum->scaled += (double)one->value * one->enabled / one->running;
	else
		sum->scaled += one->value;
}

static int flush(struct batch *batch)
{
	int err = read_all(batch);

	for (size_t i = 0; !err && i < batch->nr; i++)
		add_reading(batch->totals[i], &batch->readings[i]);
	batch->nr = 0;
	return err;
}

/* Adds @nr events, from @first on, each to its own of @totals or else all to the one. */
static int add_up(struct pmutap_session *session, size_t first, size_t nr, struct total *totals, bool apart)
{
	struct batch batch;
	int err = 0;

	batch.on_module = session->device != PMUTAP_KERNEL_PERF;
	batch.nr = 0;
	for (size_t place = 0; place < fds_per_event(session); place++) {
		for (size_t i = 0; !err && i < nr; i++) {
			int fd = event_fds(session, first + i)[place];

			if (fd < 0)
				continue;
			batch.fds[batch.nr] = fd;
			batch.totals[batch.nr++] = &totals[apart ? i : 0];
			if (batch.nr == BATCH)
				err = flush(&batch);
		}
	}
	return err ?: flush(&batch);
}

int pmutap_session_count(struct pmutap_session *session, int event, struct pmutap_count *count)
{
	bool all = event == PMUTAP_ALL_EVENTS;
	struct total total = {};
	int err;

	if (!all && (size_t)event >= session->nr_events)
		return -EINVAL;
	err = add_up(session, all ? 0 : event, all ? session->nr_events : 1, &total, false);
	return err ?: total.failed ? -EBUSY : sized_write(count, &total.count, sizeof(total.count));
}

int pmutap_session_count_each(struct pmutap_session *session, pmutap_count_fn fn, void *context)
{
	struct total *totals = calloc(session->nr_events + 1, sizeof(*totals));
	int err = totals ? add_up(session, 0, session->nr_events, totals, true) : -ENOMEM;

	for (size_t i = 0; !err && i < session->nr_events; i++) {
		totals[i].count.size = sizeof(totals[i].count);
		err = fn(i, totals[i].failed ? NULL : &totals[i].count, context);
	}
	free(totals);
	return err;
}
