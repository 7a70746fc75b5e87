// SPDX-License-Identifier: GPL-2.0-only
/*
 * libbpf attaches a program to an event with BPF_LINK_CREATE, which takes only
 * the kernel's events.  For the module's, the program is attached with
 * PERF_EVENT_IOC_SET_BPF, and the link is one more descriptor of the event:
 * like a real link it keeps the event open, and closing it detaches.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "preload.h"

/* Only the pages that are written take up memory. */
#define MAX_LINK_FD	65536

/* Indexed by descriptor, so an entry belongs to the thread that owns that. */
static struct link {
	pid_t creator;		/* zero: not a link */
	__u32 event;		/* the low half of its id */
} links[MAX_LINK_FD];

/* For the arguments of BPF_LINK_CREATE.  Fills in @copy. */
bool is_module_link(const union bpf_attr *attr, size_t size, union bpf_attr *copy)
{
	memset(copy, 0, sizeof(*copy));
	return copy_from_client(copy, attr, size < sizeof(*copy) ? size : sizeof(*copy)) &&
	       copy->link_create.attach_type == BPF_PERF_EVENT &&
	       server_of(copy->link_create.target_fd) == SERVER_MODULE;
}

int link_create(const union bpf_attr *attr)
{
	int fd, err = 0;

	if (attr->link_create.flags)
		return -EINVAL;
	/* To the module -1 would mean "detach". */
	if ((int)attr->link_create.prog_fd < 0)
		return -EBADF;
	if (attr->link_create.perf_event.bpf_cookie) {
		say("a BPF program cannot have a cookie on an event of the module's.");
		return -EOPNOTSUPP;
	}

	fd = fcntl(attr->link_create.target_fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	if (fd >= MAX_LINK_FD)
		err = -EMFILE;
	else if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, attr->link_create.prog_fd))
		err = -errno;
	if (err) {
		close(fd);
		return err;
	}

	opens_settle(attr->link_create.target_fd);
	links[fd] = (struct link) { getpid(), id_of(fd) };
	if (settings.verbose)
		say("a BPF program is attached to an event of the module's");
	return fd;
}

/* Called before every close(). */
void link_closing(int fd)
{
	/* A child that closes its copy leaves the parent's link alone. */
	if (fd < 0 || fd >= MAX_LINK_FD || !links[fd].creator || links[fd].creator != getpid())
		return;

	links[fd].creator = 0;
	/* dup2() or close_range() may have taken the link away behind our back. */
	if ((__u32)id_of(fd) == links[fd].event)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF, -1L);
}
