// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit/collector.h"
#include "process/helper.h"
#include "process/signals.h"
#include "symbols/jit_dump.h"
#include "symbols/machine.h"
#include "util/clock.h"
#include "util/message.h"

/* A runtime that logs without end must not keep us from the rings. */
#define MAX_AT_ONCE	256
/* It is emptied then, which only makes us tell the collector some things twice. */
#define MAX_REMEMBERED	16384

void collector_init(struct collector *collector, const struct collector_settings *settings,
		    const struct target *target, bool asks_jvms)
{
	*collector = (struct collector){
		.settings = *settings, .target = target, .asks_jvms = asks_jvms, .socket = -1,
		.watched = DICT_OF(bool),
	};
}

void collector_close(struct collector *collector)
{
	/* A file system that hangs can make it unkillable, so it is not waited for. */
	if (collector->pid > 0) {
		kill(collector->pid, SIGKILL);
		waitpid(collector->pid, NULL, WNOHANG);
	}
	if (collector->pid > 0 && collector->socket >= 0)
		close(collector->socket);
	dict_clear(&collector->watched);
	dict_clear(&collector->said);
}

static void launch(struct collector *collector)
{
	int ends[2];

	collector->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ?: fork();
	if (!collector->pid)
		collector_serve(helper_detach("pmutap-jit", ends[1]), &collector->settings);
	if (collector->pid < 0) {
		pr_warning("cannot start a process to read JIT maps, so they are not kept; raise `ulimit -u`");
		return;
	}
	close(ends[1]);
	collector->socket = ends[0];
}

static void send_order(struct collector *collector, const struct order_to_collector *order)
{
	size_t size = offsetof(struct order_to_collector, file.name) + strlen(order->file.name) + 1;

	if (collector->socket >= 0)
		TEMP_FAILURE_RETRY(send(collector->socket, order, size, MSG_NOSIGNAL));
}

static bool is_named(const struct target *target, pid_t pid)
{
	for (size_t i = 0; i < target->nr_pids; i++)
		if (target->pids[i] == pid)
			return true;
	return target->command && target->child.pid == pid;
}

static void note_mapping(struct collector *collector, const struct perfdata_mmap2 *map, uint64_t time)
{
	bool is_dump = is_jit_dump(map->filename), *watched;
	struct order_to_collector order;

	if (!map->pid || !(map->prot & PROT_EXEC) || !(is_dump || is_anonymous(map->filename)))
		return;
	if (collector->watched.count >= MAX_REMEMBERED)
		dict_clear(&collector->watched);
	watched = dict_get(&collector->watched, &map->pid, sizeof(map->pid), NULL);
	if (*watched && !is_dump)
		return;
	*watched = true;
	order = (struct order_to_collector){
		.kind = ORDER_WATCH, .time = time ? time - clock_shift(collector->settings.clock) : 0,
		.ask = collector->asks_jvms && is_named(collector->target, map->pid),
		.advise = !collector->target->whole_cpus || is_named(collector->target, map->pid),
		.file = { map->pid, map->tid, map->start, map->start + map->len, map->ino, .may_be_empty = true },
	};
	snprintf(order.file.name, sizeof(order.file.name), "%s", is_dump ? map->filename : "");
	if (!collector->pid)
		launch(collector);
	send_order(collector, &order);
}

void collector_note(struct collector *collector, const struct perf_event_header *record, uint64_t time)
{
	const struct perfdata_task *task = (const void *)record;
	bool *watched;

	if (record->type == PERF_RECORD_MMAP2)
		note_mapping(collector, (const void *)record, time);
	if (record->type != PERF_RECORD_EXIT || task->pid != task->tid)
		return;
	watched = dict_find(&collector->watched, &task->pid, sizeof(task->pid));
	if (watched)
		*watched = false;
}

/* Wait until @deadline for one message, and deal with it.  Returns it, or NULL. */
static const struct collected *receive(struct collector *collector, uint64_t deadline, struct bytes *out)
{
	static struct collected message;
	struct pollfd ready = { collector->socket, POLLIN };
	ssize_t size;
	bool is_new;

	if (collector->socket < 0 || TEMP_FAILURE_RETRY(poll(&ready, 1, ms_until(deadline))) <= 0)
		return NULL;
	size = recv(collector->socket, &message, sizeof(message), 0) - offsetof(struct collected, data);
	if (size < 0) {
		pr_warning("the process that reads JIT maps has died; generated code may have no names");
		close(collector->socket);
		collector->socket = -1;
		return NULL;
	}
	if (message.kind == COLLECTED_RECORDS) {
		bytes_add(out, message.data, size);
		collector->bytes += size;
	} else if (message.kind == COLLECTED_NOTE) {
		dict_get(&collector->said, &message.tag, sizeof(message.tag), &is_new);
		if (is_new)
			pr_note("%.*s", (int)size, message.data);
	}
	return &message;
}

void collector_poll(struct collector *collector, struct bytes *out)
{
	for (int i = 0; i < MAX_AT_ONCE && receive(collector, 0, out); i++)
		;
}

void collector_sync(struct collector *collector, bool ask, uint64_t deadline, struct bytes *out)
{
	const struct collected *message;

	send_order(collector, &(struct order_to_collector){ ORDER_SYNC, .tag = ++collector->syncs, .ask = ask });
	do {
		message = now_ns() < deadline && !signals_stop_pending() ? receive(collector, deadline, out) : NULL;
	} while (message && !(message->kind == COLLECTED_SYNC && message->tag == collector->syncs));
}

void collector_restart(struct collector *collector)
{
	send_order(collector, &(struct order_to_collector){ ORDER_RESTART });
}
