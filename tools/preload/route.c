// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deciding whether the module or the kernel's perf gets each open.  The module is asked
 * first.  The kernel gets the events that it refuses, and with them any that must share
 * their ring or group.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "preload.h"

#define ONLY_KERNEL	"only the kernel serves this event, which shares a ring or a group with others"

static int report(const struct request *request, const char *server, int result,
		  const char *reason)
{
	const struct open_call *call = &request->call;

	if (!settings.verbose)
		return result;
	if (result >= 0)
		say("%s, pid %d, CPU %d: served by the %s", request->name, call->pid, call->cpu,
		    server);
	else
		say("%s, pid %d, CPU %d: refused by the %s: %s%s%s", request->name, call->pid,
		    call->cpu, server, strerror(-result), *reason ? ": " : "", reason);
	return result;
}

/* A tracepoint that is counted, or that carries a BPF program, gains nothing from the module. */
static bool is_for_module(const struct request *request)
{
	const struct perf_event_attr *attr = &request->attr;

	if (request->leader == SERVER_KERNEL || (has_moved() && request->leader != SERVER_MODULE))
		return false;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return is_recorded(attr) || settings.strict;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config != PERF_COUNT_SW_BPF_OUTPUT;
	return request->hardware;
}

static int ask_kernel(const struct request *request, const char *why)
{
	struct cause cause = { request->name, why, -1, &request->call };
	int err = 0;

	if (request->leader == SERVER_MODULE)
		cause.fd = request->call.group_fd;
	if (cause.fd >= 0 || (is_recorded(&request->attr) && !has_moved()))
		err = move_to_kernel(&cause);
	return report(request, "kernel", err ?: open_on_kernel(&request->call), "");
}

static int leave_to_kernel(const struct request *request)
{
	if (settings.strict) {
		say_once(request->name,
			 "the module does not serve this event, and --strict keeps it from the kernel's perf.");
		return -ENOENT;
	}
	if (options_for(&request->attr).clock) {
		say_once(request->name,
			 "its group is the kernel's, which has no other --clock.  Take it out of the group.");
		return -EOPNOTSUPP;
	}
	return ask_kernel(request, ONLY_KERNEL);
}

/* perf starts from the most precise, and asks again for less after any error. */
static bool would_serve_imprecise(const struct request *request)
{
	struct request plain = *request;
	char reason[PMUTAP_REASON_MAX];
	int fd;

	plain.attr.precise_ip = 0;
	plain.attr.disabled = 1;
	plain.call.attr = &plain.attr;
	fd = open_on_module(&plain, reason);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* The module has cut the client's size, and the kernel would not see the fields beyond it. */
static bool is_too_new(const struct request *request)
{
	struct perf_event_attr now;

	return !copy_from_client(&now, request->call.attr, PERF_ATTR_SIZE_VER0) ||
	       now.size != request->attr_size;
}

/* The client cannot explain what is not perf's: our clocks and limits, or who holds the PMU. */
static void explain(const struct request *request, int refusal, const char *reason)
{
	if (*reason && !settings.verbose &&
	    (options_for(&request->attr).clock || refusal == -EBUSY ||
	     (settings.strict && (refusal == -EOPNOTSUPP || refusal == -EINVAL))))
		say_once(request->name, reason);
}

static int after_refusal(const struct request *request, int refusal, const char *reason)
{
	bool moved = has_moved();
	int fd;

	if (refusal == -EMFILE || (refusal == -E2BIG && is_too_new(request)) ||
	    (request->attr.precise_ip && would_serve_imprecise(request)))
		return refusal;
	if (settings.strict && refusal == -ENOENT && !request->hardware)
		return leave_to_kernel(request);
	if (settings.strict || options_for(&request->attr).clock) {
		explain(request, refusal, reason);
		return refusal;
	}

	fd = ask_kernel(request, *reason && refusal != -ENOENT ? reason : ONLY_KERNEL);
	if (fd >= 0 && refusal != -ENOENT && has_moved() == moved)
		say_once(request->name, "the module refused it, so the kernel's perf serves it; -v says why.");

	/* Clients know what to do about the kernel's errors, unless the module is all they have. */
	if (fd != -EACCES && fd != -EPERM && fd != -EBUSY)
		return fd;
	explain(request, refusal, reason);
	return refusal == -ENOENT && !request->hardware ? fd : refusal;
}

static void say_shared_once(void)
{
	static bool said;

	if (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED))
		say("the counters are shared: the kernel's driver programs them for the module");
}

static void after_open(const struct request *request, int fd)
{
	struct cause crowding = {
		request->name,
		"a group on shared counters never gives them up, which could starve the other events",
		fd,
	};

	opens_add(fd, request);
	if (settings.options.clock && request->attr.sample_period && request->hardware)
		say_once("--clock",
			 "it chooses the source of cpu-clock, but the client samples with the PMU.  With perf, add -e cpu-clock.");
	if (request->hardware && flags_of(fd) & PMUTAP_STATS_SHARED)
		say_shared_once();
	if (may_move() && opens_may_starve(fd))
		move_to_kernel(&crowding);
}

/* Older clients have fewer fields, and a bad size is for the server to refuse. */
static bool copy_attr(struct request *request)
{
	const struct perf_event_attr *attr = request->call.attr;
	struct perf_event_attr *copy = &request->attr;

	if (!copy_from_client(copy, attr, PERF_ATTR_SIZE_VER0))
		return false;
	request->attr_size = copy->size;
	if (copy->size > sizeof(*copy))
		copy->size = sizeof(*copy);
	if (copy->size > PERF_ATTR_SIZE_VER0)
		copy_from_client((char *)copy + PERF_ATTR_SIZE_VER0,
				 (const char *)attr + PERF_ATTR_SIZE_VER0,
				 copy->size - PERF_ATTR_SIZE_VER0);
	return true;
}

int route_open(const struct open_call *call)
{
	struct request request = { .call = *call };
	char reason[PMUTAP_REASON_MAX];
	int fd;

	read_settings();
	if (!copy_attr(&request))
		return -EFAULT;
	request.hardware = is_hardware(&request.attr);
	name_event(&request.attr, request.name, sizeof(request.name));
	if (call->group_fd >= 0)
		request.leader = server_of(call->group_fd);
	if (!is_for_module(&request))
		return leave_to_kernel(&request);

	fd = report(&request, "module", open_on_module(&request, reason), reason);
	if (fd < 0)
		return after_refusal(&request, fd, reason);
	after_open(&request, fd);
	return fd;
}
