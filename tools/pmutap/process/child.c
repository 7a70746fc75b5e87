// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/child.h"
#include "process/signals.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

#define EXIT_SIGNALLED	128

/* How long a command may take to end before we say what we are waiting for. */
#define PATIENCE_MS	2000

static const int raised[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };
static struct rlimit given_limits[ARRAY_SIZE(raised)];
static bool limits_raised;

void raise_own_limits(void)
{
	for (size_t i = 0; !limits_raised && i < ARRAY_SIZE(raised); i++) {
		struct rlimit *given = &given_limits[i];

		getrlimit(raised[i], given);
		setrlimit(raised[i], &(struct rlimit){ given->rlim_max, given->rlim_max });
	}
	limits_raised = true;
}

static int cannot_run(const char *name, int error)
{
	pr_error("cannot run '%s': %s", name, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int check_program(const char *path)
{
	struct stat st;

	if (stat(path, &st) || access(path, X_OK))
		return errno;
	return S_ISDIR(st.st_mode) ? EISDIR : 0;
}

/* Why execvp() would fail, so that a typing error costs nobody their last profile. */
static int check_command(const char *name)
{
	const char *dir = getenv("PATH") ?: "/bin:/usr/bin";
	int error = ENOENT;

	if (!*name || strchr(name, '/'))
		return check_program(name);
	do {
		int length = strcspn(dir, ":");
		char *path = xasprintf("%.*s%s%s", length, dir, length ? "/" : "", name);
		int result = check_program(path);

		if (!result || (result == EACCES && !access(path, F_OK)))
			error = result;
		free(path);
		dir += length;
	} while (error && *dir++);
	return error;
}

static __noreturn void become_command(int gate, char **argv, bool mute)
{
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	if (mute)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (size_t i = 0; limits_raised && i < ARRAY_SIZE(raised); i++)
		setrlimit(raised[i], &given_limits[i]);
	signals_release();
	execvp(argv[0], argv);
	_exit(cannot_run(argv[0], errno));
}

int child_prepare(struct child *child, char **argv, bool mute)
{
	int gate[2], error = check_command(argv[0]);

	if (error)
		return cannot_run(argv[0], error);
	if (signals_hold())
		return EXIT_FAILURE;
	*child = (struct child){ .pid = pipe2(gate, O_CLOEXEC) ?: fork() };
	if (child->pid < 0)
		return fail("cannot start a process: %s", strerror(errno));
	if (!child->pid) {
		close(gate[1]);
		become_command(gate[0], argv, mute);
	}
	close(gate[0]);
	child->gate = gate[1];
	return 0;
}

void child_start(struct child *child)
{
	if (!child->pid)
		return;
	/* This fails only if it was killed, which SIGCHLD tells us. */
	write_all(child->gate, "", 1);
	close(child->gate);
}

bool child_poll(struct child *child)
{
	if (child->pid && !child->exited)
		child->exited = waitpid(child->pid, &child->status, WNOHANG) > 0;
	return child->exited;
}

void child_stop(struct child *child, bool interrupted)
{
	if (!child->pid || child_poll(child) || (interrupted && signals_from_terminal()))
		return;
	child->dismissed = !interrupted;
	kill(child->pid, SIGTERM);
}

int child_wait(struct child *child)
{
	struct pollfd signals = { .fd = signals_fd(), .events = POLLIN };
	int timeout = PATIENCE_MS;

	while (child->pid && !child_poll(child)) {
		int number;

		if (!poll(&signals, 1, timeout)) {
			pr_note("waiting for the command (pid %d) to end; Ctrl-C leaves it running",
				child->pid);
			timeout = -1;
		}
		number = signals_next();
		if (signal_asks_to_stop(number) && !child_poll(child))
			return EXIT_SIGNALLED + number;
	}
	if (!WIFSIGNALED(child->status))
		return WEXITSTATUS(child->status);
	if (child->dismissed && WTERMSIG(child->status) == SIGTERM)
		return EXIT_SUCCESS;
	return EXIT_SIGNALLED + WTERMSIG(child->status);
}
