// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "process/signals.h"
#include "util/message.h"

static int descriptor = -1;
static sigset_t before;
static bool stop_taken, from_terminal;

int signals_hold(void)
{
	/* With SIGPIPE and SIGXFSZ held, a write fails with an error that we can report. */
	static const int held[] = {
		SIGINT, SIGTERM, SIGCHLD, SIGUSR1, SIGUSR2, SIGWINCH, SIGPIPE, SIGXFSZ,
	};
	struct sigaction hangup;
	sigset_t set;

	if (descriptor >= 0)
		return 0;
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++)
		sigaddset(&set, held[i]);
	/* A held signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);

	sigprocmask(SIG_BLOCK, &set, &before);
	descriptor = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return descriptor < 0 ? fail("cannot watch for signals: %s", strerror(errno)) : 0;
}

int signals_fd(void)
{
	return descriptor;
}

int signals_next(void)
{
	struct signalfd_siginfo info;

	if (read(descriptor, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (signal_asks_to_stop(info.ssi_signo)) {
		stop_taken = true;
		from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
	}
	return info.ssi_signo;
}

bool signals_stop_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int number = 1; number < SIGRTMIN; number++)
		if (signal_asks_to_stop(number) && sigismember(&pending, number))
			return true;
	return false;
}

bool signals_stop_asked(void)
{
	return stop_taken || signals_stop_pending();
}

void signals_release(void)
{
	sigprocmask(SIG_SETMASK, &before, NULL);
}

bool signals_from_terminal(void)
{
	return from_terminal;
}
