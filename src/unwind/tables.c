// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table is copied in and then checked, and never changes afterwards.  Walks find it under
 * RCU, in a sorted list that is replaced whole.  One that is dropped stays charged until it
 * is freed, so that loading and dropping in a loop gains a user nothing.
 */
#include <linux/hash.h>
#include <linux/kdev_t.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <pmutap/rows.h>

#include "compat/mm.h"
#include "ring/account.h"
#include "unwind/code_map.h"
#include "unwind/tables.h"

/* In a slot of pmutap_tables::wanted that is being filled in.  No file has this key. */
#define KEY_CLAIMED	2

/* Rows that are copied and checked between two chances to reschedule. */
#define ROWS_AT_ONCE	SZ_64K

/* An empty table is how a session at the limit stops the asking, so those may pass it a little. */
#define EMPTY_CHARGE	256
#define OVERDRAFT	(PMUTAP_MAX_TABLES * EMPTY_CHARGE)

struct table {
	u64 key;
	struct pmutap_rows rows;
	bool used;			/* since the last pruning */
	size_t bytes;
	struct pmutap_account *account;
	struct rcu_work reclaim;
	struct pmutap_rule data[];	/* then the offsets, then the choices */
};

struct table_list {
	struct rcu_head rcu;
	u32 nr;
	struct table *tables[];		/* by key */
};

static struct workqueue_struct *reclaim_wq;

/* The index of the first table whose key is @key or more. */
static u32 place_of_key(const struct table_list *list, u64 key)
{
	u32 low = 0, high = list->nr;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (list->tables[middle]->key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct table *table_for(const struct table_list *list, u64 key)
{
	u32 place = place_of_key(list, key);

	return place < list->nr && list->tables[place]->key == key ? list->tables[place] : NULL;
}

/* If the slot is taken, a later walk asks again. */
static void want_table(struct pmutap_tables *tables, struct task_struct *task,
		       const struct pmutap_code *code, u64 pc)
{
	struct pmutap_wanted *slot = &tables->wanted[hash_64(code->key, PMUTAP_WANTED_BITS)];

	if (READ_ONCE(slot->key) || cmpxchg(&slot->key, 0, KEY_CLAIMED))
		return;
	slot->tid = pid_alive(task) ? task_pid_nr_ns(task, tables->pid_ns) : 0;
	slot->inode = code->inode;
	slot->major = MAJOR(code->device);
	slot->minor = MINOR(code->device);
	slot->address = pc;
	/* Pairs with first_wanted(). */
	smp_store_release(&slot->key, code->key);
	irq_work_queue(&tables->wake);
}

bool pmutap_tables_find(struct pmutap_tables *tables, struct task_struct *task,
			const struct pmutap_code *code, u64 pc, struct pmutap_rule *rule)
{
	struct table *table;
	bool found;

	rcu_read_lock();
	table = table_for(rcu_dereference(tables->list), code->key);
	found = table && table->rows.nr_rows;
	if (found) {
		*rule = *pmutap_rows_find(&table->rows, pc + code->bias);
		if (!READ_ONCE(table->used))
			WRITE_ONCE(table->used, true);
	} else if (!table) {
		want_table(tables, task, code, pc);
	}
	rcu_read_unlock();
	return found;
}

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct pmutap_tables, wake)->readers);
}

static struct pmutap_wanted *first_wanted(struct pmutap_tables *tables)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(tables->wanted); i++) {
		/* Pairs with want_table(). */
		u64 key = smp_load_acquire(&tables->wanted[i].key);

		if (key && key != KEY_CLAIMED)
			return &tables->wanted[i];
	}
	return NULL;
}

__poll_t pmutap_tables_poll(struct pmutap_tables *tables, struct file *file, poll_table *wait)
{
	poll_wait(file, &tables->readers, wait);
	return first_wanted(tables) ? EPOLLIN | EPOLLRDNORM : 0;
}

static struct table_list *locked_list(struct pmutap_tables *tables)
{
	return rcu_dereference_protected(tables->list, lockdep_is_held(&tables->mutex));
}

int pmutap_tables_take_wanted(struct pmutap_tables *tables, struct pmutap_wanted *wanted)
{
	struct pmutap_wanted *slot;
	int err = -EAGAIN;

	mutex_lock(&tables->mutex);
	for (int i = 0; err && i < ARRAY_SIZE(tables->wanted) && (slot = first_wanted(tables)); i++) {
		*wanted = *slot;
		/* The copy is made before the slot is used again.  Pairs with want_table(). */
		smp_store_release(&slot->key, 0);
		/* Walks go on asking while a table is being built. */
		if (!table_for(locked_list(tables), wanted->key))
			err = 0;
	}
	mutex_unlock(&tables->mutex);
	return err;
}

static void table_free(struct table *table)
{
	pmutap_account_sub_tables(table->account, table->bytes);
	pmutap_account_put(table->account);
	kvfree(table);
}

static void reclaim_table(struct work_struct *work)
{
	table_free(container_of(to_rcu_work(work), struct table, reclaim));
}

static int copy_rules(struct pmutap_rule *rules, const struct pmutap_table *from)
{
	if (copy_from_user(rules, u64_to_user_ptr(from->rules), from->nr_rules * sizeof(*rules)))
		return -EFAULT;
	for (u32 i = 0; i < from->nr_rules; i++)
		if (!pmutap_rule_valid(&rules[i]))
			return -EINVAL;
	return 0;
}

static int copy_rows(struct table *table, const struct pmutap_table *from)
{
	const u32 __user *user_offsets = u64_to_user_ptr(from->offsets);
	const u16 __user *user_choices = u64_to_user_ptr(from->choices);
	u32 *offsets = (u32 *)(table->data + from->nr_rules);
	u16 *choices = (u16 *)(offsets + from->nr_rows);

	table->rows = (struct pmutap_rows){
		from->nr_rows, from->nr_rules, offsets, choices, table->data
	};
	for (u32 row = 0; row < from->nr_rows;) {
		u32 nr = min_t(u32, from->nr_rows - row, ROWS_AT_ONCE);

		if (copy_from_user(offsets + row, user_offsets + row, nr * sizeof(*offsets)) ||
		    copy_from_user(choices + row, user_choices + row, nr * sizeof(*choices)))
			return -EFAULT;
		while (nr--)
			if (!pmutap_row_valid(&table->rows, row++))
				return -EINVAL;
		cond_resched();
	}
	return 0;
}

static struct table *table_create(struct pmutap_account *account, const struct pmutap_table *from)
{
	struct table *table;
	size_t size = struct_size(table, data, from->nr_rules) +
		      (size_t)from->nr_rows * (sizeof(u32) + sizeof(u16));
	bool empty = !from->nr_rows && !from->nr_rules;
	size_t charge = empty ? EMPTY_CHARGE : PAGE_ALIGN(size);
	int err;

	if (size > INT_MAX || !pmutap_account_add_tables(account, charge, empty ? OVERDRAFT : 0))
		return ERR_PTR(-ENOSPC);
	/* Above a page, kmalloc() would round up to a power of two. */
	table = size > PAGE_SIZE ? __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN) :
				   kmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!table) {
		pmutap_account_sub_tables(account, charge);
		return ERR_PTR(-ENOMEM);
	}
	*table = (struct table){
		.key = from->key, .used = true, .bytes = charge, .account = pmutap_account_dup(account),
	};
	INIT_RCU_WORK(&table->reclaim, reclaim_table);

	err = copy_rules(table->data, from) ?: copy_rows(table, from);
	if (err)
		table_free(table);
	return err ? ERR_PTR(err) : table;
}

static struct table_list *list_create(u32 room)
{
	struct table_list *list;

	return kvzalloc(struct_size(list, tables, room), GFP_KERNEL_ACCOUNT);
}

static int insert_table(struct pmutap_tables *tables, struct table *table)
{
	struct table_list *old = locked_list(tables), *new;
	u32 place = place_of_key(old, table->key);

	if (table_for(old, table->key))
		return -EEXIST;
	if (old->nr == PMUTAP_MAX_TABLES)
		return -ENOSPC;
	new = list_create(old->nr + 1);
	if (!new)
		return -ENOMEM;

	for (u32 i = 0; i < old->nr; i++)
		new->tables[i + (i >= place)] = old->tables[i];
	new->tables[place] = table;
	new->nr = old->nr + 1;
	rcu_assign_pointer(tables->list, new);
	kvfree_rcu(old, rcu);
	return 0;
}

int pmutap_tables_load(struct pmutap_tables *tables, const struct pmutap_table *from)
{
	struct table *table;
	int err;

	if (from->rule_size != sizeof(struct pmutap_rule) || from->nr_rules > PMUTAP_MAX_RULES)
		return -EINVAL;
	table = table_create(tables->account, from);
	if (IS_ERR(table))
		return PTR_ERR(table);

	mutex_lock(&tables->mutex);
	err = insert_table(tables, table);
	mutex_unlock(&tables->mutex);
	if (err)
		table_free(table);
	return err;
}

static int prune_list(struct pmutap_tables *tables)
{
	struct table_list *old = locked_list(tables), *new = list_create(old->nr);
	int dropped;

	if (!new)
		return -ENOMEM;
	for (u32 i = 0; i < old->nr; i++) {
		struct table *table = old->tables[i];

		if (table->rows.nr_rows && READ_ONCE(table->used))
			new->tables[new->nr++] = table;
		WRITE_ONCE(table->used, false);
	}
	rcu_assign_pointer(tables->list, new);
	/* A table whose rules all came from the caches would look unused. */
	WRITE_ONCE(tables->salt, get_random_u32());

	for (u32 i = 0; i < old->nr; i++)
		if (!table_for(new, old->tables[i]->key))
			queue_rcu_work(reclaim_wq, &old->tables[i]->reclaim);
	dropped = old->nr - new->nr;
	kvfree_rcu(old, rcu);
	return dropped;
}

int pmutap_tables_prune(struct pmutap_tables *tables)
{
	int ret;

	mutex_lock(&tables->mutex);
	ret = prune_list(tables);
	mutex_unlock(&tables->mutex);
	return ret;
}

static size_t fixed_bytes(void)
{
	return PAGE_ALIGN(sizeof(struct pmutap_tables)) +
	       sizeof(struct pmutap_rule_cache) * num_possible_cpus();
}

static void tables_release(struct pmutap_tables *tables)
{
	free_percpu(tables->caches);
	kvfree(rcu_access_pointer(tables->list));
	put_pid_ns(tables->pid_ns);
	if (tables->account)
		pmutap_account_put(tables->account);
	kfree(tables);
}

struct pmutap_tables *pmutap_tables_create(void)
{
	struct pmutap_tables *tables = kzalloc(sizeof(*tables), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!tables)
		return ERR_PTR(err);
	mutex_init(&tables->mutex);
	init_irq_work(&tables->wake, wake_readers);
	init_waitqueue_head(&tables->readers);
	tables->pid_ns = get_pid_ns(task_active_pid_ns(current));
	tables->account = pmutap_account_get();
	tables->caches = alloc_percpu_gfp(struct pmutap_rule_cache, GFP_KERNEL_ACCOUNT);
	RCU_INIT_POINTER(tables->list, list_create(0));

	if (tables->account && tables->caches && rcu_access_pointer(tables->list))
		err = pmutap_account_add_tables(tables->account, fixed_bytes(), 0) ? 0 : -ENOSPC;
	if (err)
		tables_release(tables);
	return err ? ERR_PTR(err) : tables;
}

void pmutap_tables_free(struct pmutap_tables *tables)
{
	struct table_list *list = rcu_dereference_protected(tables->list, true);

	irq_work_sync(&tables->wake);
	for (u32 i = 0; i < list->nr; i++)
		table_free(list->tables[i]);
	pmutap_account_sub_tables(tables->account, fixed_bytes());
	tables_release(tables);
}

int pmutap_tables_init(void)
{
	reclaim_wq = alloc_workqueue("pmutap_tables", WQ_UNBOUND, 0);
	return reclaim_wq ? 0 : -ENOMEM;
}

void pmutap_tables_exit(void)
{
	/* Dropped tables reach the queue only after their grace period. */
	rcu_barrier();
	destroy_workqueue(reclaim_wq);
}
