/* SPDX-License-Identifier: GPL-2.0-only */
/* A child process that waits until the events on it are ready. */
#ifndef SELFTESTS_CHILD_H
#define SELFTESTS_CHILD_H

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

/* Bodies: @arg is a number of instructions, and nothing. */
void body_spin(void *arg);
void body_spin_forever(void *arg);

/* Wait until a thread sleeps. */
void wait_until_asleep(pid_t tid);

/* Zeroed memory that stays shared after fork(). */
void *shared_memory(size_t size);

#endif /* SELFTESTS_CHILD_H */
