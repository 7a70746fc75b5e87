// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each process is watched by a thread of its own, so one whose files hang holds up no other.  The
 * main thread only passes orders on.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "jit/collector_process.h"
#include "jit/runtime.h"
#include "util/alloc.h"
#include "util/clock.h"

#define MAX_WATCHERS	1024
#define STACK_BYTES	(256 << 10)
#define POLL_MS		500
/* A process that has ended may have samples in a file that is begun just afterwards. */
#define LINGER		NSEC_PER_SEC
/* Records are sent in batches of about this size.  The largest record fits after as much. */
#define BATCH		(32 << 10)
/* What one process, and all of them, may add to one file.  Any user can write a map without end. */
#define MAX_PROCESS_BYTES	(256 << 20)
#define MAX_FILE_BYTES		(1 << 30)

#define TAG_TOO_MANY	UINT32_MAX
#define TAG_TOO_MUCH	(UINT32_MAX - 1)

/* What a watcher has yet to do. */
struct chores {
	uint32_t sync;			/* the tag of the latest ORDER_SYNC, or zero */
	bool ask, restart;
	struct mapped_file *dump;
};

struct watcher {
	LIST_ENTRY(watcher) link;
	int bell;			/* an eventfd: it has chores */
	bool ended, owes_sync;
	struct chores chores;

	/* For its own thread. */
	struct runtime runtime;
	struct bytes records;
	uint64_t bytes_sent;		/* for this file */
};

static int recorder;
static const struct collector_settings *settings;
static _Atomic uint64_t bytes_sent;

/* Guards these, and the first part of each watcher. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, watcher) watchers;
static size_t nr_watchers, nr_owing;
static uint32_t last_sync;

static void tell(int kind, uint32_t tag, const void *data, size_t size)
{
	uint32_t head[] = { kind, tag };
	struct iovec parts[] = { { head, sizeof(head) }, { (void *)data, size } };

	sendmsg(recorder, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) }, MSG_NOSIGNAL);
}

static void send_note(uint32_t tag, const char *text)
{
	tell(COLLECTED_NOTE, tag, text, strlen(text));
}

static void send_records(struct watcher *watcher)
{
	size_t size = watcher->records.size;

	watcher->records.size = 0;
	if (!size)
		return;
	watcher->bytes_sent += size;
	bytes_sent += watcher->bytes_sent > MAX_PROCESS_BYTES ? 0 : size;
	if (watcher->bytes_sent > MAX_PROCESS_BYTES || bytes_sent > MAX_FILE_BYTES)
		send_note(TAG_TOO_MUCH,
			  "the names of generated code are kept only up to 256 MiB a process and 1 GiB a file; use --switch-output");
	else
		tell(COLLECTED_RECORDS, 0, watcher->records.data, size);
}

static void take_code(const struct jit_code *code, void *context)
{
	struct watcher *watcher = context;
	struct jit_code timed = *code;

	if (timed.time)
		timed.time += clock_shift(settings->clock);
	jit_code_write(&timed, watcher->runtime.pid, settings->event_id, &watcher->records);
	if (watcher->records.size >= BATCH)
		send_records(watcher);
}

/* It has done the chores up to that @sync, or with @leaves it will do no more. */
static void settle(struct watcher *watcher, uint32_t sync, bool leaves)
{
	bool was_last = false;

	pthread_mutex_lock(&lock);
	if (watcher->owes_sync && (leaves || sync == last_sync)) {
		watcher->owes_sync = false;
		was_last = !--nr_owing;
	}
	if (leaves) {
		LIST_REMOVE(watcher, link);
		nr_watchers--;
	}
	sync = last_sync;
	pthread_mutex_unlock(&lock);
	if (was_last)
		tell(COLLECTED_SYNC, sync, NULL, 0);
}

static void do_chores(struct watcher *watcher)
{
	struct runtime *runtime = &watcher->runtime;
	bool ended = runtime_has_ended(runtime);
	struct chores chores;
	eventfd_t rings;

	eventfd_read(watcher->bell, &rings);
	pthread_mutex_lock(&lock);
	chores = watcher->chores;
	watcher->chores = (struct chores){};
	watcher->ended = ended;
	pthread_mutex_unlock(&lock);

	if (chores.dump)
		runtime_open_dump(runtime, chores.dump);
	free(chores.dump);
	if (chores.restart) {
		runtime_rewind(runtime);
		watcher->bytes_sent = 0;
	}
	runtime_read(runtime, chores.ask, take_code, watcher);
	send_records(watcher);
	settle(watcher, chores.sync, false);
}

static void *watch(void *arg)
{
	struct watcher *watcher = arg;
	uint64_t end = NEVER;

	runtime_open(&watcher->runtime);
	for (do_chores(watcher); now_ns() < end; do_chores(watcher)) {
		struct pollfd fds[] = {
			{ watcher->bell, POLLIN }, { watcher->ended ? -1 : watcher->runtime.process, POLLIN },
		};

		if (watcher->ended && end == NEVER)
			end = deadline_in(LINGER);
		poll(fds, ARRAY_SIZE(fds), POLL_MS);
	}
	settle(watcher, 0, true);
	runtime_close(&watcher->runtime);
	close(watcher->bell);
	free(watcher->chores.dump);
	free(watcher->records.data);
	free(watcher);
	return NULL;
}

/* With the lock held, like the next two. */
static struct watcher *start_watcher(const struct order_to_collector *order)
{
	struct watcher *watcher = xmalloc(sizeof(*watcher));
	pthread_attr_t attr;
	pthread_t thread;

	*watcher = (struct watcher){
		.bell = nr_watchers < MAX_WATCHERS ? eventfd(0, EFD_NONBLOCK) : -1,
		.runtime = {
			.pid = order->file.pid, .since = order->time, .may_ask = order->ask,
			.advises = order->advise, .has_stacks = settings->has_stacks, .note = send_note,
		},
	};
	pthread_attr_init(&attr);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	if (watcher->bell >= 0 && !pthread_create(&thread, &attr, watch, watcher)) {
		LIST_INSERT_HEAD(&watchers, watcher, link);
		nr_watchers++;
	} else {
		close(watcher->bell);
		free(watcher);
		watcher = NULL;
	}
	pthread_attr_destroy(&attr);
	return watcher;
}

static bool take_watch(const struct order_to_collector *order)
{
	struct watcher *watcher;

	LIST_FOREACH(watcher, &watchers, link)
		if (watcher->runtime.pid == order->file.pid && !watcher->ended)
			break;
	watcher = watcher ?: start_watcher(order);
	if (watcher && *order->file.name) {
		free(watcher->chores.dump);
		watcher->chores.dump = memcpy(xmalloc(sizeof(order->file)), &order->file, sizeof(order->file));
		eventfd_write(watcher->bell, 1);
	}
	return watcher;
}

/* Returns whether some watcher will answer. */
static bool tell_all(const struct order_to_collector *order)
{
	struct watcher *watcher;

	if (order->kind == ORDER_SYNC) {
		last_sync = order->tag;
		nr_owing = nr_watchers;
	} else {
		bytes_sent = 0;
	}
	LIST_FOREACH(watcher, &watchers, link) {
		if (order->kind == ORDER_SYNC) {
			watcher->owes_sync = true;
			watcher->chores.sync = order->tag;
		}
		watcher->chores.ask |= order->ask;
		watcher->chores.restart |= order->kind == ORDER_RESTART;
		eventfd_write(watcher->bell, 1);
	}
	return nr_watchers;
}

/* The recorder may be waiting for us to take an order, so this thread must never wait for it. */
static void tell_if_room(int kind, uint32_t tag, const char *text)
{
	if (poll(&(struct pollfd){ recorder, POLLOUT }, 1, 0) > 0)
		tell(kind, tag, text, strlen(text));
}

void collector_serve(int socket, const struct collector_settings *given)
{
	struct order_to_collector order;
	struct rlimit limit;

	recorder = socket;
	settings = given;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	elf_version(EV_CURRENT);

	while (TEMP_FAILURE_RETRY(recv(socket, &order, sizeof(order), 0)) > 0) {
		bool taken;

		pthread_mutex_lock(&lock);
		taken = order.kind == ORDER_WATCH ? take_watch(&order) : tell_all(&order);
		pthread_mutex_unlock(&lock);
		if (!taken && order.kind == ORDER_SYNC)
			tell(COLLECTED_SYNC, order.tag, NULL, 0);
		else if (!taken && order.kind == ORDER_WATCH)
			tell_if_room(COLLECTED_NOTE, TAG_TOO_MANY,
				     "too many processes generate code, so the maps of some are not kept; report on this machine");
	}
	_exit(EXIT_SUCCESS);
}
