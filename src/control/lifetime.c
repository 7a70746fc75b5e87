// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "bounds.h"
#include "bpf/verdict.h"
#include "control/group.h"
#include "control/lifetime.h"
#include "counter/event_call.h"
#include "counter/period.h"
#include "encode/sample.h"
#include "event/budget.h"
#include "hook/hook.h"
#include "ring/account.h"
#include "sample/deferred.h"
#include "source/shared/shared.h"
#include "task/attach.h"
#include "task/link.h"
#include "task/sideband.h"
#include "wall/off_cpu.h"
#include "wall/scan.h"

#define HOOK(name)	BIT(PMUTAP_HOOK_##name)
#define TASK_HOOKS	(HOOK(SWITCH) | HOOK(FORK) | HOOK(RENAME) | HOOK(EXEC) | HOOK(EXIT))

/* An event is listed from its installation until it is freed, so a reference keeps its place. */
static DEFINE_MUTEX(events_mutex);
static LIST_HEAD(all_events);
static u64 nr_opened;

/* For what all wall clocks share.  The first and the last pass over every thread with it. */
static DEFINE_MUTEX(walls_mutex);

static unsigned long hooks_needed(const struct pmutap_event *event)
{
	const struct pmutap_attr *attr = &event->attr;
	unsigned long hooks = event->config.hooks;

	if (event->task)
		hooks |= TASK_HOOKS;
	if (event->wall)
		hooks |= TASK_HOOKS | HOOK(WAKEUP);
	if (event->cgroup)
		hooks |= HOOK(SWITCH) | HOOK(CGROUP_MOVE);
	if (attr->context_switch)
		hooks |= HOOK(SWITCH);
	if (attr->mmap || attr->mmap2 || attr->mmap_data)
		hooks |= HOOK(MAPPING);
	if (attr->cgroup)
		hooks |= HOOK(CGROUP_MADE);
	if (pmutap_wants_ksymbols(event))
		hooks |= HOOK(PROGRAM);
	if (attr->comm)
		hooks |= HOOK(RENAME);
	if (pmutap_wants_task_records(attr))
		hooks |= HOOK(FORK) | HOOK(EXIT);
	return hooks;
}

static void describe(struct pmutap_event *event, const struct pmutap_request *req)
{
	const struct pmutap_attr *attr = &req->attr;

	event->attr = *attr;
	event->options = req->options;
	event->cpu = req->cpu;
	event->restricted = !req->privileged;
	event->wall = req->options.clock == PMUTAP_CLOCK_WALL;

	event->drop_user = attr->exclude_user;
	event->drop_kernel = attr->exclude_kernel && !event->wall;
	event->drop_idle = attr->exclude_idle || event->wall;
	event->drop_guest = attr->exclude_guest && event->config.source->hardware;
	event->skids = event->drop_kernel && !attr->exclude_user && pmutap_counts_on_pmu(&event->config);
	event->shares_phase = attr->sample_period && req->cpu >= 0 && pmutap_has_many_counters(event) &&
			      req->task && !event->wall;
	event->special = event->restricted || event->wall || req->cgroup || event->config.detailed ||
			 attr->sample_type & PERF_SAMPLE_READ;
	event->varies = req->options.flags & PMUTAP_F_JITTER || event->config.shared ||
			(attr->freq && !event->config.source->nanoseconds);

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

static void event_release(struct kref *ref)
{
	struct pmutap_event *event = container_of(ref, struct pmutap_event, ref);

	mutex_lock(&events_mutex);
	list_del(&event->node);
	mutex_unlock(&events_mutex);

	pmutap_group_lock_put(event->group);
	pmutap_output_destroy(&event->encoder.output);
	kfree(event->scanner);
	if (event->origin)
		pmutap_counter_free(event->origin);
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

static int charge_user(struct pmutap_event *event, struct pmutap_request *req)
{
	struct pmutap_account *account = pmutap_account_get();

	if (!account)
		return -ENOMEM;
	if (event->config.shared && !pmutap_account_add_shared(account)) {
		pmutap_account_put(account);
		return pmutap_refuse(req, -EMFILE, "a user may hold at most "
				     __stringify(PMUTAP_MAX_SHARED_PER_LIST)
				     " events on shared counters, and 8 more for each CPU; close some, or run as root");
	}
	event->account = account;
	return 0;
}

struct pmutap_event *pmutap_event_create(struct pmutap_request *req, struct pmutap_event *leader,
					 struct pmutap_session *session, u64 (*clock)(void))
{
	struct pmutap_event *event = kzalloc(sizeof(*event), GFP_KERNEL_ACCOUNT);
	int err;

	if (!event)
		return ERR_PTR(-ENOMEM);
	event->config.sampling = req->attr.sample_period;
	event->config.cpu_wide = !req->task && !req->cgroup;
	event->group = pmutap_group_lock_get(leader);
	err = event->group ? pmutap_source_open(req, &event->config) : -ENOMEM;
	if (err) {
		pmutap_group_lock_put(event->group);
		kfree(event);
		return ERR_PTR(err);
	}

	describe(event, req);
	/* So that its CPUs' wall clocks do not all stagger a thread alike. */
	atomic_set(&event->nr_staggered, get_random_u32());
	take_references(event, req, session);
	pmutap_encoder_init(&event->encoder, &req->attr, &req->options);
	event->encoder.id = pmutap_new_id();
	event->encoder.clock = clock;

	if (event->restricted)
		err = charge_user(event, req);
	if (!err)
		err = pmutap_hooks_get(hooks_needed(event));
	if (err) {
		pmutap_event_close(event);
		return ERR_PTR(err);
	}
	event->hooks = hooks_needed(event);
	return event;
}

static int start_wall(struct pmutap_event *event)
{
	int err;

	mutex_lock(&walls_mutex);
	err = pmutap_wall_get();
	if (!err && !event->task) {
		err = pmutap_watch_all();
		if (err)
			pmutap_wall_put();
	}
	mutex_unlock(&walls_mutex);
	event->wall_started = !err;
	return err;
}

static void stop_wall(struct pmutap_event *event)
{
	mutex_lock(&walls_mutex);
	if (!event->task)
		pmutap_unwatch_all();
	pmutap_wall_put();
	if (!pmutap_nr_wall_events)
		pmutap_scan_forget();
	mutex_unlock(&walls_mutex);
}

int pmutap_event_install(struct pmutap_event *event, struct pmutap_event *leader,
			 struct pmutap_request *req)
{
	u64 period = pmutap_period_initial(event);
	int err;

	down_write(&event->group->sem);
	err = leader ? pmutap_group_join(event, leader, req) : 0;
	if (!err && event->wall)
		err = start_wall(event);
	if (!err) {
		err = pmutap_attach(event, period) ?: pmutap_scan_start(event, period);
		if (err && event->config.shared)
			err = pmutap_shared_refuse(event->config.shared, req, err);
	}
	if (!err && leader)
		err = pmutap_group_confirm(event, req);
	up_write(&event->group->sem);

	if (!err) {
		mutex_lock(&events_mutex);
		list_add_tail(&event->node, &all_events);
		nr_opened++;
		mutex_unlock(&events_mutex);
	}
	if (err == -ENOSPC)
		req->reason = "a task or CPU takes at most " __stringify(PMUTAP_MAX_PER_LIST)
			      " events for each CPU, " __stringify(PMUTAP_MAX_WALL_PER_LIST)
			      " of them wall-clock and " __stringify(PMUTAP_MAX_SHARED_PER_LIST)
			      " a plain user's shared ones; close some";
	if (err == -EMFILE)
		req->reason = "a user may hold at most " __stringify(PMUTAP_MAX_PER_USER)
			      " events, inherited copies included; observe fewer threads or CPUs";
	return err;
}

static void unlink_counter(struct pmutap_counter *counter, u64 unused)
{
	pmutap_counter_unlink(counter, local_clock());
}

/* Retired counters are the reaper's, and each keeps the event alive until it is done. */
static void remove_counters(struct pmutap_event *event)
{
	struct pmutap_counter *counter, *next;

	WRITE_ONCE(event->closing, true);
	pmutap_event_call(event, unlink_counter, 0);

	list_for_each_entry_safe(counter, next, &event->counters, event_node) {
		if (counter->detached)
			continue;
		list_del(&counter->event_node);
		pmutap_context_prune(counter->ctx);
		if (counter != event->origin)
			pmutap_counter_free(counter);
		cond_resched();
	}
}

void pmutap_event_close(struct pmutap_event *event)
{
	struct pmutap_bpf *bpf;

	pmutap_scan_stop(event);

	down_write(&event->group->sem);
	remove_counters(event);
	pmutap_group_leave(event);
	if (event->wall_started)
		stop_wall(event);
	bpf = rcu_replace_pointer(event->bpf, NULL, lockdep_is_held(&event->group->sem));
	up_write(&event->group->sem);

	/* No counter runs any more, so no handler can be using any of this. */
	pmutap_deferred_cancel(event);
	pmutap_output_redirect(&event->encoder.output, NULL);
	if (bpf)
		pmutap_bpf_put(bpf);
	if (event->config.shared)
		pmutap_shared_detach(event->config.shared);
	if (event->config.shared && event->account)
		pmutap_account_sub_shared(event->account);
	pmutap_source_close(&event->config);
	pmutap_event_put(event);
}

u64 pmutap_events_opened(void)
{
	return READ_ONCE(nr_opened);
}
