// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/kref.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <uapi/linux/pmutap.h>

#include "bounds.h"
#include "ring/account.h"

/* What each CPU adds to RLIMIT_MEMLOCK: perf's default ring, as perf allows. */
#define FREE_PAGES_PER_CPU	(SZ_512K / PAGE_SIZE + 1)

struct pmutap_account {
	struct list_head node;		/* accounts_mutex */
	struct kref ref;
	kuid_t uid;
	atomic_long_t pages;
	atomic_long_t table_bytes;
	atomic_t counters;
	atomic_t shared;
};

static unsigned long max_table_bytes = PMUTAP_TABLE_BYTES;
module_param(max_table_bytes, ulong, 0644);
MODULE_PARM_DESC(max_table_bytes, "The memory that one user's unwind tables may take");

static LIST_HEAD(accounts);
static DEFINE_MUTEX(accounts_mutex);

struct pmutap_account *pmutap_account_get(void)
{
	struct pmutap_account *account;

	mutex_lock(&accounts_mutex);
	list_for_each_entry(account, &accounts, node) {
		if (uid_eq(account->uid, current_uid())) {
			kref_get(&account->ref);
			goto out;
		}
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		kref_init(&account->ref);
		account->uid = current_uid();
		list_add(&account->node, &accounts);
	}
out:
	mutex_unlock(&accounts_mutex);
	return account;
}

struct pmutap_account *pmutap_account_dup(struct pmutap_account *account)
{
	kref_get(&account->ref);
	return account;
}

static void account_release(struct kref *ref)
{
	struct pmutap_account *account = container_of(ref, struct pmutap_account, ref);

	list_del(&account->node);
	kfree(account);
}

void pmutap_account_put(struct pmutap_account *account)
{
	mutex_lock(&accounts_mutex);
	kref_put(&account->ref, account_release);
	mutex_unlock(&accounts_mutex);
}

bool pmutap_account_is_current(const struct pmutap_account *account)
{
	const struct cred *cred = current_real_cred();

	return uid_eq(cred->uid, account->uid) && uid_eq(cred->euid, account->uid) &&
	       uid_eq(cred->suid, account->uid);
}

bool pmutap_account_add_pages(struct pmutap_account *account, unsigned long pages)
{
	unsigned long limit = (rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT) +
			      FREE_PAGES_PER_CPU * num_online_cpus();

	if (atomic_long_add_return(pages, &account->pages) <= limit || capable(CAP_IPC_LOCK))
		return true;
	pmutap_account_sub_pages(account, pages);
	return false;
}

void pmutap_account_sub_pages(struct pmutap_account *account, unsigned long pages)
{
	atomic_long_sub(pages, &account->pages);
}

bool pmutap_account_add_counter(struct pmutap_account *account)
{
	return atomic_add_unless(&account->counters, 1, PMUTAP_MAX_PER_USER);
}

void pmutap_account_sub_counter(struct pmutap_account *account)
{
	atomic_dec(&account->counters);
}

bool pmutap_account_add_shared(struct pmutap_account *account)
{
	return atomic_add_unless(&account->shared, 1, PMUTAP_MAX_SHARED_PER_USER);
}

void pmutap_account_sub_shared(struct pmutap_account *account)
{
	atomic_dec(&account->shared);
}

bool pmutap_account_add_tables(struct pmutap_account *account, size_t bytes, size_t overdraft)
{
	size_t total = atomic_long_add_return(bytes, &account->table_bytes);

	if (total - min(total, overdraft) <= READ_ONCE(max_table_bytes))
		return true;
	pmutap_account_sub_tables(account, bytes);
	return false;
}

void pmutap_account_sub_tables(struct pmutap_account *account, size_t bytes)
{
	atomic_long_sub(bytes, &account->table_bytes);
}

void pmutap_account_info(struct pmutap_info *info)
{
	struct pmutap_account *account;

	info->max_table_bytes = READ_ONCE(max_table_bytes);
	mutex_lock(&accounts_mutex);
	list_for_each_entry(account, &accounts, node)
		if (uid_eq(account->uid, current_uid()))
			info->table_bytes = atomic_long_read(&account->table_bytes);
	mutex_unlock(&accounts_mutex);
}
