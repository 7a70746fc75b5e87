/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The backend is what serves the events: the module, or the kernel's perf.  This chooses
 * one, opens events on it, and explains why an event was refused.
 */
#ifndef PMUTAP_EVENTS_BACKEND_H
#define PMUTAP_EVENTS_BACKEND_H

#include <pmutap.h>

#include "events/spec.h"
#include "process/target.h"
#include "util/macros.h"

enum backend_choice {
	BACKEND_AUTO,
	BACKEND_MODULE,
	BACKEND_PERF,
};

struct backend {
	int device;
	struct pmutap_info limits;	/* on the kernel's perf, only those that sysctls tell */
	bool takes_build_id;		/* attr.build_id, which the kernel's perf has since 5.12 */
	bool counts_losses;		/* PERF_FORMAT_LOST, since 6.0 */
	enum pmutap_counters counters;	/* for hardware events; see counter_mode_choose() */
	const char *why_shared;
	bool said_user_only, said_shared;
};

#define OLD_MODULE_CURE	"reload it: sudo rmmod pmutap; sudo modprobe pmutap"

/* Why pmutap_device_open() gave @err, and the command that mends it. */
const char *device_problem(int err);
const char *device_cure(int err);

/*
 * Open the backend of @choice.  With BACKEND_AUTO and no module, use the kernel's perf and
 * tell the user that the features listed in @lost are missing.  This also raises our soft
 * limits on open files and locked memory.
 */
__must_check int backend_open(struct backend *backend, enum backend_choice choice,
			      const char *lost);

static inline bool backend_is_module(const struct backend *backend)
{
	return backend->device != PMUTAP_KERNEL_PERF;
}

/* Whether the module can use the kernel's counters, for hardware events and tracepoints. */
static inline bool backend_can_share(const struct backend *backend)
{
	return backend->limits.features & PMUTAP_FEATURE_SHARED;
}

/* Fail unless the module is there to provide @feature. */
__must_check int backend_require_module(const struct backend *backend, const char *feature);

/*
 * The CPUs to open events on.  The module takes offline ones too, and waits for them to
 * come online.
 */
__must_check int backend_cpus(const struct backend *backend, struct cpu_list *cpus);
/* Create a session on @target's tasks and on @cpus, which may be empty. */
__must_check int backend_session(const struct backend *backend, const struct target *target,
				 const struct cpu_list *cpus, struct pmutap_session **session);

/*
 * Like pmutap_session_add(), and with its result.  If we may not observe the kernel and the
 * user did not ask for it with :k, this changes @spec to user space only and says so.  It
 * also tells the user if the counters turn out to be shared with the kernel's perf.
 */
int backend_add_event(struct backend *backend, struct pmutap_session *session,
		      struct event_spec *spec, const struct pmutap_options *options, int leader);

/*
 * Whether @err means that the machine cannot provide the event, as against our lacking
 * permission.
 */
bool event_unavailable(int err);
/* The cause of @err from backend_add_event(), and its cure; to be freed. */
char *backend_explain(const struct backend *backend, const struct pmutap_session *session,
		      const struct event_spec *spec, int err);
/* Print that explanation as an error, and return EXIT_FAILURE. */
__must_check int backend_refuse(const struct backend *backend,
				const struct pmutap_session *session,
				const struct event_spec *spec, int err);

/* Enable or disable all the events of @session. */
__must_check int session_switch(struct pmutap_session *session, bool on);

#endif
