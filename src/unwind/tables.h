/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's unwind tables.  A walk that lacks one notes that it is wanted, and the session's
 * owner builds and loads it.  No other session ever sees it.
 */
#ifndef PMUTAP_UNWIND_TABLES_H
#define PMUTAP_UNWIND_TABLES_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <pmutap/walker.h>

struct pmutap_code;

#define PMUTAP_RULE_CACHE_BITS	10
#define PMUTAP_WANTED_BITS	6

/* The rule for an address, in the address space whose code map had @stamp; see table_walk.c. */
struct pmutap_cached_rule {
	u64 key;
	u32 stamp;
	struct pmutap_rule rule;
};

/* Only its CPU's owner may use it. */
struct pmutap_rule_cache {
	struct pmutap_cached_rule entries[1 << PMUTAP_RULE_CACHE_BITS];
};

struct pmutap_tables {
	struct pmutap_rule_cache __percpu *caches;
	u32 salt;			/* goes into each stamp, so a new one empties the caches */
	struct table_list __rcu *list;	/* replaced under @mutex */
	struct mutex mutex;
	struct pmutap_account *account;
	struct pid_namespace *pid_ns;
	struct pmutap_pythons *pythons;	/* see pythons.h */

	/* A walk claims a slot by its key, and the reader frees it under @mutex. */
	struct pmutap_wanted wanted[1 << PMUTAP_WANTED_BITS];
	struct irq_work wake;
	wait_queue_head_t readers;
};

/* All but the last may sleep.  Creating charges the caller's user, and returns an ERR_PTR(). */
struct pmutap_tables *pmutap_tables_create(void);
/* No event may be left that uses them. */
void pmutap_tables_free(struct pmutap_tables *tables);

int pmutap_tables_load(struct pmutap_tables *tables, const struct pmutap_table *table);
int pmutap_tables_prune(struct pmutap_tables *tables);
int pmutap_tables_take_wanted(struct pmutap_tables *tables, struct pmutap_wanted *wanted);
__poll_t pmutap_tables_poll(struct pmutap_tables *tables, struct file *file, poll_table *wait);

/*
 * Copies out the rule for @pc, which lies in @task's @code.  Without a table for that, it
 * returns false and asks for one.  Safe in an NMI.
 */
bool pmutap_tables_find(struct pmutap_tables *tables, struct task_struct *task,
			const struct pmutap_code *code, u64 pc, struct pmutap_rule *rule);

int pmutap_tables_init(void);
void pmutap_tables_exit(void);

#endif /* PMUTAP_UNWIND_TABLES_H */
