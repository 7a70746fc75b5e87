// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cache/copier.h"
#include "process/helper.h"
#include "process/proc.h"
#include "process/signals.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

#define TIMEOUT_ENV		"PMUTAP_FILE_TIMEOUT"
#define DEFAULT_TIMEOUT		(3 * NSEC_PER_SEC)
/* Waiting for ids may take this many timeouts at once, and one part in so many of the time. */
#define PATIENCE_TIMEOUTS	4
#define PATIENCE_SHARE		4
/* How many timeouts the last copies may take while they make progress. */
#define FINISH_TIMEOUTS		20

#define TIMEOUT_CURE		"if a file system is merely slow, raise " TIMEOUT_ENV

enum {
	WARNED_SIZE	= 1 << 0,
	WARNED_CHANGE	= 1 << 1,
	WARNED_CACHE	= 1 << 2,
	WARNED_WAIT	= 1 << 3,
};

static bool first_time(struct copier *copier, unsigned int warning)
{
	bool first = !(copier->warned & warning);

	copier->warned |= warning;
	return first;
}

static __noreturn void become_copier(const struct copier *copier, int socket)
{
	uint64_t grace = FINISH_TIMEOUTS * copier->timeout;

	copier_serve(helper_detach("pmutap-copier", socket), &copier->cache,
		     ALIGN(grace, NSEC_PER_SEC) / NSEC_PER_SEC);
}

int copier_settings(struct cache *cache, uint64_t *timeout)
{
	const char *size = getenv(CACHE_SIZE_ENV), *time = getenv(TIMEOUT_ENV);
	int status = 0;

	*cache = (struct cache){ .dir = build_id_cache_dir(), .limit = CACHE_DEFAULT_SIZE };
	*timeout = DEFAULT_TIMEOUT;
	if (size && *size)
		status = parse_size(CACHE_SIZE_ENV, size, &cache->limit);
	if (!status && time && *time)
		status = parse_duration(TIMEOUT_ENV, time, timeout);
	return status;
}

int copier_start(struct copier *copier, answer_fn on_copy, void *context)
{
	int ends[2], status;

	*copier = (struct copier){
		.on_copy = on_copy,
		.context = context,
		.patience_time = now_ns(),
	};
	/* It inherits the held signals, so that Ctrl-C lets it finish. */
	status = copier_settings(&copier->cache, &copier->timeout) ?: signals_hold();
	if (status)
		return status;
	copier->patience = PATIENCE_TIMEOUTS * copier->timeout;
	copier->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ?: fork();
	if (copier->pid < 0)
		return fail("cannot start a process to read binaries: %s", strerror(errno));
	if (!copier->pid)
		become_copier(copier, ends[1]);
	close(ends[1]);
	copier->socket = ends[0];
	return 0;
}

static void report_failure(struct copier *copier, const struct answer *answer)
{
	if (answer->error == -E2BIG) {
		if (first_time(copier, WARNED_SIZE))
			pr_warning("%s is not copied, nor is any other file above %s\n%s",
				   answer->name,
				   format_size(copier->cache.limit / CACHE_COPY_FRACTION).text,
				   "keep it for the report, or set " CACHE_SIZE_ENV " to four times its size");
	} else if (answer->error == -ESTALE) {
		if (first_time(copier, WARNED_CHANGE))
			pr_warning("%s changed while it was being copied, so it may have no names",
				   answer->name);
	} else if (first_time(copier, WARNED_CACHE)) {
		pr_warning("cannot keep a copy of %s in %s: %s\n%s", answer->name, copier->cache.dir,
			   strerror(-answer->error),
			   "set " PERFDATA_CACHE_ENV " to another place, or give -N");
	}
}

static void reap(struct copier *copier)
{
	int status = 0;

	close(copier->socket);
	copier->socket = -1;
	/* Its socket closes only with its last thread, so this is brief. */
	waitpid(copier->pid, &status, 0);
	if (status)
		pr_warning("the process that reads binaries has died; some may have no names");
}

/* Wait until @deadline for one answer, and deal with it. */
static bool receive(struct copier *copier, struct answer *answer, uint64_t deadline)
{
	struct pollfd ready = { .fd = copier->socket, .events = POLLIN };

	if (copier->socket < 0 || TEMP_FAILURE_RETRY(poll(&ready, 1, ms_until(deadline))) <= 0)
		return false;
	if (recv(copier->socket, answer, sizeof(*answer), 0) != sizeof(*answer)) {
		reap(copier);
		return false;
	}
	if (answer->result == RESULT_FAILED)
		report_failure(copier, answer);
	if (answer->kind == REQUEST_COPY)
		copier->on_copy(answer, copier->context);
	return true;
}

void copier_poll(struct copier *copier)
{
	struct answer answer;

	while (receive(copier, &answer, 0))
		;
}

void copier_send(struct copier *copier, const struct request *request)
{
	size_t size = offsetof(struct request, file.name) + strlen(request->file.name) + 1;

	if (copier->socket >= 0)
		TEMP_FAILURE_RETRY(send(copier->socket, request, size, MSG_NOSIGNAL));
}

/* How long the next question may take: many slow answers must not add up to a hang. */
static uint64_t allowance(struct copier *copier)
{
	uint64_t now = now_ns();

	copier->patience = min(copier->patience + (now - copier->patience_time) / PATIENCE_SHARE,
			       PATIENCE_TIMEOUTS * copier->timeout);
	copier->patience_time = now;
	return copier->patience >= copier->timeout ? copier->timeout : 0;
}

int copier_identify(struct copier *copier, const struct mapped_file *file, struct build_id *id)
{
	struct request request = { REQUEST_IDENTIFY, ++copier->questions, .file = *file };
	uint64_t span = allowance(copier), deadline = deadline_in(span);
	int err = span || !copier->timeout ? -ETIMEDOUT : -EAGAIN;
	struct answer answer;
	char name[256];

	*id = (struct build_id){};
	if (err != -EAGAIN)
		copier_send(copier, &request);
	while (err == -ETIMEDOUT && receive(copier, &answer, deadline)) {
		if (answer.kind == REQUEST_IDENTIFY && answer.tag == request.tag) {
			*id = answer.id;
			err = 0;
		}
	}
	copier->patience -= min(now_ns() - copier->patience_time, copier->patience);
	if (err && copier->socket >= 0 && first_time(copier, WARNED_WAIT))
		pr_warning("gave up waiting for %s; it and others may have no build id or copy\n%s",
			   text_escape(name, sizeof(name), file->name), TIMEOUT_CURE);
	return err;
}

void copier_finish(struct copier *copier)
{
	uint64_t before, after = proc_cpu_time(copier->pid);
	int periods = FINISH_TIMEOUTS;

	if (copier->socket < 0)
		return;
	shutdown(copier->socket, SHUT_WR);
	do {
		uint64_t deadline = deadline_in(copier->timeout);
		struct answer answer;

		while (receive(copier, &answer, deadline))
			;
		before = after;
		after = proc_cpu_time(copier->pid);
	} while (copier->socket >= 0 && after != before && --periods && !signals_stop_pending());

	if (copier->socket < 0)
		return;
	pr_warning("gave up waiting for copies of binaries, so some may have no names\n%s",
		   TIMEOUT_CURE);
	kill(copier->pid, SIGKILL);
	close(copier->socket);
	copier->socket = -1;
}
