// SPDX-License-Identifier: GPL-2.0-only
/*
 * An event of the kernel's perf cannot share a ring or a group with an event of the module.
 * When a client needs that, its events are "moved": each is opened again on the kernel, and
 * this twin replaces it under the same descriptor.  The client cannot tell, as long as it
 * has not yet mapped the events, enabled them or read their ids.  perf opens all its events
 * and sets their filters before it does any of that.
 *
 * Either every chosen event moves or none does.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "preload.h"

/* A read of the largest group: three words for each of 64 members, after three of its own. */
#define MAX_READ_WORDS	(3 + 3 * 64)

/* An event of the module's, and what becomes of it. */
struct candidate {
	const struct entry *entry;
	int fd;
	int twin;			/* on the kernel, or -1 */
	struct candidate *leader;	/* itself, if it has none */
	bool wanted, stuck;		/* set in a leader, for its whole group */
};

struct plan {
	struct candidate *list;		/* in the order of the opens */
	size_t count;
};

static bool moved;

bool has_moved(void)
{
	return __atomic_load_n(&moved, __ATOMIC_RELAXED);
}

bool may_move(void)
{
	return !settings.strict && !settings.options.clock;
}

static int by_age(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return first->entry->id < second->entry->id ? -1 : first->entry->id > second->entry->id;
}

static struct candidate *find_candidate(const struct plan *plan, int fd)
{
	for (size_t i = 0; fd >= 0 && i < plan->count; i++)
		if (plan->list[i].fd == fd)
			return &plan->list[i];
	return NULL;
}

static bool has_counted(const struct candidate *event)
{
	__u64 format = event->entry->attr.read_format, words[MAX_READ_WORDS] = {};
	size_t first = 0;

	if (format & PERF_FORMAT_GROUP)
		first = 1 + !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			!!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	return read(event->fd, words, sizeof(words)) > 0 && words[first];
}

/* A counter that is in use and has no part in the matter keeps its count, on the module. */
static void judge(const struct plan *plan, struct candidate *event, int needed)
{
	const struct entry *entry = event->entry;
	struct candidate *leader = find_candidate(plan, entry->call.group_fd);
	/* A younger event has only taken the number of a leader that was closed. */
	bool orphan = entry->call.group_fd >= 0 && (!leader || leader >= event);

	event->leader = leader && !orphan ? leader->leader : event;
	event->leader->stuck |= orphan || entry->settled || flags_of(event->fd) & PMUTAP_STATS_MAPPED;
	event->leader->wanted |= event->fd == needed || is_recorded(&entry->attr) ||
				 (event->leader == event && !has_counted(event));
}

static bool goes(const struct candidate *event)
{
	return event && event->leader->wanted && !event->leader->stuck;
}

static int make_plan(struct plan *plan, int needed)
{
	int end = opens_end();

	*plan = (struct plan){ .list = calloc(end + 1, sizeof(*plan->list)) };
	if (!plan->list)
		return -ENOMEM;
	for (int fd = 0; fd < end; fd++) {
		const struct entry *entry = opens_find(fd);

		if (entry)
			plan->list[plan->count++] = (struct candidate){ entry, fd, -1 };
	}
	qsort(plan->list, plan->count, sizeof(*plan->list), by_age);
	for (size_t i = 0; i < plan->count; i++)
		judge(plan, &plan->list[i], needed);
	return 0;
}

static int open_beside_twins(const struct plan *plan, struct open_call call)
{
	const struct candidate *leader = find_candidate(plan, call.group_fd);

	if (leader)
		call.group_fd = leader->twin;
	call.flags |= PERF_FLAG_FD_CLOEXEC;
	return open_on_kernel(&call);
}

static int open_twins(const struct plan *plan)
{
	for (struct candidate *event = plan->list; event < plan->list + plan->count; event++) {
		if (!goes(event))
			continue;
		event->twin = open_beside_twins(plan, event->entry->call);
		if (event->twin < 0)
			return event->twin;
	}
	return 0;
}

static int try_open(const struct plan *plan, const struct open_call *call)
{
	int fd = call ? open_beside_twins(plan, *call) : 0;

	if (call && fd >= 0)
		close(fd);
	return fd < 0 ? fd : 0;
}

/* A signal names the descriptor through which it was asked for, so that comes last. */
static void replace(int fd, int twin)
{
	int status = fcntl(fd, F_GETFL), signal = fcntl(fd, F_GETSIG);
	struct f_owner_ex owner = {};

	fcntl(fd, F_GETOWN_EX, &owner);
	dup3(twin, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
	opens_remove(fd);
	if (owner.pid)
		fcntl(fd, F_SETOWN_EX, &owner);
	fcntl(fd, F_SETSIG, signal);
	fcntl(fd, F_SETFL, status);
}

/* Backwards, so that a group's members go before their leader. */
static void end_plan(struct plan *plan, bool commit)
{
	while (plan->count--) {
		const struct candidate *event = &plan->list[plan->count];

		if (event->twin < 0)
			continue;
		if (commit)
			replace(event->fd, event->twin);
		close(event->twin);
	}
	free(plan->list);
}

static int refuse(const struct cause *cause, const char *obstacle, int err)
{
	static __thread const char *last;

	if (obstacle != last)
		say("%s: %s.  The kernel's perf cannot take over, as %s.", cause->subject, cause->why,
		    obstacle);
	last = obstacle;
	return err;
}

/* Not EINVAL, which perf answers by dropping features. */
static int prepare(const struct plan *plan, const struct cause *cause)
{
	int err;

	if (settings.strict)
		return refuse(cause, "--strict forbids it", -EOPNOTSUPP);
	if (cause->fd >= 0 && !goes(find_candidate(plan, cause->fd)))
		return refuse(cause, "the module's event is already in use; run the client without pmutap",
			      -EOPNOTSUPP);

	/* An open that the kernel refuses too is no reason to move, and no news. */
	if (cause->fd < 0) {
		err = try_open(plan, cause->trial);
		if (err)
			return err;
	}
	if (settings.options.clock)
		return refuse(cause, "it has no other --clock; measure the two in separate runs",
			      -EOPNOTSUPP);
	/* An older module does not tell which events are mapped. */
	if (plan->count && !module_has(PMUTAP_FEATURE_SHARED))
		return refuse(cause, "the loaded module is older than pmutap; reload it", -EOPNOTSUPP);

	err = open_twins(plan);
	if (cause->trial && (err == -EACCES || err == -EPERM))
		return err;
	if (err)
		return refuse(cause, err == -EBUSY ?
			      "direct events hold the counters; use --counters shared" :
			      "it refuses one of the other events", err);
	return cause->fd < 0 ? 0 : try_open(plan, cause->trial);
}

int move_to_kernel(const struct cause *cause)
{
	struct rlimit files;
	struct plan plan;
	int err = make_plan(&plan, cause->fd);

	if (err)
		return err;

	/* For a moment every event has two descriptors. */
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	err = prepare(&plan, cause);
	end_plan(&plan, !err);
	setrlimit(RLIMIT_NOFILE, &files);

	if (!err && !__atomic_exchange_n(&moved, true, __ATOMIC_RELAXED))
		say("%s: %s.  So the kernel's perf takes over all of this process's events that are not yet in use.",
		    cause->subject, cause->why);
	return err;
}
