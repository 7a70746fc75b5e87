// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cache/copier.h"
#include "process/proc.h"
#include "tables/jobs.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

#define MAX_RUNNING	4
/* A job that is using a CPU gets up to this many more timeouts. */
#define MAX_EXTENSIONS	20
/* A forged header can make libelf ask for any amount.  Ten million rows need half of this. */
#define MEMORY_LIMIT	(1ULL << 30)

int jobs_init(struct jobs *jobs, bool keep)
{
	*jobs = (struct jobs){ .epoll = epoll_create1(EPOLL_CLOEXEC), .keeps = keep };
	TAILQ_INIT(&jobs->waiting);
	TAILQ_INIT(&jobs->running);
	if (jobs->epoll < 0)
		return fail("cannot prepare to build unwind tables: %s", strerror(errno));
	return copier_settings(&jobs->cache, &jobs->timeout);
}

/* It must hold none of our other descriptors: it may outlive us, and a pipe's reader would wait. */
static __noreturn void become_job(const struct jobs *jobs, struct job *job, int pipe)
{
	int low = min(pipe, job->fd), high = max(pipe, job->fd);
	struct fetched_file file = {};
	struct bytes table = {};
	struct rlimit limit;

	close_range(STDERR_FILENO + 1, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, ~0U, 0);
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		close(fd);
		open("/", O_PATH);
	}
	prctl(PR_SET_NAME, "pmutap-tables");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	getrlimit(RLIMIT_DATA, &limit);
	limit.rlim_cur = min(limit.rlim_cur, proc_own_data_size() + MEMORY_LIMIT);
	setrlimit(RLIMIT_DATA, &limit);
	setrlimit(RLIMIT_CORE, &(struct rlimit){});

	if (job->identify && !job->identify(job))
		_exit(JOB_GONE);
	if (!fetch_file(&job->subject, &file))
		_exit(JOB_NO_FILE);
	if (job->inspect)
		job->inspect(job, file.elf);
	fetch_table(&job->subject, &file, &jobs->cache, jobs->keeps, &table);
	_exit(job->use(job, table.data, table.size));
}

static bool start_job(struct jobs *jobs, struct job *job)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	job->pid = fork();
	if (!job->pid)
		become_job(jobs, job, ends[1]);
	close(ends[1]);
	if (job->pid < 0) {
		close(ends[0]);
		return false;
	}
	job->pipe = ends[0];
	job->deadline = deadline_in(jobs->timeout);
	epoll_ctl(jobs->epoll, EPOLL_CTL_ADD, job->pipe, &(struct epoll_event){ EPOLLIN });
	TAILQ_INSERT_TAIL(&jobs->running, job, link);
	jobs->nr_running++;
	return true;
}

void jobs_add(struct jobs *jobs, struct job *job)
{
	TAILQ_INSERT_TAIL(&jobs->waiting, job, link);
}

/* One that hangs in the kernel may never die, so that is not waited for. */
static void end_job(struct jobs *jobs, struct job *job, bool has_exited)
{
	int status = -1;

	if (has_exited) {
		waitpid(job->pid, &status, 0);
	} else {
		kill(job->pid, SIGKILL);
		*ARRAY_PUSH(jobs->killed, jobs->nr_killed, jobs->killed_capacity) = job->pid;
	}
	/* A new job may still share the pipe, which would keep it in the set. */
	epoll_ctl(jobs->epoll, EPOLL_CTL_DEL, job->pipe, NULL);
	close(job->pipe);
	TAILQ_REMOVE(&jobs->running, job, link);
	jobs->nr_running--;
	job->done(job, WIFEXITED(status) && WEXITSTATUS(status) <= JOB_OVER_LIMIT ?
		       WEXITSTATUS(status) : JOB_FAILED);
}

static bool is_stuck(const struct jobs *jobs, struct job *job)
{
	uint64_t before = job->cpu_time;

	if (now_ns() < job->deadline)
		return false;
	job->cpu_time = proc_cpu_time(job->pid);
	job->deadline = deadline_in(jobs->timeout);
	return job->cpu_time == before || ++job->extensions > MAX_EXTENSIONS;
}

void jobs_poll(struct jobs *jobs)
{
	struct job *job, *next;

	for (size_t i = jobs->nr_killed; i--;)
		if (waitpid(jobs->killed[i], NULL, WNOHANG))
			jobs->killed[i] = jobs->killed[--jobs->nr_killed];
	for (job = TAILQ_FIRST(&jobs->running); job; job = next) {
		bool has_exited = poll(&(struct pollfd){ job->pipe, POLLIN }, 1, 0) > 0;

		next = TAILQ_NEXT(job, link);
		if (has_exited || is_stuck(jobs, job))
			end_job(jobs, job, has_exited);
	}
	while (jobs->nr_running < MAX_RUNNING && (job = TAILQ_FIRST(&jobs->waiting))) {
		TAILQ_REMOVE(&jobs->waiting, job, link);
		if (!start_job(jobs, job))
			job->done(job, JOB_FAILED);
	}
}

void jobs_close(struct jobs *jobs)
{
	struct job *job;

	while ((job = TAILQ_FIRST(&jobs->running)))
		end_job(jobs, job, false);
	while ((job = TAILQ_FIRST(&jobs->waiting))) {
		TAILQ_REMOVE(&jobs->waiting, job, link);
		job->done(job, JOB_FAILED);
	}
	close(jobs->epoll);
	free(jobs->cache.dir);
	free(jobs->killed);
}
