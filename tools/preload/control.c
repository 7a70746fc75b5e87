// SPDX-License-Identifier: GPL-2.0-only
/*
 * Some things that a client does with an open event work only on an event of the kernel's
 * perf.  Each mend_*() function moves the client's events to the kernel (see move.c) if
 * that would make the call work, and says whether it has done so.
 */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "preload.h"

#define NO_MIXING	"an event of the kernel's and one of the module's cannot share a ring"

void control_done(int fd, unsigned int request)
{
	if (_IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ID) && request != PERF_EVENT_IOC_RESET)
		opens_settle(fd);
}

static bool move_for(int fd, const char *why)
{
	const struct entry *entry = opens_find(fd);
	char name[48] = "an event";

	if (entry)
		name_event(&entry->attr, name, sizeof(name));
	return !move_to_kernel(&(struct cause){ name, why, fd });
}

static bool is_module_tracepoint(int fd)
{
	const struct entry *entry = opens_find(fd);

	return entry && entry->attr.type == PERF_TYPE_TRACEPOINT;
}

/* Each side finds the other's descriptor bad, which would mislead. */
static int mend_output(int fd, int target, int err)
{
	enum server from = server_of(fd), to = server_of(target);

	if (from == SERVER_NONE || to == SERVER_NONE || from == to)
		return err;
	return move_for(from == SERVER_MODULE ? fd : target, NO_MIXING) ? 0 : -EINVAL;
}

/* Before a BPF program is linked to @fd, an event of the module's. */
bool mend_link(int fd)
{
	return is_module_tracepoint(fd) &&
	       move_for(fd, "the module runs no BPF program on a tracepoint");
}

/* After an ioctl has failed with @err.  Returns zero to try again, or the error for the client. */
int mend_ioctl(int fd, unsigned int request, long arg, int err)
{
	switch (request) {
	case PERF_EVENT_IOC_SET_OUTPUT:
		return mend_output(fd, arg, err);
	case PERF_EVENT_IOC_SET_BPF:
		return mend_link(fd) ? 0 : err;
	case PERF_EVENT_IOC_SET_FILTER:
		if (is_module_tracepoint(fd) && move_for(fd, "the module cannot filter a tracepoint"))
			return 0;
	}
	return err;
}

/* After BPF_MAP_UPDATE_ELEM has failed with EBADF, as it does on an array of events. */
bool mend_map_update(const union bpf_attr *attr, size_t size)
{
	__u64 value;
	int fd;

	return size >= offsetof(union bpf_attr, flags) &&
	       copy_from_client(&value, &attr->value, sizeof(value)) &&
	       copy_from_client(&fd, (void *)(uintptr_t)value, sizeof(fd)) && opens_find(fd) &&
	       move_for(fd, "a BPF map holds only the kernel's events");
}
