// SPDX-License-Identifier: GPL-2.0-only
/*
 * A JVM takes requests on a socket in its /tmp.  It opens that when it gets SIGQUIT and finds a
 * certain file there.  But the signal ends a JVM that does not handle it, and then it is never sent.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "jit/jvm.h"
#include "process/proc.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

/* The protocol's version, a command, and its three arguments. */
static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";

#define STARTUP_SECONDS	10
#define ANSWER_SECONDS	10
#define RETRY_US	10000

#define AT_EXIT	"start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, and record until it ends"

struct thread_search {
	pid_t pid;
	bool found;
};

/* HotSpot starts this thread once it is ready for the signal, and never under -Xrs. */
static void check_thread(pid_t tid, void *context)
{
	struct thread_search *search = context;
	char *path = xasprintf("/proc/%d/task/%d/comm", search->pid, tid);
	char *name = search->found ? NULL : read_line(path);

	search->found |= name && !strcmp(name, "Signal Dispatch");
	free(name);
	free(path);
}

static bool handles_quit(pid_t pid)
{
	char *path = xasprintf("/proc/%d/task", pid), *caught = proc_status(pid, "SigCgt");
	struct thread_search search = { pid };

	if (caught && strtoull(caught, NULL, 16) & 1ULL << (SIGQUIT - 1))
		proc_for_each(path, check_thread, &search);
	free(caught);
	free(path);
	return search.found;
}

/* Whatever has that name is reached without following a link, and must turn out to be the JVM. */
static int connect_to(const struct identity *jvm)
{
	struct sockaddr_un address = { AF_UNIX };
	int handle, link = socket(AF_UNIX, SOCK_STREAM, 0);
	struct timeval patience = { ANSWER_SECONDS };
	socklen_t size = sizeof(struct ucred);
	struct ucred peer = {};
	struct stat status;
	char name[32];

	snprintf(name, sizeof(name), ".java_pid%d", jvm->own_pid);
	handle = openat(jvm->tmp, name, O_PATH | O_NOFOLLOW);
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", handle);
	setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (!fstat(handle, &status) && S_ISSOCK(status.st_mode) && !connect(link, (void *)&address, sizeof(address)))
		getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(handle);
	if (peer.pid == jvm->pid)
		return link;
	close(link);
	return -1;
}

/* Without that file the signal would make it print its threads. */
static int knock(const struct identity *jvm, int process)
{
	uint64_t deadline = deadline_in(ANSWER_SECONDS * NSEC_PER_SEC);
	int file, link = -1;
	char name[32];

	snprintf(name, sizeof(name), ".attach_pid%d", jvm->own_pid);
	unlinkat(jvm->tmp, name, 0);
	file = openat(jvm->tmp, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
	if (file < 0)
		return -1;
	close(file);
	if (!syscall(SYS_pidfd_send_signal, process, SIGQUIT, NULL, 0))
		while ((link = connect_to(jvm)) < 0 && now_ns() < deadline &&
		       !syscall(SYS_pidfd_send_signal, process, 0, NULL, 0))
			usleep(RETRY_US);
	unlinkat(jvm->tmp, name, 0);
	return link;
}

/* The answer is a status on a line of its own, and then what the command has printed. */
static const char *converse(int link)
{
	char answer[256] = "";

	if (send(link, request, sizeof(request), MSG_NOSIGNAL) != sizeof(request) ||
	    recv(link, answer, sizeof(answer) - 1, MSG_WAITALL) <= 0)
		return "it did not answer; " AT_EXIT;
	return atoi(answer) || strstr(answer, "Unknown diagnostic command") ?
	       "it cannot write a map; use JDK 16 or later" : NULL;
}

/* For root, whichever user it is at present.  The C library's calls would change every thread. */
static bool become(uid_t user, gid_t group)
{
	return !syscall(SYS_setresuid, -1, 0, -1) && !syscall(SYS_setresgid, -1, group, -1) &&
	       !syscall(SYS_setresuid, -1, user, -1);
}

bool jvm_write_map(const struct identity *jvm, int process, const char **why)
{
	bool handles = handles_quit(jvm->pid), is_root = !geteuid();
	gid_t group = getegid();
	int link = -1;

	if (process_mentions(jvm->pid, "+DisableAttachMechanism")) {
		*why = "it takes no requests; " AT_EXIT;
		return false;
	}
	if (jvm->tmp < 0 || (is_root ? !become(jvm->user, jvm->group) : geteuid() != jvm->user)) {
		*why = "it takes requests only from its own user; record as that user, or as root";
	} else {
		link = connect_to(jvm);
		if (link < 0 && handles)
			link = knock(jvm, process);
		if (link >= 0)
			*why = converse(link);
		else if (handles)
			*why = "it did not open its socket in /tmp; make that writable, or " AT_EXIT;
		else if (time(NULL) > jvm->started + STARTUP_SECONDS)
			*why = "the signal that asks for its map would end it, as under -Xrs; " AT_EXIT;
	}
	if (is_root)
		become(0, group);
	close(link);
	return link >= 0 && !*why;
}
