// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "load.h"
#include "system.h"

void gate_init(struct gate *gate)
{
	must(pipe2(gate->pipe, O_CLOEXEC));
}

void gate_open(struct gate *gate)
{
	must(write(gate->pipe[1], "", 1));
}

void gate_wait(struct gate *gate)
{
	char byte;

	must(TEMP_FAILURE_RETRY(read(gate->pipe[0], &byte, 1)));
}

void gate_destroy(struct gate *gate)
{
	close(gate->pipe[0]);
	close(gate->pipe[1]);
}

void child_fork(struct child *child, void (*body)(void *arg), void *arg)
{
	gate_init(&child->start);
	fflush(NULL);
	child->pid = must(fork());
	if (child->pid)
		return;
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	gate_wait(&child->start);
	body(arg);
	_exit(0);
}

void child_release(struct child *child)
{
	gate_open(&child->start);
}

static int reap(struct child *child)
{
	int status;

	must(TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)));
	gate_destroy(&child->start);
	return status;
}

void child_join(struct child *child)
{
	int status = reap(child);

	if (status)
		die("child %d ended with wait status %#x", child->pid, status);
}

void child_run(struct child *child)
{
	child_release(child);
	child_join(child);
}

void child_kill(struct child *child)
{
	must(kill(child->pid, SIGKILL));
	reap(child);
}

void run_in_child(void (*body)(void *arg), void *arg)
{
	struct child child;

	child_fork(&child, body, arg);
	child_run(&child);
}

void body_spin(void *arg)
{
	spin((uintptr_t)arg);
}

void body_spin_forever(void *arg)
{
	spin(~0ULL);
}

void wait_until_asleep(pid_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", tid, tid);
	while (!file_contains(path, ") S "))
		sleep_ns(100 * USEC);
}

void *shared_memory(size_t size)
{
	return (void *)must(mmap(NULL, size, PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}
