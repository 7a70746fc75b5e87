// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timer interrupts the blocked call now and then, so that we can look for a request to
 * stop.  O_NONBLOCK would not do: the shell and the user's command share the flags of
 * standard output with us, and would get errors that they do not expect.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "process/blocking_io.h"
#include "process/signals.h"
#include "util/alloc.h"
#include "util/message.h"

#define TICK_US		250000
/* For how many ticks a reader may take nothing, once we have been asked to stop. */
#define PATIENCE	8

static void on_tick(int number)
{
}

static void set_ticking(bool on)
{
	struct timeval tick = { .tv_usec = on ? TICK_US : 0 };
	static struct sigaction given;
	static sigset_t given_mask;
	int error = errno;
	sigset_t alarm;

	/* All is put back afterwards, so that a command inherits what we did. */
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	if (on) {
		sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick }, &given);
		sigprocmask(SIG_UNBLOCK, &alarm, &given_mask);
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ tick, tick }, NULL);
	if (!on) {
		sigprocmask(SIG_SETMASK, &given_mask, NULL);
		sigaction(SIGALRM, &given, NULL);
	}
	errno = error;
}

int blocking_open(const char *path, mode_t mode, int *fd)
{
	int ticks = 0;

	set_ticking(true);
	while ((*fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode)) < 0 &&
	       errno == EINTR && !signals_stop_asked())
		if (++ticks == PATIENCE)
			pr_note("waiting for a reader to open %s; Ctrl-C gives up", path);
	set_ticking(false);
	if (*fd < 0)
		return fail("cannot write %s: %s%s", path, blocking_error(errno),
			    errno == EINTR ? "" : "; name another file with -o");
	return 0;
}

ssize_t blocking_write(int fd, const void *data, size_t size)
{
	/* It stays spent, or each further write would wait as long again. */
	static int patience = PATIENCE;
	ssize_t written = -1;

	set_ticking(true);
	errno = EINTR;
	while (patience && (written = write(fd, data, size)) < 0 && errno == EINTR)
		patience -= signals_stop_asked();
	set_ticking(false);
	if (written >= 0)
		patience = PATIENCE;
	return written;
}

static ssize_t write_for_stream(void *cookie, const char *data, size_t size)
{
	size_t done = 0;
	ssize_t written;

	while (done < size &&
	       (written = blocking_write((intptr_t)cookie, data + done, size - done)) > 0)
		done += written;
	return done;
}

FILE *blocking_stream(int fd)
{
	FILE *stream = fopencookie((void *)(intptr_t)fd, "w",
				   (cookie_io_functions_t){ .write = write_for_stream });

	if (!stream)
		out_of_memory();
	return stream;
}

const char *blocking_error(int error)
{
	return error == EINTR ? "interrupted while nothing was reading it" : strerror(error);
}
