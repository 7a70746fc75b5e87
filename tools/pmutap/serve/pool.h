/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workers, and the jobs that they have.  The CPU's worker always runs.  The wall clock costs at
 * every context switch, so its worker runs only while somebody asks for it.  A worn worker gets a
 * successor, and finishes its own jobs meanwhile, so that no profile has a seam.
 */
#ifndef PMUTAP_SERVE_POOL_H
#define PMUTAP_SERVE_POOL_H

#include <poll.h>

#include "serve/protocol.h"
#include "serve/worker.h"

enum profile_kind { PROFILE_CPU, PROFILE_WALL, NR_PROFILE_KINDS };

/* For each kind, a worker and its successor. */
#define MAX_WORKERS	(2 * NR_PROFILE_KINDS)
#define MAX_JOBS	16

struct pool_worker {
	pid_t pid;			/* zero if the place is free */
	int socket;
	bool ready;
	uint64_t last_heard, last_needed;
	struct worker_report report;	/* its latest */
};

struct line_of_workers {
	struct worker_settings settings;
	struct pool_worker elder, younger;	/* there is an elder only while it hands over */
	struct worker_totals past;	/* of those that have ended */
	uint64_t started, failed, next_start;
};

/* Set each line's settings and the callback, and leave the rest zero. */
struct pool {
	struct line_of_workers lines[NR_PROFILE_KINDS];
	/* The job of @client has ended.  @fd has the profile and is to be closed, or is -1 after a failure. */
	void (*on_done)(void *client, int fd);

	bool has_sampled;		/* some worker has been ready */
	bool ended;			/* there is nothing left to sample, or it could not be done at all */
	int status;
	size_t nr_jobs;

	/* private: */
	struct job_in_pool {
		uint64_t id;
		void *client;
		pid_t worker;
	} jobs[MAX_JOBS];
	uint64_t last_id;
};

/* Fill in MAX_WORKERS descriptors to wait on, and return until when at the most. */
uint64_t pool_watch(const struct pool *pool, struct pollfd *fds);
/* Hear the workers, and start and stop them as is due. */
void pool_tend(struct pool *pool);
void pool_close(struct pool *pool);

/* Have a profile made of the next @duration.  There must be room for the job.  False if no worker can take it. */
bool pool_ask(struct pool *pool, enum profile_kind kind, uint64_t duration, void *client);
void pool_cancel(struct pool *pool, void *client);

/* The sum over all the workers that @line has had. */
struct worker_totals line_totals(const struct line_of_workers *line);

#endif
