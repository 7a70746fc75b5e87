/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Getting the table of a mapped file, from the cache or by building it.  Each such job is a
 * process of its own.  So it never delays the draining of rings, a file system that hangs
 * holds up only that job, and a hostile file can crash nothing else.
 */
#ifndef PMUTAP_TABLES_JOBS_H
#define PMUTAP_TABLES_JOBS_H

#include <sys/queue.h>

#include "tables/fetch.h"
#include "util/macros.h"

/* A job's exit status. */
enum job_result {
	JOB_DONE,
	JOB_FAILED,		/* it crashed, hung, or ran out of memory */
	JOB_GONE,
	JOB_NO_FILE,
	JOB_OVER_LIMIT,		/* the module has no room for the table */
};

struct job {
	struct table_subject subject;
	/* In the job's process, unless NULL: fill in @subject; false if the file has gone. */
	bool (*identify)(struct job *job);
	/* Then, there, unless NULL: look at the file itself. */
	void (*inspect)(const struct job *job, Elf *elf);
	/* Then, there: do something with the table, of @size bytes at @block. */
	enum job_result (*use)(const struct job *job, const void *block, size_t size);
	/* In ours, afterwards.  It frees @job. */
	void (*done)(struct job *job, enum job_result result);
	int fd;			/* the one descriptor that @use may use */

	/* private: */
	TAILQ_ENTRY(job) link;
	pid_t pid;
	int pipe;
	uint64_t deadline, cpu_time;
	unsigned int extensions;
};

TAILQ_HEAD(job_queue, job);

struct jobs {
	int epoll;		/* readable when jobs_poll() has work; callers may add to it */

	/* private: */
	struct cache cache;
	bool keeps;
	uint64_t timeout;
	struct job_queue waiting, running;
	size_t nr_running;
	pid_t *killed;		/* and not yet reaped */
	size_t nr_killed, killed_capacity;
};

/* With @keep, new tables are put in the build-id cache.  @jobs must not move afterwards. */
__must_check int jobs_init(struct jobs *jobs, bool keep);
/* Ends all jobs as failed. */
void jobs_close(struct jobs *jobs);

/* Neither of these waits.  Only the second calls @done. */
void jobs_add(struct jobs *jobs, struct job *job);
void jobs_poll(struct jobs *jobs);

#endif
