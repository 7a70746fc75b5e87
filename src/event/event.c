// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "encode/sample.h"
#include "cpu/node.h"
#include "event/event.h"
#include "event/group_lock.h"
#include "event/session.h"
#include "hook/hook.h"
#include "ring/account.h"

/* An event is listed from its installation until it is freed, so a reference keeps its place. */
static DEFINE_MUTEX(events_mutex);
static LIST_HEAD(all_events);
static u64 nr_opened;

/* Far from the kernel's own ids, since one client may use events of both. */
static atomic64_t last_id = ATOMIC64_INIT(1ULL << 40);

u64 pmutap_new_id(void)
{
	return atomic64_inc_return(&last_id);
}

static unsigned int needs_at_switch(const struct pmutap_request *req,
				    const struct pmutap_config *config)
{
	return (req->attr.context_switch ? PMUTAP_NEED_SWITCH_RECORDS : 0) |
	       (config->hooks & BIT(PMUTAP_HOOK_SWITCH) ? PMUTAP_NEED_SOFT : 0) |
	       (req->cgroup ? PMUTAP_NEED_CGROUP : 0);
}

static void describe(struct pmutap_event *event, const struct pmutap_request *req)
{
	const struct pmutap_attr *attr = &req->attr;

	event->attr = *attr;
	event->options = req->options;
	event->cpu = req->cpu;
	event->restricted = !req->privileged;

	event->drop_user = attr->exclude_user;
	event->drop_kernel = attr->exclude_kernel;
	event->drop_idle = attr->exclude_idle;
	event->drop_guest = attr->exclude_guest && event->config.source->hardware;
	event->skids = event->drop_kernel && !attr->exclude_user &&
		       pmutap_counts_on_pmu(&event->config);
	event->shares_phase = attr->sample_period && req->cpu >= 0 && req->task &&
			      pmutap_has_many_counters(event);
	event->special = event->restricted || req->cgroup || event->config.detailed ||
			 attr->sample_type & PERF_SAMPLE_READ;
	event->varies = req->options.flags & PMUTAP_F_JITTER || event->config.shared ||
			(attr->freq && !event->config.source->nanoseconds);
	event->needs = needs_at_switch(req, &event->config);
	event->quota = event->restricted && event->config.shared ? PMUTAP_QUOTA_SHARED :
								   PMUTAP_QUOTA_NONE;
	event->stagger = event->shares_phase ? PMUTAP_STAGGER_NONE : PMUTAP_STAGGER_ALL_BUT_FIRST;
	/* A tracepoint takes programs of another type, and fires inside maps' locks. */
	event->takes_bpf = attr->type != PERF_TYPE_TRACEPOINT;

	event->leader = event;
	INIT_LIST_HEAD(&event->members);
	INIT_LIST_HEAD(&event->counters);
	INIT_LIST_HEAD(&event->node);
	raw_spin_lock_init(&event->lock);
	mutex_init(&event->control_mutex);
	kref_init(&event->ref);
}

static void take_references(struct pmutap_event *event, const struct pmutap_request *req,
			    struct pmutap_session *session)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);

	if (pid_ns != &init_pid_ns)
		event->encoder.pid_ns = get_pid_ns(pid_ns);
	if (req->task)
		event->task = get_task_struct(req->task);
#ifdef CONFIG_CGROUPS
	if (req->cgroup)
		cgroup_get(event->cgroup = req->cgroup);
#endif
	event->opener = get_task_pid(current, PIDTYPE_PID);
	event->opener_process = get_task_pid(current, PIDTYPE_TGID);
	event->session = session;
	kref_get(&session->ref);
}

struct pmutap_event *pmutap_event_alloc(struct pmutap_request *req, struct pmutap_event *leader,
					struct pmutap_session *session,
					void (*release)(struct pmutap_event *event))
{
	struct pmutap_event *event;
	int err;

	event = kzalloc_node(sizeof(*event), GFP_KERNEL_ACCOUNT, pmutap_node_of(req->cpu));
	if (!event)
		return ERR_PTR(-ENOMEM);
	event->config.sampling = req->attr.sample_period;
	event->config.cpu_wide = !req->task && !req->cgroup;
	event->group = pmutap_group_lock_get(leader ? leader->group : NULL);
	err = event->group ? pmutap_source_open(req, &event->config) : -ENOMEM;
	if (err) {
		pmutap_group_lock_put(event->group);
		kfree(event);
		return ERR_PTR(err);
	}

	describe(event, req);
	/* So that a thread's events on different CPUs do not all stagger it alike. */
	atomic_set(&event->nr_staggered, get_random_u32());
	take_references(event, req, session);
	pmutap_encoder_init(&event->encoder, &req->attr, &req->options);
	pmutap_output_init(&event->encoder.output, &event->waiters);
	event->encoder.id = pmutap_new_id();
	event->release = release;
	return event;
}

static void event_release(struct kref *ref)
{
	struct pmutap_event *event = container_of(ref, struct pmutap_event, ref);

	mutex_lock(&events_mutex);
	list_del(&event->node);
	mutex_unlock(&events_mutex);

	pmutap_group_lock_put(event->group);
	pmutap_output_destroy(&event->encoder.output);
	event->release(event);
	pmutap_hooks_put(event->hooks);
	if (event->account)
		pmutap_account_put(event->account);
	pmutap_session_put(event->session);
	put_pid(event->opener_process);
	put_pid(event->opener);
#ifdef CONFIG_CGROUPS
	if (event->cgroup)
		cgroup_put(event->cgroup);
#endif
	if (event->task)
		put_task_struct(event->task);
	if (event->encoder.pid_ns)
		put_pid_ns(event->encoder.pid_ns);
	kfree(event);
}

void pmutap_event_put(struct pmutap_event *event)
{
	kref_put(&event->ref, event_release);
}

struct pmutap_event *pmutap_next_own_event(struct pmutap_event *last)
{
	struct pmutap_event *event = list_prepare_entry(last, &all_events, node), *next = NULL;

	mutex_lock(&events_mutex);
	list_for_each_entry_continue(event, &all_events, node) {
		if (event->opener == task_pid(current) && kref_get_unless_zero(&event->ref)) {
			next = event;
			break;
		}
	}
	mutex_unlock(&events_mutex);

	if (last)
		pmutap_event_put(last);
	return next;
}

void pmutap_event_publish(struct pmutap_event *event)
{
	mutex_lock(&events_mutex);
	list_add_tail(&event->node, &all_events);
	nr_opened++;
	mutex_unlock(&events_mutex);
}

u64 pmutap_events_opened(void)
{
	return READ_ONCE(nr_opened);
}
