// SPDX-License-Identifier: GPL-2.0-only
#include <linux/random.h>
#include <linux/slab.h>

#include "event/budget.h"
#include "event/session.h"
#include "unwind/pythons.h"

static atomic_t last_session_id;

struct pmutap_session *pmutap_session_create(void)
{
	struct pmutap_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	unsigned int cpu;

	if (!session)
		return NULL;
	session->budgets = alloc_percpu_gfp(struct pmutap_budget, GFP_KERNEL_ACCOUNT);
	if (!session->budgets) {
		kfree(session);
		return NULL;
	}
	for_each_possible_cpu(cpu)
		per_cpu_ptr(session->budgets, cpu)->random = get_random_u64();
	session->id = atomic_inc_return(&last_session_id);
	kref_init(&session->ref);
	return session;
}

struct pmutap_tables *pmutap_session_tables(struct pmutap_session *session)
{
	/* Pairs with the exchange below. */
	struct pmutap_tables *tables = smp_load_acquire(&session->tables), *rival;

	if (tables)
		return tables;
	tables = pmutap_tables_create();
	if (IS_ERR(tables))
		return tables;
	rival = cmpxchg(&session->tables, NULL, tables);
	if (rival)
		pmutap_tables_free(tables);
	return rival ?: tables;
}

static void session_release(struct kref *ref)
{
	struct pmutap_session *session = container_of(ref, struct pmutap_session, ref);

	if (session->tables) {
		pmutap_pythons_free(session->tables);
		pmutap_tables_free(session->tables);
	}
	free_percpu(session->budgets);
	kfree(session);
}

void pmutap_session_put(struct pmutap_session *session)
{
	kref_put(&session->ref, session_release);
}
