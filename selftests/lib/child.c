// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "event.h"
#include "load.h"
#include "system.h"

#define SPIN_OPTION	"--spin"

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
	pid_t pid;

	gate_init(&child->start);
	fflush(NULL);
	pid = must(fork());
	/* Only the parent writes it: a fixture that the harness tears down lies in shared memory. */
	if (pid) {
		child->pid = pid;
		return;
	}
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

void body_spin(void *instructions)
{
	spin((uintptr_t)instructions);
}

void body_exec_spin(void *instructions)
{
	exec_spin(THIS_PROGRAM, (uintptr_t)instructions);
}

KNOWN_CODE(body_spin_forever) void body_spin_forever(void *unused)
{
	for (;;)
		spin(MSEC);
}

void body_sleep_forever(void *unused)
{
	for (;;)
		pause();
}

void exec_spin(const char *program, __u64 instructions)
{
	char count[24];

	snprintf(count, sizeof(count), "%llu", instructions);
	must(execl(program, program, SPIN_OPTION, count, NULL));
}

/* The other half of exec_spin(); glibc gives constructors main()'s arguments. */
static void __attribute__((constructor)) spin_if_asked(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], SPIN_OPTION)) {
		spin(strtoull(argv[2], NULL, 10));
		_exit(0);
	}
}

static void *thread_main(void *data)
{
	struct thread *thread = data;

	thread->tid = gettid();
	sem_post(&thread->started);
	thread->body(thread->arg);
	return NULL;
}

void thread_start(struct thread *thread, void (*body)(void *arg), void *arg)
{
	thread->body = body;
	thread->arg = arg;
	must(sem_init(&thread->started, 0, 0));
	errno = pthread_create(&thread->handle, NULL, thread_main, thread);
	if (errno)
		die("cannot start a thread: %m");
	must(TEMP_FAILURE_RETRY(sem_wait(&thread->started)));
}

void thread_join(struct thread *thread)
{
	pthread_join(thread->handle, NULL);
	/* A thread wakes its joiner before its events have ended. */
	while (!syscall(SYS_tgkill, getpid(), thread->tid, 0))
		sleep_ns(10 * USEC);
}

void run_in_thread(void (*body)(void *arg), void *arg)
{
	struct thread thread;

	thread_start(&thread, body, arg);
	thread_join(&thread);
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

void body_serve_tables(void *unused)
{
	must(dup2(session_fd(), STDIN_FILENO));
	must(execlp("serve_tables", "serve_tables", NULL));
}
