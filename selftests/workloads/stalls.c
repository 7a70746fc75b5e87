// SPDX-License-Identifier: GPL-2.0-only
/*
 * stalls KIND [MS]: threads called "victim" are held up for about MS, by one known cause.
 * Meanwhile one decoy sleeps with a mutex, and one computes whenever its CPU is free.  The causes
 * pause now and then, so that it does so on one CPU too.  All run on the last CPU, but a "writer".
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define MAX_THREADS	8

static double ms;
static int channel[2];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, other_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool ready;

static struct role {
	const char *name;
	void (*act)(void);
	int cpu;
	pthread_t thread;
} roles[MAX_THREADS];
static int nr_roles;

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static NAMED void *play(void *arg)
{
	struct role *role = arg;

	move_to(role->cpu);
	pthread_setname_np(pthread_self(), role->name);
	role->act();
	return NULL;
}

/* Where real-time priorities are allowed, they keep the decoys from being a cause. */
static void raise_to(pthread_t thread, int priority)
{
	pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ priority });
}

static void cast_on(int cpu, const char *name, void (*act)(void))
{
	struct role *role = &roles[nr_roles++];

	*role = (struct role){ name, act, cpu };
	if (pthread_create(&role->thread, NULL, play, role))
		errx(1, "cannot start a thread");
	if (!strcmp(name, "victim"))
		raise_to(role->thread, 2);
}

static void cast(const char *name, void (*act)(void))
{
	cast_on(sysconf(_SC_NPROCESSORS_ONLN) - 1, name, act);
}

static NAMED void decoy_computes(void)
{
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
	for (;;)
		spin_for(1);
}

static NAMED void decoy_sleeps(void)
{
	pthread_mutex_lock(&other_lock);
	for (;;)
		usleep(7000);
}

static NAMED void true_cause(void)
{
	for (int i = 0; i < ms / 4; i++) {
		spin_for(3);
		usleep(1000);
	}
}

static NAMED void send_reply(void)
{
	true_cause();
	if (write(channel[1], "", 1) != 1)
		err(1, "write");
}

static NAMED void await_reply(void)
{
	char byte;

	if (read(channel[0], &byte, 1) != 1)
		err(1, "read");
}

static NAMED void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static NAMED void pass_lock(void)
{
	take_lock();
	pthread_mutex_unlock(&lock);
}

static NAMED void hold_lock_for_reply(void)
{
	take_lock();
	for (int i = 0; i < 3; i++)
		cast("victim", pass_lock);
	usleep(1000);
	cast_on(0, "writer", send_reply);
	await_reply();
	pthread_mutex_unlock(&lock);
}

/* A mutex, whose holder waits on a pipe, whose writer computes. */
static void stall_mutex(void)
{
	if (pipe(channel))
		err(1, "pipe");
	cast("holder", hold_lock_for_reply);
}

static NAMED void await_change(void)
{
	take_lock();
	while (!ready)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
}

static NAMED void make_change(void)
{
	true_cause();
	take_lock();
	ready = true;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
}

static void stall_condition(void)
{
	cast("victim", await_change);
	cast("producer", make_change);
}

static NAMED void true_cause_briefly(void)
{
	spin_briefly();
	pthread_mutex_unlock(&lock);
}

static NAMED void join_convoy(void)
{
	for (int i = 0; i < ms; i++) {
		take_lock();
		true_cause_briefly();
	}
}

/* Such a mutex goes straight to the next in line, so the queue never clears. */
static void stall_convoy(void)
{
	pthread_mutexattr_t fair;

	pthread_mutexattr_init(&fair);
	pthread_mutexattr_setprotocol(&fair, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &fair);
	take_lock();
	for (int i = 0; i < 4; i++)
		cast("victim", join_convoy);
	usleep(1000);
	pthread_mutex_unlock(&lock);
}

static void serve_in_child(void)
{
	cast("victim", await_reply);
	if (fork())
		return;
	pthread_setname_np(pthread_self(), "server");
	send_reply();
	_exit(0);
}

static void stall_unix(void)
{
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, channel))
		err(1, "socketpair");
	serve_in_child();
}

/* The reader is woken from a softirq. */
static void stall_tcp(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	channel[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, &address, size) || listen(listener, 1) ||
	    getsockname(listener, &address, &size) || connect(channel[0], &address, size))
		err(1, "cannot connect to 127.0.0.1");
	channel[1] = accept(listener, NULL, NULL);
	serve_in_child();
}

static NAMED void doze(void)
{
	for (int i = 0; i < 10; i++)
		usleep(ms * 100);
}

static void stall_timer(void)
{
	cast("victim", doze);
}

/* $DISK is a block device that takes 5 ms for a read. */
static NAMED void read_disk(void)
{
	static char block[4096] __attribute__((aligned(4096)));
	int fd = open(getenv("DISK") ?: "", O_RDONLY | O_DIRECT);

	for (int i = 0; i < ms / 5; i++)
		if (read(fd, block, sizeof(block)) != sizeof(block))
			err(1, "cannot read $DISK");
}

static void stall_disk(void)
{
	cast("victim", read_disk);
}

static NAMED void true_cause_hogs(void)
{
	raise_to(pthread_self(), 3);
	spin_for(ms);
}

static NAMED void work(void)
{
	usleep(1000);
	spin_for(1);
}

static void stall_hog(void)
{
	cast("hog", true_cause_hogs);
	cast("victim", work);
}

static NAMED void lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	usleep(2000);
	pthread_mutex_lock(second);
}

static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;

static NAMED void lock_forwards(void)
{
	lock_both(&lock, &second_lock);
}

static NAMED void lock_backwards(void)
{
	lock_both(&second_lock, &lock);
}

static void stall_deadlock(void)
{
	cast("victim", lock_forwards);
	cast("victim", lock_backwards);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*stall)(void);
	} kinds[] = {
		{ "mutex", stall_mutex }, { "condition", stall_condition }, { "convoy", stall_convoy },
		{ "unix", stall_unix }, { "tcp", stall_tcp }, { "timer", stall_timer },
		{ "disk", stall_disk }, { "hog", stall_hog }, { "deadlock", stall_deadlock },
	};
	size_t kind = 0;
	int decoys;

	while (argc < 2 || strcmp(argv[1], kinds[kind].name))
		if (++kind == sizeof(kinds) / sizeof(*kinds))
			errx(2, "usage: stalls KIND [MS]");
	ms = argument(argc, argv, 2, 200);
	move_to(sysconf(_SC_NPROCESSORS_ONLN) - 1);
	cast("decoy", decoy_computes);
	cast("decoy", decoy_sleeps);
	decoys = nr_roles;
	/* The recorder, which is busy at first, would be a second cause. */
	usleep(100000);
	raise_to(pthread_self(), 1);

	kinds[kind].stall();
	/* The first thread has cast all the others by the time that it ends. */
	for (int i = decoys; i < nr_roles; i++)
		pthread_join(roles[i].thread, NULL);
	wait(NULL);
	return 0;
}
