// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/clock.h>

#include "bounds.h"
#include "bpf/verdict.h"
#include "control/group.h"
#include "control/lifetime.h"
#include "counter/counter.h"
#include "counter/event_call.h"
#include "counter/period.h"
#include "event/event.h"
#include "event/session.h"
#include "hook/hook.h"
#include "ring/account.h"
#include "sample/deferred.h"
#include "sched/watch.h"
#include "source/shared/shared.h"
#include "task/attach.h"
#include "task/link.h"
#include "task/sideband.h"
#include "unwind/code_map.h"
#include "wall/wall.h"

#define HOOK(name)	BIT(PMUTAP_HOOK_##name)

static unsigned long hooks_needed(const struct pmutap_event *event)
{
	const struct pmutap_attr *attr = &event->attr;
	unsigned long hooks = event->config.hooks | pmutap_wall_hooks(event);

	if (event->task)
		hooks |= PMUTAP_TASK_HOOKS;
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
	if (event->options.flags & PMUTAP_F_TABLES)
		hooks |= HOOK(MAPPING) | HOOK(RENAME);
	if (pmutap_wants_task_records(attr))
		hooks |= HOOK(FORK) | HOOK(EXIT);
	return hooks;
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

/* The event has its hooks already. */
static int use_tables(struct pmutap_event *event, struct pmutap_request *req)
{
	struct pmutap_tables *tables = pmutap_session_tables(event->session);
	bool copies = req->options.flags & PMUTAP_F_COPY_STACKS;
	bool python = req->options.flags & PMUTAP_F_PYTHON;

	/* A layout can make a walk read any address. */
	if (python && !req->reads_memory)
		return pmutap_refuse(req, -EPERM,
				     "reading Python's frames needs the right to ptrace the task; run as root, or start the program yourself");
	if (tables == ERR_PTR(-ENOSPC))
		req->reason = "this user's unwind tables are at their limit; end another recording, or raise /sys/module/pmutap/parameters/max_table_bytes";
	if (IS_ERR(tables))
		return PTR_ERR(tables);
	pmutap_code_maps_get();
	event->encoder.walker = (struct pmutap_walker){
		.tables		= tables,
		.id		= (u64)event->session->id << 5 | 16 | python << 3 |
				  event->restricted << 2 | req->reads_memory << 1 | copies,
		.anywhere	= req->reads_memory,
		.restricted	= event->restricted,
		.copies		= copies,
		.python		= python,
	};
	return 0;
}

static void release_parts(struct pmutap_event *event)
{
	if (event->encoder.walker.tables)
		pmutap_code_maps_put();
	pmutap_wall_free(event);
	if (event->origin)
		pmutap_counter_free(event->origin);
}

struct pmutap_event *pmutap_event_create(struct pmutap_request *req, struct pmutap_event *leader,
					 struct pmutap_session *session, u64 (*clock)(void))
{
	struct pmutap_event *event = pmutap_event_alloc(req, leader, session, release_parts);
	int err;

	if (IS_ERR(event))
		return event;
	event->encoder.clock = clock;

	err = pmutap_wall_create(event);
	if (!err && event->restricted)
		err = charge_user(event, req);
	if (!err)
		err = pmutap_hooks_get(hooks_needed(event));
	if (!err)
		event->hooks = hooks_needed(event);
	if (!err && req->options.flags & PMUTAP_F_TABLES)
		err = use_tables(event, req);
	if (err) {
		pmutap_event_close(event);
		return ERR_PTR(err);
	}
	return event;
}

int pmutap_event_install(struct pmutap_event *event, struct pmutap_event *leader,
			 struct pmutap_request *req)
{
	u64 period = pmutap_period_initial(event);
	int err;

	down_write(&event->group->sem);
	err = leader ? pmutap_group_join(event, leader, req) : 0;
	if (!err)
		err = pmutap_wall_watch(event);
	if (!err) {
		err = pmutap_attach(event, period) ?: pmutap_wall_start(event, period);
		if (err && event->config.shared)
			err = pmutap_shared_refuse(event->config.shared, req, err);
	}
	if (!err && leader)
		err = pmutap_group_confirm(event, req);
	up_write(&event->group->sem);

	if (!err)
		pmutap_event_publish(event);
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

/* A detached counter is left to the exit worker, and keeps the event alive until it is freed. */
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

	pmutap_wall_stop(event);

	down_write(&event->group->sem);
	remove_counters(event);
	pmutap_group_leave(event);
	pmutap_wall_unwatch(event);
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
