// SPDX-License-Identifier: LGPL-2.1-only
/*
 * An event in a session has a descriptor for each task and CPU.  These calls control all of
 * those, or add up their statistics.
 */
#include <errno.h>
#include <sys/ioctl.h>

#include "session.h"
#include "sized.h"

static int apply(struct pmutap_session *session, int event,
		 int (*fn)(int fd, void *context), void *context)
{
	bool all = event == PMUTAP_ALL_EVENTS;
	size_t count = fds_per_event(session) * (all ? session->nr_events : 1);
	int err = 0;

	if (!all && (size_t)event >= session->nr_events)
		return -EINVAL;
	for (size_t i = 0; !err && i < count; i++) {
		int fd = event_fds(session, all ? 0 : event)[i];

		if (fd >= 0)
			err = fn(fd, context);
	}
	return err;
}

struct request {
	unsigned long number, arg;
};

static int send_request(int fd, void *context)
{
	const struct request *request = context;

	return ioctl(fd, request->number, request->arg) < 0 ? -errno : 0;
}

int pmutap_session_ioctl(struct pmutap_session *session, int event, unsigned long request,
			 unsigned long arg)
{
	return apply(session, event, send_request, &(struct request){ request, arg });
}

int pmutap_session_enable(struct pmutap_session *session)
{
	return pmutap_session_ioctl(session, PMUTAP_ALL_EVENTS, PERF_EVENT_IOC_ENABLE, 0);
}

int pmutap_session_disable(struct pmutap_session *session)
{
	return pmutap_session_ioctl(session, PMUTAP_ALL_EVENTS, PERF_EVENT_IOC_DISABLE, 0);
}

struct id_list {
	__u64 *ids;
	size_t room, count;
};

static int add_id(int fd, void *context)
{
	struct id_list *list = context;

	if (list->count < list->room && ioctl(fd, PERF_EVENT_IOC_ID, &list->ids[list->count]))
		return -errno;
	list->count++;
	return 0;
}

int pmutap_session_ids(struct pmutap_session *session, int event, __u64 *ids, size_t room)
{
	struct id_list list = { .ids = ids, .room = room };

	return apply(session, event, add_id, &list) ?: (int)list.count;
}

/* From "triggers" up to "flags", the statistics are all 64-bit counts. */
union stats_words {
	struct pmutap_stats stats;
	__u64 words[sizeof(struct pmutap_stats) / sizeof(__u64)];
};

static int add_stats(int fd, void *context)
{
	union stats_words one = { .stats.size = sizeof(one) }, *sum = context;
	size_t first = offsetof(struct pmutap_stats, triggers) / sizeof(__u64);
	int err = pmutap_event_stats(fd, &one.stats);
	__u64 flags = sum->stats.flags | one.stats.flags;

	for (size_t i = first; i < sizeof(one) / sizeof(__u64); i++)
		sum->words[i] += one.words[i];
	sum->stats.flags = flags;
	return err;
}

int pmutap_session_stats(struct pmutap_session *session, int event, struct pmutap_stats *stats)
{
	union stats_words sum = {};

	return apply(session, event, add_stats, &sum) ?:
	       sized_write(stats, &sum.stats, sizeof(sum.stats));
}
