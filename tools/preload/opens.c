// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table of the opens that the module served, so that they can be repeated on the kernel.
 * It is indexed by descriptor, so only the thread that is using a descriptor touches its
 * entry, and no lock is needed.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "preload.h"

/* Only the pages that are written take up memory.  A higher descriptor cannot be moved. */
#define MAX_EVENT_FD	65536

/* Every PMU that the kernel shares has this many general counters. */
#define FEWEST_COUNTERS	4

static struct entry *entries;
static int end;

/* Most of the processes that load this library never open an event. */
static bool make_table(void)
{
	size_t size = MAX_EVENT_FD * sizeof(*entries);
	struct entry *none = NULL, *table;

	if (__atomic_load_n(&entries, __ATOMIC_ACQUIRE))
		return true;
	table = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (table == MAP_FAILED)
		return false;
	if (!__atomic_compare_exchange_n(&entries, &none, table, false, __ATOMIC_ACQ_REL,
					 __ATOMIC_ACQUIRE))
		munmap(table, size);
	return true;
}

int opens_end(void)
{
	return __atomic_load_n(&end, __ATOMIC_ACQUIRE);
}

/* A child shares its parent's events, and after vfork() the table too, but owns neither. */
static struct entry *entry_at(int fd)
{
	if (fd < 0 || fd >= opens_end() || !entries[fd].creator)
		return NULL;
	return entries[fd].creator == getpid() ? &entries[fd] : NULL;
}

void opens_add(int fd, const struct request *request)
{
	const struct open_call *call = &request->call;
	struct entry *entry, *leader = entry_at(call->group_fd);
	int known = opens_end();

	if (fd >= MAX_EVENT_FD || !make_table())
		return;
	entry = &entries[fd];
	*entry = (struct entry){
		.creator = getpid(),
		.shared = request->hardware && flags_of(fd) & PMUTAP_STATS_SHARED,
		.grouped = leader && !(call->flags & PERF_FLAG_FD_NO_GROUP),
		.id = id_of(fd),
		.call = *call,
		.attr = request->attr,
	};
	entry->call.attr = &entry->attr;
	/* Another thread may be the one to open it again. */
	if (!call->pid && !(call->flags & PERF_FLAG_PID_CGROUP))
		entry->call.pid = gettid();
	if (entry->grouped)
		leader->grouped = true;

	while (known <= fd && !__atomic_compare_exchange_n(&end, &known, fd + 1, false,
							   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		;
}

void opens_remove(int fd)
{
	struct entry *entry = entry_at(fd);

	if (entry)
		entry->creator = 0;
}

void opens_settle(int fd)
{
	struct entry *entry = entry_at(fd);

	if (entry)
		entry->settled = true;
}

void opens_settle_all(void)
{
	for (int fd = 0; fd < opens_end(); fd++)
		opens_settle(fd);
}

/* dup2() or close_range() may have taken the event away behind our back. */
const struct entry *opens_find(int fd)
{
	const struct entry *entry = entry_at(fd);

	return entry && id_of(fd) == entry->id && server_of(fd) == SERVER_MODULE ? entry : NULL;
}

/*
 * The module pins the members of a group on shared counters.  Says whether @fd's
 * task or CPU has such a group, and more events than are sure to fit beside it.
 */
bool opens_may_starve(int fd)
{
	const struct entry *new = entry_at(fd);
	int pinned = 0, loose = 0;

	for (int i = 0; new && i < opens_end(); i++) {
		const struct entry *entry = &entries[i];

		if (entry->creator != new->creator || !entry->shared ||
		    entry->call.pid != new->call.pid || entry->call.cpu != new->call.cpu)
			continue;
		pinned += entry->grouped;
		loose += !entry->grouped;
	}
	return pinned && loose && pinned + loose > FEWEST_COUNTERS;
}
