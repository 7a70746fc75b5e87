/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The copier is a separate process that reads the observed programs' files for the
 * recorder; this is the recorder's side of it.  Because it is separate, copying never
 * delays the draining of the rings.  And a file system that does not answer, which can make
 * a process unkillable, cannot stop the recorder.
 */
#ifndef PMUTAP_CACHE_COPIER_H
#define PMUTAP_CACHE_COPIER_H

#include "cache/copier_process.h"

typedef void (*answer_fn)(const struct answer *answer, void *context);

struct copier {
	struct cache cache;		/* without a directory if the user has no home */
	answer_fn on_copy;		/* gets the answer to each REQUEST_COPY */
	void *context;
	uint64_t timeout;		/* for one file; zero for none */

	/* private: */
	pid_t pid;
	int socket;			/* -1 once it has gone */
	uint64_t patience, patience_time;
	uint64_t questions;
	unsigned int warned;
};

/* From the environment: the cache, and how long a file may keep us waiting (zero for ever). */
__must_check int copier_settings(struct cache *cache, uint64_t *timeout);

/* Fork the process.  This holds our signals, as signals_hold() does. */
__must_check int copier_start(struct copier *copier, answer_fn on_copy, void *context);
/* Send a request, without waiting for its answer. */
void copier_send(struct copier *copier, const struct request *request);
/* Deal with the answers that have come, without waiting for more. */
void copier_poll(struct copier *copier);
/*
 * Wait for the id of @file, which is empty if it has none.  Returns -ETIMEDOUT
 * if no answer comes, and -EAGAIN if such waits have taken too long of late.
 */
int copier_identify(struct copier *copier, const struct mapped_file *file, struct build_id *id);
/*
 * Wait for the outstanding requests, for as long as the copier makes progress.  No more can
 * be sent afterwards.
 */
void copier_finish(struct copier *copier);

#endif
