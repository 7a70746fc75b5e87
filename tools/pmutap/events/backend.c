// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "events/backend.h"
#include "process/cgroup.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

/* The kernel's perf raises a shorter period of a clock to this. */
#define PERF_MIN_TIMER_PERIOD	10000

static bool is_denial(int err)
{
	return err == -EACCES || err == -EPERM;
}

static bool module_loaded(void)
{
	return !access("/sys/module/pmutap", F_OK);
}

const char *device_problem(int err)
{
	if (is_denial(err))
		return "you may not open " PMUTAP_DEVICE;
	if (err != -ENOENT)
		return strerror(-err);
	return module_loaded() ? PMUTAP_DEVICE " is missing here" : "the module is not loaded";
}

const char *device_cure(int err)
{
	if (is_denial(err))
		return "sudo usermod -aG pmutap $USER, and log in again";
	if (module_loaded())
		return "give the container the device, as in --device " PMUTAP_DEVICE;
	return "sudo modprobe pmutap";
}

/* The kernel looks at the attributes before it looks for the task, which cannot exist. */
static bool perf_understands(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.exclude_kernel = 1;
	return pmutap_event_open(PMUTAP_KERNEL_PERF, &attr, INT_MAX, -1, -1, 0, NULL, NULL) != -EINVAL;
}

int backend_open(struct backend *backend, enum backend_choice choice, const char *lost)
{
	int device = choice == BACKEND_PERF ? PMUTAP_KERNEL_PERF : pmutap_device_open();
	struct pmutap_info *limits = &backend->limits;

	raise_own_limits();
	*backend = (struct backend){
		.device = device,
		.limits.size = sizeof(*limits),
		.takes_build_id = true,
		.counts_losses = true,
	};
	if (device >= 0) {
		if (pmutap_device_info(device, limits))
			return fail(PMUTAP_DEVICE " is not the pmutap module's device");
		return 0;
	}
	if (choice == BACKEND_MODULE)
		return fail("%s; try: %s", device_problem(device), device_cure(device));
	if (choice == BACKEND_AUTO)
		pr_note("%s, so this uses the kernel's perf\nlost by that: %s\nto mend it: %s",
			device_problem(device), lost, device_cure(device));
	backend->device = PMUTAP_KERNEL_PERF;
	backend->takes_build_id = perf_understands((struct perf_event_attr){ .build_id = 1 });
	backend->counts_losses =
		perf_understands((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST });
	limits->max_freq = read_number("/proc/sys/kernel/perf_event_max_sample_rate", 1000);
	limits->max_stack = read_number("/proc/sys/kernel/perf_event_max_stack", 127);
	limits->min_timer_period = PERF_MIN_TIMER_PERIOD;
	return 0;
}

int backend_require_module(const struct backend *backend, const char *feature)
{
	if (backend_is_module(backend))
		return 0;
	return fail("%s needs the pmutap module; the kernel's perf has nothing like it", feature);
}

static char *explain_descriptors(const struct backend *backend)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	return xasprintf("the limit of %llu open files is too low; raise it with `ulimit -n`%s",
			 (unsigned long long)limit.rlim_cur, backend_is_module(backend) ? "" :
			 ", or load the module, which needs no descriptor for each thread");
}

int backend_cpus(const struct backend *backend, struct cpu_list *cpus)
{
	return backend_is_module(backend) ? cpus_possible(cpus) : cpus_online(cpus);
}

static void set_tasks(struct pmutap_session_opts *opts, __u32 flags, const pid_t *tasks, size_t count)
{
	opts->flags = flags;
	opts->pids = tasks;
	opts->nr_pids = count;
}

int backend_session(const struct backend *backend, const struct target *target,
		    const struct cpu_list *cpus, struct pmutap_session **session)
{
	struct pmutap_session_opts opts = {
		.size = sizeof(opts),
		.flags = PMUTAP_SESSION_PROCESSES,
		.pids = target->pids,
		.nr_pids = target->nr_pids,
		.cpus = cpus->cpus,
		.nr_cpus = cpus->count,
	};
	int cgroup;
	char *why;
	int err;

	if (target_is_command(target))
		set_tasks(&opts, 0, &target->child.pid, 1);
	else if (target->nr_tids)
		set_tasks(&opts, 0, target->tids, target->nr_tids);
	else if (target->user)
		opts.flags |= PMUTAP_SESSION_MAY_EXIT;
	else if (target->cgroup && cgroup_open(target->cgroup, &cgroup))
		return EXIT_FAILURE;
	else if (target->cgroup)
		set_tasks(&opts, PMUTAP_SESSION_CGROUPS, &cgroup, 1);
	err = pmutap_session_new(backend->device, &opts, session);
	if (!err)
		return 0;
	why = err == -EMFILE ? explain_descriptors(backend) : xstrdup(strerror(-err));
	pr_error("cannot observe the target: %s", why);
	free(why);
	return EXIT_FAILURE;
}

static int add_in_mode(struct backend *backend, struct pmutap_session *session,
		       struct event_spec *spec, struct pmutap_options options, int leader)
{
	struct pmutap_stats stats = { .size = sizeof(stats) };
	int event;

	if (spec_is_hardware(spec))
		options.counters = backend->counters;
	event = pmutap_session_add(session, &spec->attr, &options, leader);
	while ((event == -EOPNOTSUPP || event == -EINVAL) && spec->most_precise && spec->attr.precise_ip) {
		spec->attr.precise_ip--;
		event = pmutap_session_add(session, &spec->attr, &options, leader);
	}
	if (event >= 0 && spec_is_hardware(spec) && !backend->said_shared &&
	    !pmutap_session_stats(session, event, &stats) && stats.flags & PMUTAP_STATS_SHARED) {
		pr_note("the counters are shared with the kernel's perf, %s", backend->why_shared);
		backend->said_shared = true;
	}
	return event;
}

int backend_add_event(struct backend *backend, struct pmutap_session *session,
		      struct event_spec *spec, const struct pmutap_options *options, int leader)
{
	struct event_spec user = *spec;
	int result;

	spec->attr.size = sizeof(spec->attr);
	result = add_in_mode(backend, session, spec, *options, leader);
	/* In user space a tracepoint would never fire. */
	if (result != -EACCES || spec->modes_given || spec->tracepoint)
		return result;

	user.attr = spec->attr;
	user.name = xstrdup(spec->name);
	spec_restrict_to_user(&user);
	result = add_in_mode(backend, session, &user, *options, leader);
	if (result < 0) {
		free(user.name);
		return result;
	}
	if (!backend->said_user_only)
		pr_note("observing user space only; the kernel needs sudo or CAP_PERFMON");
	backend->said_user_only = true;
	free(spec->name);
	*spec = user;
	return result;
}

/* ENXIO is the x86 driver's answer where a hypervisor hides a register that the event needs. */
bool event_unavailable(int err)
{
	return err == -ENOENT || err == -ENXIO || err == -EOPNOTSUPP || err == -ENODEV ||
	       err == -EBUSY;
}

static char *explain_denial(const struct backend *backend)
{
	const char *cure = "the kernel, whole CPUs and others' processes need sudo or CAP_PERFMON";

	if (backend_is_module(backend))
		return xasprintf("permission denied; %s", cure);
	return xasprintf("permission denied (kernel.perf_event_paranoid is %ld); %s",
			 read_number("/proc/sys/kernel/perf_event_paranoid", 0), cure);
}

char *backend_explain(const struct backend *backend, const struct pmutap_session *session,
		      const struct event_spec *spec, int err)
{
	const char *reason = pmutap_session_reason(session);

	if (err == -EMFILE && !*reason)
		return explain_descriptors(backend);
	if (spec->tracepoint && backend_is_module(backend) && !backend_can_share(backend))
		return xstrdup("the loaded module takes no tracepoints; " OLD_MODULE_CURE);
	if (*reason)
		return xasprintf("%s%s", reason,
				 is_denial(err) && !strstr(reason, "sudo") ? "; try sudo" : "");
	if (is_denial(err))
		return explain_denial(backend);
	if (spec->attr.precise_ip && (err == -EOPNOTSUPP || err == -EINVAL))
		return xstrdup("this machine cannot sample it so precisely; give fewer :p, or none");
	if (err == -ENOENT && spec->attr.type == PERF_TYPE_HARDWARE &&
	    spec->attr.config == PERF_COUNT_HW_CPU_CYCLES)
		return xstrdup("this machine has no PMU, as is usual in a virtual machine");
	if (err == -ENOENT || err == -ENXIO)
		return xstrdup("this machine does not have it; `pmutap list` shows what it has");
	if (err == -EBUSY)
		return xstrdup("another user holds the counters; `pmutap doctor` names it");
	if (err == -ENODEV)
		return xstrdup("one of the CPUs is offline, or lacks it");
	return xstrdup(strerror(-err));
}

int backend_refuse(const struct backend *backend, const struct pmutap_session *session,
		   const struct event_spec *spec, int err)
{
	char *why = backend_explain(backend, session, spec, err);

	pr_error("cannot open %s: %s", spec->name, why);
	free(why);
	return EXIT_FAILURE;
}

int session_switch(struct pmutap_session *session, bool on)
{
	int err = on ? pmutap_session_enable(session) : pmutap_session_disable(session);

	return err ? fail("cannot %s the events: %s", on ? "start" : "stop", strerror(-err)) : 0;
}
