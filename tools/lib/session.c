// SPDX-License-Identifier: LGPL-2.1-only
/* A session's life: its tasks and CPUs, its events, and their rings. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "session.h"
#include "sized.h"

static int add_task(struct pmutap_session *session, pid_t task)
{
	pid_t *tasks;

	for (size_t i = 0; i < session->nr_tasks; i++)
		if (session->tasks[i] == task)
			return 0;
	tasks = reallocarray(session->tasks, session->nr_tasks + 1, sizeof(*tasks));
	if (!tasks)
		return -ENOMEM;
	tasks[session->nr_tasks++] = task;
	session->tasks = tasks;
	return 0;
}

static int add_threads(struct pmutap_session *session, pid_t process)
{
	struct dirent *entry;
	char path[32];
	int err = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", process ?: getpid());
	dir = opendir(path);
	if (!dir)
		return errno == ENOENT ? -ESRCH : -errno;
	while (!err && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			err = add_task(session, atoi(entry->d_name));
	closedir(dir);
	return err;
}

/* The module covers a process with one descriptor; perf needs one for each thread. */
static int set_tasks(struct pmutap_session *session, const struct pmutap_session_opts *opts)
{
	bool each_thread = false;
	int err = 0;

	if (!opts->nr_pids)
		return add_task(session, -1);
	if (opts->flags & PMUTAP_SESSION_PROCESSES) {
		if (session->device == PMUTAP_KERNEL_PERF)
			each_thread = true;
		else
			session->option_flags = PMUTAP_F_PROCESS;
	}
	session->tasks_may_exit = each_thread || opts->flags & PMUTAP_SESSION_MAY_EXIT;
	for (size_t i = 0; !err && i < opts->nr_pids; i++) {
		err = (each_thread ? add_threads : add_task)(session, opts->pids[i]);
		if (err == -ESRCH && opts->flags & PMUTAP_SESSION_MAY_EXIT)
			err = 0;
	}
	return err ?: session->nr_tasks ? 0 : -ESRCH;
}

static int set_cpus(struct pmutap_session *session, const struct pmutap_session_opts *opts)
{
	session->nr_cpus = opts->nr_cpus ?: 1;
	session->cpus = calloc(session->nr_cpus, sizeof(*session->cpus));
	session->rings = calloc(session->nr_cpus, sizeof(*session->rings));
	if (!session->cpus || !session->rings)
		return -ENOMEM;
	for (size_t i = 0; i < session->nr_cpus; i++)
		session->cpus[i] = opts->nr_cpus ? opts->cpus[i] : -1;
	return 0;
}

static bool makes_sense(const struct pmutap_session_opts *opts)
{
	if (opts->flags == PMUTAP_SESSION_CGROUPS)
		return opts->nr_pids && opts->nr_cpus;
	return !(opts->flags & ~(PMUTAP_SESSION_PROCESSES | PMUTAP_SESSION_MAY_EXIT)) &&
	       (opts->nr_pids || opts->nr_cpus);
}

int pmutap_session_new(int device, const struct pmutap_session_opts *given,
		       struct pmutap_session **result)
{
	struct pmutap_session_opts opts;
	struct pmutap_session *session;
	int err = sized_read(&opts, sizeof(opts), given);

	if (err)
		return err;
	if (!makes_sense(&opts))
		return -EINVAL;
	session = calloc(1, sizeof(*session));
	if (!session)
		return -ENOMEM;

	session->device = device;
	session->open_flags = PERF_FLAG_FD_CLOEXEC;
	if (opts.flags & PMUTAP_SESSION_CGROUPS)
		session->open_flags |= PERF_FLAG_PID_CGROUP;
	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	err = session->epoll < 0 ? -errno : set_cpus(session, &opts) ?: set_tasks(session, &opts);
	if (err) {
		pmutap_session_free(session);
		return err;
	}
	*result = session;
	return 0;
}

static void close_all(const int *fds, size_t count)
{
	/* Backwards, so that a group's members go before their leader. */
	while (count--)
		if (fds[count] >= 0)
			close(fds[count]);
}

static void unmap_all(struct pmutap_session *session)
{
	while (session->nr_rings)
		pmutap_ring_unmap(session->rings[--session->nr_rings]);
}

void pmutap_session_free(struct pmutap_session *session)
{
	if (!session)
		return;
	close_all(&session->epoll, 1);
	unmap_all(session);
	close_all(session->fds, session->nr_events * fds_per_event(session));
	free(session->rings);
	free(session->fds);
	free(session->cpus);
	free(session->tasks);
	free(session);
}

static int open_everywhere(struct pmutap_session *session, struct perf_event_attr *attr,
			   const struct pmutap_options *options, const int *leaders, int *fds)
{
	int err = -ESRCH;

	for (size_t i = 0; i < fds_per_event(session); i++) {
		pid_t task = session->tasks[i % session->nr_tasks];
		int cpu = session->cpus[i / session->nr_tasks];

		fds[i] = -ESRCH;
		if (!leaders || leaders[i] >= 0)
			fds[i] = pmutap_event_open(session->device, attr, task, cpu,
						   leaders ? leaders[i] : -1, session->open_flags,
						   options, session->reason);
		if (fds[i] >= 0) {
			err = 0;
		} else if (fds[i] != -ESRCH || !session->tasks_may_exit) {
			close_all(fds, i);
			return fds[i];
		}
	}
	return err;
}

static int read_attr(struct perf_event_attr *attr, const struct perf_event_attr *given)
{
	size_t size = given->size ?: PERF_ATTR_SIZE_VER0;

	if (size < PERF_ATTR_SIZE_VER0)
		return -E2BIG;
	for (size_t i = sizeof(*attr); i < size; i++)
		if (((const char *)given)[i])
			return -E2BIG;
	memset(attr, 0, sizeof(*attr));
	memcpy(attr, given, size < sizeof(*attr) ? size : sizeof(*attr));
	attr->size = sizeof(*attr);
	attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* One layout for every read, with the lost count, if any, at its end. */
	attr->read_format |= PERF_FORMAT_ID;
	return attr->read_format & PERF_FORMAT_GROUP ? -EINVAL : 0;
}

int pmutap_session_add(struct pmutap_session *session, const struct perf_event_attr *given_attr,
		       const struct pmutap_options *given_options, int leader)
{
	struct pmutap_options options;
	struct perf_event_attr attr;
	int *fds, err;

	session->reason[0] = '\0';
	if (session->nr_rings || leader < PMUTAP_NO_LEADER || leader >= (int)session->nr_events)
		return -EINVAL;
	err = read_attr(&attr, given_attr) ?: sized_read(&options, sizeof(options), given_options);
	if (err)
		return err;
	options.size = sizeof(options);
	options.flags |= session->option_flags;

	fds = reallocarray(session->fds, session->nr_events + 1,
			   fds_per_event(session) * sizeof(*fds));
	if (!fds)
		return -ENOMEM;
	session->fds = fds;
	err = open_everywhere(session, &attr, &options,
			      leader == PMUTAP_NO_LEADER ? NULL : event_fds(session, leader),
			      event_fds(session, session->nr_events));
	return err ?: (int)session->nr_events++;
}

const char *pmutap_session_reason(const struct pmutap_session *session)
{
	return session->reason;
}

/* The first descriptor on a CPU gets the ring, and the others write to it. */
static int map_cpu(struct pmutap_session *session, size_t cpu, const struct pmutap_ring_opts *opts)
{
	int owner = -1;

	for (size_t i = 0; i < session->nr_events * session->nr_tasks; i++) {
		int *fds = event_fds(session, i / session->nr_tasks) + cpu * session->nr_tasks;
		int fd = fds[i % session->nr_tasks], err;

		if (fd < 0)
			continue;
		if (owner >= 0) {
			if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner))
				return -errno;
			continue;
		}
		err = pmutap_ring_map(fd, opts, &session->rings[session->nr_rings]);
		if (err)
			return err;
		session->nr_rings++;
		owner = fd;
	}
	return 0;
}

/* A ring wakes all its events, so the first event stands for the others. */
static int watch_first_event(struct pmutap_session *session)
{
	for (size_t i = 0; i < fds_per_event(session); i++) {
		struct epoll_event watch = { .events = EPOLLIN, .data.fd = session->fds[i] };

		if (watch.data.fd < 0)
			continue;
		if (!epoll_ctl(session->epoll, EPOLL_CTL_ADD, watch.data.fd, &watch))
			session->nr_watched++;
		else if (errno != EEXIST)
			return -errno;
	}
	return 0;
}

int pmutap_session_map(struct pmutap_session *session, const struct pmutap_ring_opts *opts)
{
	int err = 0;

	if (!session->nr_events || session->nr_rings)
		return -EINVAL;
	for (size_t cpu = 0; !err && cpu < session->nr_cpus; cpu++)
		err = map_cpu(session, cpu, opts);
	err = err ?: watch_first_event(session);
	if (err)
		unmap_all(session);
	return err;
}

struct pmutap_ring *pmutap_session_ring(const struct pmutap_session *session, size_t index)
{
	return index < session->nr_rings ? session->rings[index] : NULL;
}

int pmutap_session_read(struct pmutap_session *session, pmutap_record_fn fn, void *context)
{
	int stop = 0;

	for (size_t i = 0; !stop && i < session->nr_rings; i++)
		stop = pmutap_ring_read(session->rings[i], fn, context);
	return stop;
}

int pmutap_session_wait(struct pmutap_session *session, int timeout_ms)
{
	struct epoll_event ready[64];
	int count;

	if (!session->nr_rings)
		return -EINVAL;
	if (!session->nr_watched)
		return 1;
	count = epoll_wait(session->epoll, ready, sizeof(ready) / sizeof(*ready), timeout_ms);
	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++)
		if (ready[i].events & EPOLLHUP &&
		    !epoll_ctl(session->epoll, EPOLL_CTL_DEL, ready[i].data.fd, NULL))
			session->nr_watched--;
	return !session->nr_watched;
}

int pmutap_session_fd(const struct pmutap_session *session)
{
	return session->epoll;
}
