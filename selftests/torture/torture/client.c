// SPDX-License-Identifier: GPL-2.0-only
/* Threads that open events of every kind, and do anything to each other's. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "child.h"
#include "event.h"
#include "load.h"
#include "record.h"
#include "ring.h"
#include "torture.h"

#define NR_SLOTS	6
#define NR_THREADS	2

/* The lock is for the ring and for closing; ioctls and reads race with both on purpose. */
static struct slot {
	pthread_mutex_t lock;
	atomic_int fd;
	enum backend backend;
	struct wish wish;
	struct ring ring;
	bool mapped;
} slots[NR_SLOTS];

/* This session's wall clocks. */
static atomic_int nr_walls;

/* The leader may be closed at any moment, and its number taken by something else. */
static void join_group(struct wish *wish, const struct slot *leader)
{
	wish->request.group_fd = leader->fd;
	wish->request.pid = leader->wish.request.pid;
	wish->request.cpu = leader->wish.request.cpu;
	wish->request.flags = leader->wish.request.flags;
	wish->attr.inherit = leader->wish.attr.inherit;
	wish->attr.pinned = 0;
	wish->attr.exclusive = 0;
	wish->options.flags &= ~PMUTAP_F_PROCESS;
	wish->options.flags |= leader->wish.options.flags & PMUTAP_F_PROCESS;
}

static bool is_wall_clock(const struct slot *slot)
{
	return slot->backend == ON_MODULE && slot->wish.source == WALL_CLOCK;
}

static void count_open(const struct slot *slot)
{
	if (slot->backend == ON_PERF) {
		arena->deeds[PERF_OPENS]++;
		return;
	}
	arena->deeds[OPENS]++;
	arena->deeds[PLAIN_OPENS] += !!getuid();
	arena->opens_of[slot->wish.source]++;
	if (is_wall_clock(slot) && ++arena->nr_walls > ++nr_walls)
		arena->deeds[RIVAL_WALLS]++;
}

static void count_close(const struct slot *slot)
{
	if (is_wall_clock(slot)) {
		nr_walls--;
		arena->nr_walls--;
	}
}

static void open_slot(__u64 *seed, struct slot *slot)
{
	struct wish *wish = &slot->wish;
	size_t pages;
	int fd;

	choose_event(seed, wish);
	/* The kernel's perf is here to compete for the hardware. */
	slot->backend = one_in(seed, wish->source == SHARED || !arena->deeds[PERF_OPENS] ? 6 : 100) ?
			ON_PERF : ON_MODULE;
	if (slot->backend == ON_PERF) {
		wish->attr = cpu_clock_attr(longer_if_debug(10 * MSEC, 8));
		if (wish->source <= SHARED)
			wish->attr.type = PERF_TYPE_HARDWARE;
		wish->attr.disabled = 0;
		wish->request.options = NULL;
	} else if (one_in(seed, wish->source == WALL_CLOCK ? 50 : 4)) {
		join_group(wish, &slots[pick(seed, NR_SLOTS)]);
	}

	fd = event_request(slot->backend, &wish->request);
	if (fd < 0)
		return;
	/* Only a large ring gets copies of stacks. */
	pages = wish->options.flags & PMUTAP_F_COPY_STACKS ? (128 << 10) / page_size() :
							     1 << pick(seed, 3);
	slot->mapped = !one_in(seed, 4) &&
		       !ring_try_map(&slot->ring, fd, pages, PROT_READ | PROT_WRITE);
	if (one_in(seed, 6)) {
		fcntl(fd, F_SETOWN, getpid());
		fcntl(fd, F_SETFL, O_ASYNC);
	}
	slot->fd = fd;
	count_open(slot);
}

/* The ring's reader dies of a malformed record.  Other events may share the ring. */
static void drain(struct slot *slot)
{
	const struct perf_event_header *header;

	for (int i = 0; slot->mapped && i < 1000 && (header = ring_next(&slot->ring)); i++)
		if (header->type == PERF_RECORD_SAMPLE && slot->backend == ON_MODULE)
			arena->deeds[SAMPLES]++;
}

/* Others can enable it again, so it is judged when two looks agree. */
static void check_balance(int fd)
{
	struct pmutap_stats before, after;
	__u64 sum = 0;

	event_disable(fd);
	before = event_stats(fd);
	event_disable(fd);
	after = event_stats(fd);
	if (memcmp(&before, &after, sizeof(after)))
		return;

	for (int i = 0; i < PMUTAP_MAX_OUTCOMES; i++)
		sum += after.outcomes[i];
	if (sum != after.triggers) {
		stats_print(&after);
		die("the statistics do not balance");
	}
	arena->deeds[BALANCES]++;
}

static void use_and_die(void *arg)
{
	int fd = *(int *)arg;
	__u64 values[256];

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	if (read(fd, values, sizeof(values)) >= 0)
		mmap(NULL, 2 * page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	kill(getpid(), SIGKILL);
}

/* Another process gets the descriptors, maps one, and is killed holding them. */
static void hand_over(int fd)
{
	struct child reader;

	child_fork(&reader, use_and_die, &fd);
	child_release(&reader);
	sleep_ns(5 * MSEC);
	child_kill(&reader);
	arena->deeds[HANDOVERS]++;
}

static void close_slot(__u64 *seed, struct slot *slot)
{
	int fd = slot->fd;

	drain(slot);
	slot->fd = -1;
	if (slot->backend == ON_MODULE && one_in(seed, 4))
		check_balance(fd);
	if (one_in(seed, arena->deeds[HANDOVERS] ? 100 : 10))
		hand_over(fd);
	count_close(slot);
	close(fd);
	if (slot->mapped)
		ring_unmap(&slot->ring);
}

/* The others may be closed meanwhile, or be no events at all. */
static void read_several(__u64 *seed, int fd)
{
	int fds[] = { fd, slots[pick(seed, NR_SLOTS)].fd, fd, slots[pick(seed, NR_SLOTS)].fd };
	struct pmutap_reading readings[4];
	const struct pmutap_read request = {
		sizeof(request), 1 + pick(seed, 4), sizeof(*readings), 0, (uintptr_t)fds, (uintptr_t)readings
	};

	if (ioctl(fd, PMUTAP_IOC_READ, &request) && errno != EBADF && errno != ENOMEM && served_by_module(fd))
		die("PMUTAP_IOC_READ: %m");
}

/* Any of these may fail; none may do harm. */
static void meddle(__u64 *seed, int fd)
{
	static const unsigned long simple[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PAUSE_OUTPUT,
	};
	__u64 values[256], period = longer_if_debug((1 + pick(seed, 20)) * MSEC, 8);
	int own = dup(fd);

	if (own < 0)
		return;
	/* The number may have been reused for a pipe, which a read would rob. */
	if (!ioctl(own, PERF_EVENT_IOC_ID, values)) {
		switch (pick(seed, 9)) {
		case 0:
			ioctl(own, PERF_EVENT_IOC_PERIOD, &period);
			break;
		case 1:
			ioctl(own, PERF_EVENT_IOC_SET_OUTPUT, (long)slots[pick(seed, NR_SLOTS)].fd);
			break;
		case 2:
			event_poll(own, 2);
			break;
		case 3:
			read_several(seed, own);
			break;
		case 4:
			if (read(own, values, sizeof(values)) < 0 && served_by_module(own))
				die("read: %m");
			break;
		case 5:
			ioctl(session_fd(), one_in(seed, 3) ? PMUTAP_IOC_TASK_DISABLE :
							      PMUTAP_IOC_TASK_ENABLE);
			break;
		default:
			ioctl(own, simple[pick(seed, 6)], pick(seed, 2));
		}
	}
	close(own);
}

/* With no ring to unmap and no other CPU to ask, these come far quicker than the rest. */
static void open_briefly(__u64 *seed)
{
	struct slot slot = { .backend = ON_MODULE };
	struct open_request *request = &slot.wish.request;
	__u64 values[256];
	int fd;

	choose_event(seed, &slot.wish);
	request->pid = 0;
	request->flags = 0;
	slot.wish.options.flags &= ~(PMUTAP_F_PROCESS | PMUTAP_F_HOTPLUG);
	fd = event_request(ON_MODULE, request);
	if (fd < 0)
		return;
	count_open(&slot);
	if (read(fd, values, sizeof(values)) < 0)
		die("read: %m");
	count_close(&slot);
	close(fd);
}

static void act(void *arg)
{
	__u64 *seed = arg;

	while (!arena->stop) {
		struct slot *slot = &slots[pick(seed, NR_SLOTS)];

		for (int i = pick(seed, 8); i; i--)
			open_briefly(seed);
		meddle(seed, slots[pick(seed, NR_SLOTS)].fd);
		load_random_table(seed);
		if (pthread_mutex_trylock(&slot->lock))
			continue;
		/* One event stays long enough to be copied and throttled; the rest come and go. */
		if (slot->fd >= 0 && (slot != slots || one_in(seed, 10)))
			close_slot(seed, slot);
		if (slot->fd < 0)
			open_slot(seed, slot);
		else
			drain(slot);
		pthread_mutex_unlock(&slot->lock);
	}
}

/* What is still open at the end is left for the process's exit to close. */
void run_client(__u64 seed)
{
	struct thread threads[NR_THREADS];
	__u64 seeds[NR_THREADS];

	signal(SIGIO, SIG_IGN);
	session_fd();
	for (int i = 0; i < NR_SLOTS; i++) {
		pthread_mutex_init(&slots[i].lock, NULL);
		slots[i].fd = -1;
	}
	for (int i = 0; i < NR_THREADS; i++) {
		seeds[i] = random_next(&seed) ^ 0x5555;
		thread_start(&threads[i], act, &seeds[i]);
	}
	for (int i = 0; i < NR_THREADS; i++)
		thread_join(&threads[i]);
}

void run_plain_client(__u64 seed)
{
	session_fd();
	become_user(PLAIN_UID);
	run_client(seed);
}
