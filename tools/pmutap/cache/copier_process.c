// SPDX-License-Identifier: GPL-2.0-only
/*
 * The main thread only receives requests, so it never keeps the recorder waiting.  Other
 * threads carry them out, so a file that hangs holds up no other.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cache/copier_process.h"
#include "util/alloc.h"
#include "util/text.h"

#define MAX_THREADS	32
#define STACK_BYTES	(256 << 10)
/* While this many requests wait, others are dropped. */
#define MAX_WAITING	16384
/* A forged ELF header can make libelf ask for any amount. */
#define MEMORY_LIMIT	(1ULL << 30)

struct job {
	STAILQ_ENTRY(job) link;
	struct opened_file found;	/* open if the job has been put off */
	struct request request;
};

STAILQ_HEAD(job_list, job);

static int recorder;
static const struct cache *cache;
static dev_t system_device;
static size_t max_put_off;

/* Guards all that follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct job_list waiting = STAILQ_HEAD_INITIALIZER(waiting);
static struct job_list put_off = STAILQ_HEAD_INITIALIZER(put_off);
static size_t nr_waiting, nr_put_off, nr_threads;
static bool ending;

static void answer(const struct request *request, enum request_result result, int error,
		   const struct build_id *id)
{
	struct answer message = {
		request->kind, request->tag, error ? RESULT_FAILED : result, error,
	};

	if (id)
		message.id = *id;
	if (error)
		text_escape(message.name, sizeof(message.name),
			    request->kind == REQUEST_KALLSYMS ? "kallsyms" : request->file.name);
	send(recorder, &message, sizeof(message), MSG_NOSIGNAL);
}

static void identify(struct job *job)
{
	const struct mapped_file *file = &job->request.file;
	bool found = open_through_process(file, &job->found) || open_by_name(file, &job->found);

	if (found)
		close(job->found.fd);
	answer(&job->request, RESULT_DONE, 0, found ? &job->found.id : NULL);
}

/*
 * Copying disturbs the workload, so the system's own files wait for the end.
 * Packages replace them but never overwrite them, so holding one open is enough,
 * and nobody is kept from unmounting /usr.  Returns true if it has taken @job.
 */
static bool try_to_put_off(struct job *job)
{
	bool taken;

	if (job->found.trust != TRUST_HOST || job->found.status.st_dev != system_device ||
	    strncmp(job->request.file.name, "/usr/", strlen("/usr/")))
		return false;
	pthread_mutex_lock(&lock);
	taken = !ending && nr_put_off < max_put_off;
	if (taken) {
		nr_put_off++;
		STAILQ_INSERT_TAIL(&put_off, job, link);
	}
	pthread_mutex_unlock(&lock);
	return taken;
}

static void copy_found(struct job *job)
{
	int err = cache_add_elf(cache, job->request.file.name, &job->found);

	close(job->found.fd);
	answer(&job->request, RESULT_DONE, err, NULL);
}

/* Returns false if @job lives on. */
static bool copy(struct job *job)
{
	const struct request *request = &job->request;
	struct opened_file *found = &job->found;

	if (open_by_name(&request->file, found)) {
		if (!request->even_by_name && !cache_is_doubtful(cache, found)) {
			close(found->fd);
			answer(request, RESULT_BY_NAME, 0, NULL);
			return true;
		}
		if (try_to_put_off(job))
			return false;
	} else if (!open_through_process(&request->file, found) &&
		   !(request->search && open_in_any_root(&request->file, found))) {
		answer(request, RESULT_NOT_FOUND, 0, NULL);
		return true;
	}
	copy_found(job);
	return true;
}

static void run(struct job *job)
{
	const struct request *request = &job->request;

	if (request->kind == REQUEST_IDENTIFY)
		identify(job);
	else if (request->kind == REQUEST_VDSO)
		answer(request, RESULT_DONE, cache_add_vdso(cache), NULL);
	else if (request->kind == REQUEST_KALLSYMS)
		answer(request, RESULT_DONE,
		       cache_add_kallsyms(cache, &request->file.id, request->file.name), NULL);
	else if (job->found.fd >= 0)
		copy_found(job);
	else if (!copy(job))
		return;
	free(job);
}

static void *work(void *unused)
{
	struct job *job;

	pthread_mutex_lock(&lock);
	while ((job = STAILQ_FIRST(&waiting))) {
		STAILQ_REMOVE_HEAD(&waiting, link);
		nr_waiting--;
		pthread_mutex_unlock(&lock);
		run(job);
		pthread_mutex_lock(&lock);
	}
	if (!--nr_threads && ending)
		_exit(EXIT_SUCCESS);
	pthread_mutex_unlock(&lock);
	return NULL;
}

/* With the lock held. */
static void start_thread(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	if (!pthread_create(&thread, &attr, work, NULL))
		nr_threads++;
	else if (!nr_threads)
		_exit(EXIT_FAILURE);
	pthread_attr_destroy(&attr);
}

static void flush(bool last)
{
	pthread_mutex_lock(&lock);
	ending = last;
	STAILQ_CONCAT(&waiting, &put_off);
	nr_waiting += nr_put_off;
	if (last || (nr_put_off && nr_threads < MAX_THREADS))
		start_thread();
	nr_put_off = 0;
	pthread_mutex_unlock(&lock);
}

static void take(struct job *job)
{
	/* The recorder waits for these, and sends only one at a time. */
	bool urgent = job->request.kind == REQUEST_IDENTIFY, room;

	pthread_mutex_lock(&lock);
	room = urgent || nr_waiting < MAX_WAITING;
	if (urgent)
		STAILQ_INSERT_HEAD(&waiting, job, link);
	else if (room)
		STAILQ_INSERT_TAIL(&waiting, job, link);
	nr_waiting += room;
	if (urgent || nr_threads < MAX_THREADS)
		start_thread();
	pthread_mutex_unlock(&lock);
	if (!room)
		free(job);
}

static void set_limits(void)
{
	struct rlimit limit;
	struct stat st;

	getrlimit(RLIMIT_DATA, &limit);
	limit.rlim_cur = min(limit.rlim_cur, MEMORY_LIMIT);
	setrlimit(RLIMIT_DATA, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);
	max_put_off = min(limit.rlim_cur / 2, (rlim_t)MAX_WAITING / 2);
	if (!stat("/usr", &st))
		system_device = st.st_dev;
}

void copier_serve(int socket, const struct cache *where, unsigned int grace)
{
	recorder = socket;
	cache = where;
	set_limits();
	elf_version(EV_CURRENT);
	for (;;) {
		struct job *job = xcalloc(1, sizeof(*job));

		job->found.fd = -1;
		if (TEMP_FAILURE_RETRY(recv(socket, &job->request, sizeof(job->request), 0)) <= 0)
			break;
		if (job->request.kind == REQUEST_FLUSH) {
			flush(false);
			free(job);
		} else {
			take(job);
		}
	}
	flush(true);
	while (!grace)
		pause();
	sleep(grace);
	_exit(EXIT_FAILURE);
}
