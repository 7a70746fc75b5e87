// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks append descriptions to one of two queues, and a read exchanges the two.  A description is
 * queued before the sample that needs it is published.  So a reader that meets a new id finds it
 * here, unless there was no room; then the next sample of that code tries again.
 */
#include <linux/random.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "ring/account.h"
#include "unwind/code_map.h"
#include "unwind/pythons.h"

/* By then its table has been pruned, so its owner will be asked about that file again. */
#define IDLE_INTERPRETER	(120 * HZ)
/* The holder may be the very code that this NMI has interrupted. */
#define QUEUE_TRIES		256

static size_t pythons_bytes(void)
{
	return PAGE_ALIGN(sizeof(struct pmutap_pythons)) +
	       sizeof(struct pmutap_process_cache) * num_possible_cpus();
}

static void release_pythons(struct pmutap_tables *tables, struct pmutap_pythons *pythons)
{
	if (pythons)
		free_percpu(pythons->caches);
	vfree(pythons);
	pmutap_account_sub_tables(tables->account, pythons_bytes());
}

static int create_pythons(struct pmutap_tables *tables)
{
	struct pmutap_pythons *pythons;

	if (!pmutap_account_add_tables(tables->account, pythons_bytes(), 0))
		return -ENOSPC;
	pythons = __vmalloc(sizeof(*pythons), GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (pythons)
		pythons->caches = alloc_percpu_gfp(struct pmutap_process_cache, GFP_KERNEL_ACCOUNT);
	if (!pythons || !pythons->caches) {
		release_pythons(tables, pythons);
		return -ENOMEM;
	}
	pythons->tables = tables;
	mutex_init(&pythons->read_mutex);
	pythons->seed = get_random_u64();
	/* Pairs with pmutap_pythons_of(). */
	smp_store_release(&tables->pythons, pythons);
	return 0;
}

void pmutap_pythons_free(struct pmutap_tables *tables)
{
	if (tables->pythons)
		release_pythons(tables, tables->pythons);
}

static int add_interpreter(struct pmutap_pythons *pythons, const struct pmutap_python_layout *layout)
{
	struct pmutap_interpreter *slot = NULL;

	for (unsigned int i = 0; i < PMUTAP_MAX_PYTHONS; i++) {
		struct pmutap_interpreter *other = &pythons->interpreters[i];

		if (other->layout.key == layout->key) {
			WRITE_ONCE(other->used, jiffies);
			return -EEXIST;
		}
		if (!slot && (!other->layout.key ||
			      time_is_before_jiffies(READ_ONCE(other->used) + IDLE_INTERPRETER)))
			slot = other;
	}
	if (!slot)
		return -ENOSPC;
	WRITE_ONCE(slot->hint, 0);
	WRITE_ONCE(slot->used, jiffies);
	/* A walk may still have this slot; see struct pmutap_interpreter. */
	data_race(memcpy(&slot->layout, layout, sizeof(*layout)));
	/* Pairs with the walks, which forget what they have cached when this changes. */
	smp_store_release(&pythons->loads, pythons->loads + 1);
	return 0;
}

int pmutap_pythons_load(struct pmutap_tables *tables, const struct pmutap_python_layout *layout)
{
	int err;

	if (!layout->key ||
	    layout->flags & ~(PMUTAP_LAYOUT_CFRAME | PMUTAP_LAYOUT_SHIMS | PMUTAP_LAYOUT_ONE_GIL))
		return -EINVAL;
	mutex_lock(&tables->mutex);
	err = (tables->pythons ? 0 : create_pythons(tables)) ?: add_interpreter(tables->pythons, layout);
	mutex_unlock(&tables->mutex);
	return err;
}

struct interpreter_search {
	struct pmutap_pythons *pythons;
	struct pmutap_python_process *process;
};

static bool holds_interpreter(const struct pmutap_code *code, void *arg)
{
	struct interpreter_search *search = arg;

	for (unsigned int i = 0; i < PMUTAP_MAX_PYTHONS; i++) {
		struct pmutap_interpreter *interpreter = &search->pythons->interpreters[i];
		u64 key = READ_ONCE(interpreter->layout.key);
		u64 anchor = READ_ONCE(interpreter->layout.anchor) - code->bias;

		/* Slots are taken in order. */
		if (!key)
			break;
		if (key == code->key && anchor >= code->start && anchor < code->end) {
			search->process->interpreter = interpreter;
			search->process->anchor = anchor;
			return true;
		}
	}
	return false;
}

bool pmutap_pythons_find(struct pmutap_pythons *pythons, struct mm_struct *mm,
			 struct pmutap_python_process *process)
{
	process->interpreter = NULL;
	return pmutap_code_search(mm, holds_interpreter, &(struct interpreter_search){ pythons, process });
}

static bool try_queue(struct pmutap_pythons *pythons)
{
	lockdep_assert_irqs_disabled();
	for (unsigned int i = 0; i < QUEUE_TRIES; i++) {
		if (!test_bit(0, &pythons->busy) && !test_and_set_bit_lock(0, &pythons->busy))
			return true;
		cpu_relax();
	}
	return false;
}

static bool is_half_full(const struct pmutap_pythons *pythons)
{
	return READ_ONCE(pythons->queued) > PMUTAP_PYTHON_QUEUE / 2;
}

struct pmutap_python_code *pmutap_description_begin(struct pmutap_pythons *pythons)
{
	if (!try_queue(pythons))
		return NULL;
	if (pythons->queued + PMUTAP_PYTHON_MAX_CODE <= PMUTAP_PYTHON_QUEUE)
		return (void *)pythons->queues[pythons->filling] + pythons->queued;
	clear_bit_unlock(0, &pythons->busy);
	return NULL;
}

void pmutap_description_end(struct pmutap_pythons *pythons, const struct pmutap_python_code *code,
			    bool keep)
{
	if (keep) {
		u64 *pair = pmutap_described_pair(pythons, code->id);
		bool was_half_full = is_half_full(pythons);

		WRITE_ONCE(pair[1], READ_ONCE(pair[0]));
		WRITE_ONCE(pair[0], code->id);
		WRITE_ONCE(pythons->queued, pythons->queued + code->total_size);
		if (!was_half_full && is_half_full(pythons))
			irq_work_queue(&pythons->tables->wake);
	}
	clear_bit_unlock(0, &pythons->busy);
}

__poll_t pmutap_pythons_poll(struct pmutap_tables *tables)
{
	struct pmutap_pythons *pythons = pmutap_pythons_of(tables);

	return pythons && is_half_full(pythons) ? EPOLLIN | EPOLLRDNORM : 0;
}

void pmutap_pythons_prune(struct pmutap_tables *tables)
{
	struct pmutap_pythons *pythons = pmutap_pythons_of(tables);

	for (unsigned int i = 0; pythons && i < ARRAY_SIZE(pythons->described); i++)
		WRITE_ONCE(pythons->described[i], 0);
}

/* Returns the bytes in the queue that is no longer being filled. */
static unsigned int exchange_queues(struct pmutap_pythons *pythons)
{
	unsigned int size;

	local_irq_disable();
	while (!try_queue(pythons)) {
		local_irq_enable();
		cond_resched();
		local_irq_disable();
	}
	size = pythons->queued;
	WRITE_ONCE(pythons->queued, 0);
	pythons->filling ^= 1;
	clear_bit_unlock(0, &pythons->busy);
	local_irq_enable();
	return size;
}

int pmutap_pythons_read(struct pmutap_tables *tables, const struct pmutap_python_read *read)
{
	struct pmutap_pythons *pythons = pmutap_pythons_of(tables);
	int ret;

	if (read->room < PMUTAP_PYTHON_QUEUE)
		return -EINVAL;
	if (!pythons)
		return 0;
	if (mutex_lock_killable(&pythons->read_mutex))
		return -EINTR;
	ret = exchange_queues(pythons);
	if (copy_to_user(u64_to_user_ptr(read->buffer), pythons->queues[pythons->filling ^ 1], ret)) {
		pmutap_pythons_prune(tables);
		ret = -EFAULT;
	}
	mutex_unlock(&pythons->read_mutex);
	return ret;
}
