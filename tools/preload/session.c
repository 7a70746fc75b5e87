// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmutap.h"
#include "preload.h"

#define DEVICE_FD_FLOOR	250

static int receive_descriptor(int socket)
{
	char byte, control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8)));
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, sizeof(byte) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	int fd = -1;

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) > 0 &&
	    CMSG_FIRSTHDR(&message))
		memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(fd));
	return fd;
}

/* Once the server has gone, anyone can take its name. */
static int join_session(void)
{
	int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), fd = -1;
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	if (!connect(server, (void *)&settings.session, settings.session_length) &&
	    !getsockopt(server, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid())
		fd = receive_descriptor(server);
	close(server);
	if (fd >= 0)
		return fd;
	say_once("--unwind",
		 "it serves only its own user and network namespace, until its command ends; these call chains follow frame pointers.");
	return pmutap_device_open();
}

/* Out of the way, if there is room, so that the client's files get their usual numbers. */
static int open_device(void)
{
	int low = settings.session.sun_family ? join_session() : pmutap_device_open();
	int high = low < 0 ? low : fcntl(low, F_DUPFD_CLOEXEC, DEVICE_FD_FLOOR);

	if (high < 0)
		return low;
	close(low);
	return high;
}

/* The client knows nothing of it, and may have closed it or put a file of its own in its place. */
int session(void)
{
	static int kept = -1;
	static dev_t device;
	int fd = __atomic_load_n(&kept, __ATOMIC_ACQUIRE), fresh;
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISCHR(status.st_mode) && status.st_rdev == device)
		return fd;

	fresh = open_device();
	if (fresh < 0)
		return fresh;
	fstat(fresh, &status);
	device = status.st_rdev;
	if (__atomic_compare_exchange_n(&kept, &fd, fresh, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return fresh;
	close(fresh);
	return fd;
}
