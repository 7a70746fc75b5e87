// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/signals.h"
#include "serve/pool.h"
#include "util/clock.h"
#include "util/message.h"

/* After this much silence a worker is taken to hang, as on a file system that does not answer. */
#define PATIENCE	(120 * NSEC_PER_SEC)
/* The wall clock's worker outlasts the pause between two scrapes. */
#define LINGER_TIME	(90 * NSEC_PER_SEC)
#define RESTART_DELAY	NSEC_PER_SEC

#define for_each_line(line, pool) \
	for (typeof(&(pool)->lines[0]) line = (pool)->lines; line < (pool)->lines + NR_PROFILE_KINDS; line++)

static void add_totals(struct worker_totals *sum, const struct worker_totals *part)
{
	for (size_t i = 0; i < ARRAY_SIZE(sum->outcomes); i++)
		sum->outcomes[i] += part->outcomes[i];
	sum->lost_sideband += part->lost_sideband;
	sum->cpu_time += part->cpu_time;
}

struct worker_totals line_totals(const struct line_of_workers *line)
{
	struct worker_totals sum = line->past;

	add_totals(&sum, &line->elder.report.totals);
	add_totals(&sum, &line->younger.report.totals);
	return sum;
}

/* It must hold no client's connection, nor another worker's socket. */
static __noreturn void become_worker(struct worker_settings *settings, int socket)
{
	int low = min(socket, signals_fd()), high = max(socket, signals_fd());

	close_range(STDERR_FILENO + 1, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, ~0U, 0);
	prctl(PR_SET_NAME, "pmutap-worker");
	_exit(worker_run(settings, socket));
}

static void start_worker(struct line_of_workers *line)
{
	int ends[2];
	bool linked = !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
	pid_t pid = linked ? fork() : -1;

	if (!pid)
		become_worker(&line->settings, ends[1]);
	if (pid < 0)
		pr_warning("cannot start a worker: %s; raise `ulimit -u` or `ulimit -n`", strerror(errno));
	if (linked)
		close(ends[1]);
	if (linked && pid < 0)
		close(ends[0]);
	line->next_start = deadline_in(RESTART_DELAY);
	if (pid < 0)
		return;
	if (line->younger.pid)
		line->elder = line->younger;
	line->younger = (struct pool_worker){ pid, ends[0], .last_heard = now_ns(), .last_needed = now_ns() };
	line->started++;
}

static void end_job(struct pool *pool, struct job_in_pool *job, int fd)
{
	void *client = job->client;

	*job = pool->jobs[--pool->nr_jobs];
	pool->on_done(client, fd);
}

static bool has_jobs(const struct pool *pool, const struct pool_worker *worker)
{
	for (size_t i = 0; i < pool->nr_jobs; i++)
		if (pool->jobs[i].worker == worker->pid)
			return true;
	return false;
}

/* Closing its socket ends it.  One that hangs in the kernel may never die, so it is reaped later. */
static void dismiss(struct pool *pool, struct line_of_workers *line, struct pool_worker *worker)
{
	for (size_t i = pool->nr_jobs; i--;)
		if (pool->jobs[i].worker == worker->pid)
			end_job(pool, &pool->jobs[i], -1);
	add_totals(&line->past, &worker->report.totals);
	close(worker->socket);
	*worker = (struct pool_worker){};
	if (!line->younger.pid) {
		line->younger = line->elder;
		line->elder = (struct pool_worker){};
	}
}

/* It has closed its socket, so it is on its way out. */
static void mourn(struct pool *pool, struct line_of_workers *line, struct pool_worker *worker)
{
	int status = -1;

	waitpid(worker->pid, &status, 0);
	if (!status || !pool->has_sampled) {
		pool->ended = true;
		pool->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
	}
	if (status && WIFSIGNALED(status))
		pr_warning("a worker has died of signal %d; the profiles that it was making are lost", WTERMSIG(status));
	line->failed += !!status;
	dismiss(pool, line, worker);
}

static void take_profile(struct pool *pool, uint64_t id, int fd)
{
	for (size_t i = 0; i < pool->nr_jobs; i++)
		if (pool->jobs[i].id == id)
			return end_job(pool, &pool->jobs[i], fd);
	if (fd >= 0)
		close(fd);
}

static void hear(struct pool *pool, struct line_of_workers *line, struct pool_worker *worker)
{
	struct worker_report report;
	int got, fd;

	if (!worker->pid)
		return;
	while ((got = packet_receive(worker->socket, &report, sizeof(report), &fd)) > 0) {
		worker->report = report;
		worker->ready = true;
		worker->last_heard = now_ns();
		pool->has_sampled = true;
		if (report.job) {
			worker->last_needed = now_ns();
			take_profile(pool, report.job, fd);
		}
	}
	if (got < 0) {
		mourn(pool, line, worker);
	} else if (now_ns() - worker->last_heard > PATIENCE) {
		pr_warning("a worker has not answered for %llu s, and is replaced; some file system may hang",
			   PATIENCE / NSEC_PER_SEC);
		kill(worker->pid, SIGKILL);
		line->failed++;
		dismiss(pool, line, worker);
	}
}

static void tend_line(struct pool *pool, struct line_of_workers *line)
{
	struct pool_worker *younger = &line->younger, *elder = &line->elder;
	bool wanted = !line->settings.on_demand;

	hear(pool, line, elder);
	hear(pool, line, younger);
	if (elder->pid && younger->ready && !has_jobs(pool, elder))
		dismiss(pool, line, elder);
	if (younger->pid && !wanted && !has_jobs(pool, younger) && !elder->pid &&
	    (younger->report.worn || now_ns() - younger->last_needed > LINGER_TIME))
		dismiss(pool, line, younger);
	if (!pool->ended && now_ns() >= line->next_start && !elder->pid && (younger->pid ? younger->report.worn : wanted))
		start_worker(line);
}

static bool is_worker(const struct pool *pool, pid_t pid)
{
	for_each_line(line, pool)
		if (line->elder.pid == pid || line->younger.pid == pid)
			return true;
	return false;
}

void pool_tend(struct pool *pool)
{
	siginfo_t dead = {};

	for_each_line(line, pool)
		tend_line(pool, line);
	/* The status of one that is still ours is left for mourn(). */
	while (!waitid(P_ALL, 0, &dead, WEXITED | WNOHANG | WNOWAIT) && dead.si_pid && !is_worker(pool, dead.si_pid))
		waitpid(dead.si_pid, NULL, 0);
}

uint64_t pool_watch(const struct pool *pool, struct pollfd *fds)
{
	uint64_t deadline = deadline_in(REPORT_INTERVAL);

	for_each_line(line, pool) {
		*fds++ = (struct pollfd){ line->elder.pid ? line->elder.socket : -1, POLLIN };
		*fds++ = (struct pollfd){ line->younger.pid ? line->younger.socket : -1, POLLIN };
		if (line->next_start > now_ns())
			deadline = min(deadline, line->next_start);
	}
	return deadline;
}

void pool_close(struct pool *pool)
{
	for_each_line(line, pool) {
		while (line->younger.pid) {
			pid_t pid = line->younger.pid;

			/* So that its events are closed when we are gone. */
			dismiss(pool, line, &line->younger);
			kill(pid, SIGKILL);
			waitpid(pid, NULL, 0);
		}
	}
}

bool pool_ask(struct pool *pool, enum profile_kind kind, uint64_t duration, void *client)
{
	struct line_of_workers *line = &pool->lines[kind];
	struct order_to_worker order = { ++pool->last_id, duration };
	struct pool_worker *worker;

	if (!line->younger.pid && now_ns() >= line->next_start)
		start_worker(line);
	worker = line->elder.pid && !line->younger.ready ? &line->elder : &line->younger;
	if (!worker->pid || !packet_send(worker->socket, &order, sizeof(order), -1))
		return false;
	pool->jobs[pool->nr_jobs++] = (struct job_in_pool){ order.job, client, worker->pid };
	return true;
}

void pool_cancel(struct pool *pool, void *client)
{
	for (size_t i = pool->nr_jobs; i--;) {
		struct order_to_worker order = { pool->jobs[i].id };

		if (pool->jobs[i].client != client)
			continue;
		for_each_line(line, pool) {
			struct pool_worker *worker = line->elder.pid == pool->jobs[i].worker ? &line->elder : &line->younger;

			if (worker->pid == pool->jobs[i].worker)
				packet_send(worker->socket, &order, sizeof(order), -1);
		}
		end_job(pool, &pool->jobs[i], -1);
	}
}
