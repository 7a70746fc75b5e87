// SPDX-License-Identifier: GPL-2.0-only
/*
 * lockwait [REQUESTS]: a server whose requests take 10 ms each, of which only 3
 * are work.  For the other 7 the worker waits for the log's lock, which another
 * thread holds while it waits for a slow disk.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "spin.h"

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t flush_wanted, flush_begun;
static int requests;

static NAMED void write_to_disk(void)
{
	usleep(7000);
}

static NAMED void flush_log(void)
{
	pthread_mutex_lock(&log_lock);
	sem_post(&flush_begun);
	write_to_disk();
	pthread_mutex_unlock(&log_lock);
}

static NAMED void *flusher(void *unused)
{
	pthread_setname_np(pthread_self(), "flusher");
	for (int i = 0; i < requests; i++) {
		sem_wait(&flush_wanted);
		flush_log();
	}
	return unused;
}

static NAMED void append_to_log(void)
{
	pthread_mutex_lock(&log_lock);
	pthread_mutex_unlock(&log_lock);
}

static NAMED void log_request(void)
{
	append_to_log();
}

static NAMED void render_page(void)
{
	spin_for(3);
}

static NAMED void *worker(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	for (int i = 0; i < requests; i++) {
		render_page();
		sem_post(&flush_wanted);
		sem_wait(&flush_begun);
		log_request();
	}
	return unused;
}

NAMED int main(int argc, char **argv)
{
	pthread_t threads[2];

	requests = argument(argc, argv, 1, 100);
	sem_init(&flush_wanted, 0, 0);
	sem_init(&flush_begun, 0, 0);
	if (pthread_create(&threads[0], NULL, flusher, NULL) ||
	    pthread_create(&threads[1], NULL, worker, NULL))
		errx(1, "cannot start a thread");
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return 0;
}
