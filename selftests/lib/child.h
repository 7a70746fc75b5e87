/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes and threads for a test to observe. */
#ifndef SELFTESTS_CHILD_H
#define SELFTESTS_CHILD_H

#include <linux/types.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/types.h>

/* A counting semaphore that works across fork(). */
struct gate {
	int pipe[2];
};

void gate_init(struct gate *gate);
void gate_open(struct gate *gate);
void gate_wait(struct gate *gate);
void gate_destroy(struct gate *gate);

struct child {
	pid_t pid;
	struct gate start;
};

/* Fork a child that will run @body once released.  It dies with its parent. */
void child_fork(struct child *child, void (*body)(void *arg), void *arg);
void child_release(struct child *child);
/* Reap the child; the test fails unless it ran to its end. */
void child_join(struct child *child);
/* Release and join. */
void child_run(struct child *child);
void child_kill(struct child *child);

/* Fork, release and join. */
void run_in_child(void (*body)(void *arg), void *arg);

/* Bodies.  Those that end take their length as INSTRUCTIONS(n). */
#define INSTRUCTIONS(n)	((void *)(uintptr_t)(n))
void body_spin(void *instructions);
void body_exec_spin(void *instructions);
void body_spin_forever(void *unused);
void body_sleep_forever(void *unused);

/* Serves unwind tables to the parent's session, which must be open. */
void body_serve_tables(void *unused);

/* Execute this program, or a copy of it, to run spin() and nothing else. */
#define THIS_PROGRAM	"/proc/self/exe"
void exec_spin(const char *program, __u64 instructions);

/* A thread of this process; its id is known when thread_start() returns. */
struct thread {
	pthread_t handle;
	pid_t tid;
	void (*body)(void *arg);
	void *arg;
	sem_t started;
};

void thread_start(struct thread *thread, void (*body)(void *arg), void *arg);
void thread_join(struct thread *thread);
void run_in_thread(void (*body)(void *arg), void *arg);

/* Wait until a thread sleeps. */
void wait_until_asleep(pid_t tid);

/* Zeroed memory that stays shared after fork(). */
void *shared_memory(size_t size);

#endif /* SELFTESTS_CHILD_H */
