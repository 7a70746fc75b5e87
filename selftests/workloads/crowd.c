// SPDX-License-Identifier: GPL-2.0-only
/*
 * crowd THREADS [MS]: start THREADS that sleep, and create the file "ready".
 * Each SIGUSR1 then starts a thread called "late" that spins for MS, after which
 * the file "done" appears.  SIGTERM ends it.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "spin.h"

static NAMED void *sleeper(void *unused)
{
	while (pause())
		;
	return unused;
}

static NAMED void *latecomer(void *ms)
{
	pthread_setname_np(pthread_self(), "late");
	spin_for(*(double *)ms);
	return NULL;
}

static pthread_t start(void *(*function)(void *), void *arg)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setguardsize(&attr, 0);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	if (pthread_create(&thread, &attr, function, arg))
		errx(1, "cannot create a thread");
	return thread;
}

NAMED int main(int argc, char **argv)
{
	double ms = argument(argc, argv, 2, 20);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	for (int i = argument(argc, argv, 1, 0); i > 0; i--)
		start(sleeper, NULL);
	close(creat("ready", 0644));

	while (sigwaitinfo(&signals, NULL) != SIGTERM) {
		pthread_join(start(latecomer, &ms), NULL);
		close(creat("done", 0644));
	}
	return 0;
}
