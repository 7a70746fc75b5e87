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
#include "record.h"
#include "ring.h"
#include "torture.h"

#define NR_SLOTS	8
#define NR_THREADS	2

/* The lock is for the ring and for closing; ioctls and reads race with both on purpose. */
static struct slot {
	pthread_mutex_t lock;
	atomic_int fd;
	struct perf_event_attr attr;
	struct open_request request;
	struct pmutap_options options;
	struct ring ring;
	bool mapped;
} slots[NR_SLOTS];

static int cgroup;

static void choose_source(__u64 *seed, struct perf_event_attr *attr, struct pmutap_options *options)
{
	static const __u64 software[] = {
		PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES,
		PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_DUMMY,
	};
	__u64 period = (1 + pick(seed, 20)) * MSEC;

	*attr = cpu_clock_attr(one_in(seed, 30) ? 1 : period);
	switch (pick(seed, 6)) {
	case 0:
	case 1:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = PERF_COUNT_HW_CPU_CYCLES;
		break;
	case 2:
		attr->config = software[pick(seed, 5)];
		if (attr->config != PERF_COUNT_SW_TASK_CLOCK)
			attr->sample_period = pick(seed, 8);
		break;
	case 3:
		options->clock = PMUTAP_CLOCK_NMI;
		break;
	case 4:
		options->clock = PMUTAP_CLOCK_WALL;
		if (one_in(seed, 3))
			options->flags |= PMUTAP_F_WALL_LIGHT;
		else
			options->idle_period = 100 * MSEC;
		break;
	}
	if (one_in(seed, 4)) {
		attr->freq = 1;
		attr->sample_freq = pick(seed, 300);
	}
}

static void choose_event(__u64 *seed, struct slot *slot)
{
	static const __u64 fields = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_READ | PERF_SAMPLE_CPU |
				    PERF_SAMPLE_ID | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER;
	static const __u64 flags = PMUTAP_F_JITTER | PMUTAP_F_HOTPLUG | PMUTAP_F_MARK_CUT |
				   PMUTAP_F_FINISH_STACKS;
	struct perf_event_attr *attr = &slot->attr;
	struct open_request *request = &slot->request;

	slot->options = (struct pmutap_options){ .flags = random_next(seed) & flags };
	choose_source(seed, attr, &slot->options);
	attr->sample_type |= random_next(seed) & fields;
	attr->sample_regs_user = 0xff;
	attr->sample_stack_user = 512;
	attr->read_format |= one_in(seed, 3) ? PERF_FORMAT_GROUP : 0;
	attr->disabled = one_in(seed, 4);
	attr->inherit = one_in(seed, 2);
	attr->inherit_stat = one_in(seed, 3);
	attr->pinned = one_in(seed, 10);
	attr->exclusive = one_in(seed, 20);
	attr->exclude_kernel = one_in(seed, 4) || getuid();
	attr->enable_on_exec = one_in(seed, 8);
	attr->remove_on_exec = one_in(seed, 8);
	attr->context_switch = one_in(seed, 6);
	attr->wakeup_events = pick(seed, 4);
	attr->sample_id_all = 1;
	attr->mmap2 = one_in(seed, 2);
	attr->build_id = one_in(seed, 2);
	attr->comm = one_in(seed, 2);

	*request = (struct open_request){
		.attr		= attr,
		.pid		= one_in(seed, 4) ? -1 : one_in(seed, 6) ? 0 :
				  arena->victims[pick(seed, NR_VICTIMS)],
		.cpu		= (int)pick(seed, nr_cpus() + 1) - 1,
		.group_fd	= -1,
		.options	= &slot->options,
	};
	if (request->pid >= 0 && one_in(seed, 4))
		slot->options.flags |= PMUTAP_F_PROCESS;
	if (request->pid < 0 && one_in(seed, 4)) {
		request->pid = cgroup;
		request->flags = PERF_FLAG_PID_CGROUP;
	}
}

/* The leader may be closed at any moment, and its number taken by something else. */
static void join_group(struct slot *slot, const struct slot *leader)
{
	slot->request.group_fd = leader->fd;
	slot->request.pid = leader->request.pid;
	slot->request.cpu = leader->request.cpu;
	slot->request.flags = leader->request.flags;
	slot->attr.inherit = leader->attr.inherit;
}

static void open_slot(__u64 *seed, struct slot *slot)
{
	enum backend backend = one_in(seed, 8) ? ON_PERF : ON_MODULE;
	int fd;

	choose_event(seed, slot);
	if (backend == ON_PERF) {
		/* The kernel's perf is here to compete for the hardware. */
		slot->attr = best_attr(10 * MSEC);
		slot->attr.disabled = 0;
		slot->request.options = NULL;
	} else if (one_in(seed, 3)) {
		join_group(slot, &slots[pick(seed, NR_SLOTS)]);
	}

	fd = event_request(backend, &slot->request);
	if (fd < 0)
		return;
	slot->mapped = !one_in(seed, 4) &&
		       !ring_try_map(&slot->ring, fd, 1 << pick(seed, 3), PROT_READ | PROT_WRITE);
	if (one_in(seed, 6)) {
		fcntl(fd, F_SETOWN, getpid());
		fcntl(fd, F_SETFL, O_ASYNC);
	}
	slot->fd = fd;
	arena->deeds[backend == ON_PERF ? PERF_OPENS : getuid() ? PLAIN_OPENS : OPENS]++;
}

/* The ring's reader dies of a malformed record.  Other events may share the ring. */
static void drain(struct slot *slot)
{
	const struct perf_event_header *header;

	for (int i = 0; slot->mapped && i < 1000 && (header = ring_next(&slot->ring)); i++)
		if (header->type == PERF_RECORD_SAMPLE && served_by_module(slot->fd))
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
	if (served_by_module(fd) && one_in(seed, 2))
		check_balance(fd);
	if (one_in(seed, 10))
		hand_over(fd);
	close(fd);
	if (slot->mapped)
		ring_unmap(&slot->ring);
}

/* Any of these may fail; none may do harm. */
static void meddle(__u64 *seed, int fd)
{
	static const unsigned long simple[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PAUSE_OUTPUT,
	};
	__u64 values[256], period = (1 + pick(seed, 20)) * MSEC;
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

static void act(void *arg)
{
	__u64 *seed = arg;

	while (!arena->stop) {
		struct slot *slot = &slots[pick(seed, NR_SLOTS)];

		meddle(seed, slots[pick(seed, NR_SLOTS)].fd);
		if (pthread_mutex_trylock(&slot->lock))
			continue;
		if (slot->fd < 0)
			open_slot(seed, slot);
		else if (one_in(seed, 4))
			close_slot(seed, slot);
		else
			drain(slot);
		pthread_mutex_unlock(&slot->lock);
		sleep_ns(pick(seed, 3) * MSEC);
	}
}

/* What is still open at the end is left for the process's exit to close. */
void run_client(__u64 seed)
{
	struct thread threads[NR_THREADS];
	__u64 seeds[NR_THREADS];

	signal(SIGIO, SIG_IGN);
	session_fd();
	cgroup = must(open("/sys/fs/cgroup", O_RDONLY));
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
