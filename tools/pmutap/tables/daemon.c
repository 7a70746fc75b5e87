// SPDX-License-Identifier: GPL-2.0-only
/* The client's own children do not inherit the session, since they may drop its privileges. */
#include <errno.h>
#include <pmutap.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/proc.h"
#include "tables/daemon.h"
#include "tables/tables.h"
#include "util/alloc.h"
#include "util/message.h"

#define POLL_INTERVAL_MS	1000

struct daemon {
	int device, socket, client;	/* the last is a pidfd */
};

static void welcome(const struct daemon *daemon)
{
	char byte = 0, control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))) = {};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, sizeof(byte) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
	int guest = accept4(daemon->socket, NULL, NULL, SOCK_CLOEXEC);
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	*rights = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &daemon->device, sizeof(int));
	if (!getsockopt(guest, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid())
		sendmsg(guest, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
	close(guest);
}

/* A reader of one of the client's pipes must not be kept waiting for us. */
static void close_inherited(int fd, void *context)
{
	const struct daemon *daemon = context;

	if (fd > STDERR_FILENO && fd != daemon->device && fd != daemon->socket && fd != daemon->client)
		close(fd);
}

static int serve(const struct daemon *daemon)
{
	struct tables *tables;
	bool warned = false;
	int status;

	/* Out of the way of Ctrl-C, which the client may outlive. */
	setsid();
	prctl(PR_SET_NAME, "pmutap-unwind");
	dup2(STDERR_FILENO, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	proc_for_each("/proc/self/fd", close_inherited, (void *)daemon);
	status = tables_new(&tables, daemon->device, NULL, 0, true);
	while (!status) {
		struct pollfd fds[] = {
			{ daemon->client, POLLIN }, { daemon->socket, POLLIN },
			{ tables_fd(tables), POLLIN },
		};

		tables_poll(tables);
		warned = warned || server_warn(tables->server, "some call chains follow frame pointers");
		poll(fds, ARRAY_SIZE(fds), POLL_INTERVAL_MS);
		if (fds[0].revents)
			break;
		if (fds[1].revents)
			welcome(daemon);
	}
	tables_free(tables);
	return status;
}

/* Given only its family, the kernel chooses a free name. */
static int listen_anywhere(int socket, char **name)
{
	struct sockaddr_un address = { AF_UNIX };
	socklen_t size = sizeof(address);

	if (bind(socket, (void *)&address, sizeof(address.sun_family)) || listen(socket, SOMAXCONN) ||
	    getsockname(socket, (void *)&address, &size))
		return -1;
	*name = xstrdup(address.sun_path + 1);
	return 0;
}

int daemon_start(char **name)
{
	struct daemon daemon = {
		pmutap_device_open(),
		socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
		syscall(SYS_pidfd_open, getpid(), 0),
	};
	pid_t between = -1, pid;
	int status = 0;

	if (daemon.device >= 0 && daemon.client >= 0 && !listen_anywhere(daemon.socket, name))
		between = fork();
	if (!between) {
		pid = fork();
		_exit(pid ? pid < 0 : serve(&daemon));
	}
	if (between < 0)
		return fail("cannot start a process to serve unwind tables: %s", strerror(errno));
	waitpid(between, &status, 0);
	close(daemon.device);
	close(daemon.socket);
	close(daemon.client);
	return status ? fail("cannot start a process to serve unwind tables; raise `ulimit -u`") : 0;
}
