// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "serve/protocol.h"

union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

bool packet_send(int socket, const void *data, size_t size, int fd)
{
	union rights rights = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ (void *)data, size }, .msg_iovlen = 1,
		.msg_control = &rights, .msg_controllen = fd < 0 ? 0 : sizeof(rights),
	};

	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

int packet_receive(int socket, void *data, size_t size, int *fd)
{
	union rights rights;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ data, size }, .msg_iovlen = 1,
		.msg_control = &rights, .msg_controllen = sizeof(rights),
	};
	ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	*fd = -1;
	if (got < 0 && errno == EAGAIN)
		return 0;
	if (got != (ssize_t)size)
		return -1;
	if (message.msg_controllen)
		memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
	return 1;
}
