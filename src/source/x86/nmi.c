// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's place in the kernel's NMI chains.
 *
 * An NMI does not say why it came, so every handler looks for work at each
 * one, and may find work whose own NMI is still on its way.  That NMI is then
 * claimed by nobody, which panics a machine that has unknown_nmi_panic set.
 * So each cause that is dealt with earns its CPU a credit, and an otherwise
 * unknown NMI spends one.  Credits are few and lapse soon, so that somebody
 * else's unknown NMI still gets through.
 */
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include <asm/apic.h>
#include <asm/irq_vectors.h>
#include <asm/nmi.h>

#include "source/x86/nmi.h"

#define NAME		"pmutap"
#define MAX_CREDITS	8	/* every counter may have an NMI on its way */
#define CREDIT_LIFE	(HZ / 10)

/**
 * struct ledger - the unknown NMIs that a CPU may absorb
 * @credits: how many; changed only on that CPU
 * @lapse: until when, in jiffies
 * @senders: CPUs in the middle of sending one.  A hypervisor can stop them
 *	there for any length of time, so nothing lapses meanwhile.
 */
struct ledger {
	atomic_t credits;
	atomic_t senders;
	unsigned long lapse;
};

static DEFINE_PER_CPU(struct ledger, ledgers);

/* Guards what follows; NMIs read @handlers without it. */
static DEFINE_MUTEX(chain_lock);
static pmutap_nmi_fn *handlers[PMUTAP_NR_NMI_CLIENTS];
static unsigned long clients;
static bool registered;

void pmutap_nmi_expect(unsigned int nr)
{
	struct ledger *ledger = this_cpu_ptr(&ledgers);

	WRITE_ONCE(ledger->lapse, jiffies + CREDIT_LIFE);
	/* An NMI that slips in between may spend one, but the store forgives that. */
	atomic_set(&ledger->credits, min_t(int, atomic_read(&ledger->credits) + nr, MAX_CREDITS));
}

void pmutap_nmi_send(unsigned int cpu)
{
	struct ledger *ledger = per_cpu_ptr(&ledgers, cpu);

	atomic_inc(&ledger->senders);
	/* The driver's pointers are exported by every kernel; its static calls are not. */
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	WRITE_ONCE(ledger->lapse, jiffies + CREDIT_LIFE);
	/* Pairs with the acquire in on_unknown_nmi(). */
	atomic_dec_return_release(&ledger->senders);
}

static int on_local_nmi(unsigned int type, struct pt_regs *regs)
{
	unsigned int client, found = 0;

	for (client = 0; client < PMUTAP_NR_NMI_CLIENTS; client++) {
		pmutap_nmi_fn *handler = READ_ONCE(handlers[client]);

		if (handler)
			found += handler(regs);
	}
	if (found)
		pmutap_nmi_expect(found);
	return found;
}

static int on_unknown_nmi(unsigned int type, struct pt_regs *regs)
{
	struct ledger *ledger = this_cpu_ptr(&ledgers);

	if (!atomic_read_acquire(&ledger->senders) &&
	    time_after(jiffies, READ_ONCE(ledger->lapse)))
		atomic_set(&ledger->credits, 0);

	return atomic_add_unless(&ledger->credits, -1, 0) ? NMI_HANDLED : NMI_DONE;
}

static int join_chains(void)
{
	int err;

	err = register_nmi_handler(NMI_UNKNOWN, on_unknown_nmi, 0, NAME);
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, on_local_nmi, 0, NAME);
	if (err)
		unregister_nmi_handler(NMI_UNKNOWN, NAME);
	return err;
}

/* Jiffies until the last credit lapses. */
static unsigned long credit_left(void)
{
	unsigned long now = jiffies, longest = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		unsigned long left = READ_ONCE(per_cpu(ledgers, cpu).lapse) - now;

		/* One that lapsed long ago gives a huge difference. */
		if (left <= 2 * CREDIT_LIFE)
			longest = max(longest, left + 1);
	}
	return longest;
}

/* Leaves the chains if nobody needs them, or says in how many jiffies to try again. */
static unsigned long try_to_leave_chains(void)
{
	unsigned long wait = 0;

	mutex_lock(&chain_lock);
	if (registered && !clients) {
		wait = credit_left();
		if (!wait) {
			/* Each of these waits for the handlers that are running. */
			unregister_nmi_handler(NMI_LOCAL, NAME);
			unregister_nmi_handler(NMI_UNKNOWN, NAME);
			memset(handlers, 0, sizeof(handlers));
			registered = false;
		}
	}
	mutex_unlock(&chain_lock);
	return wait;
}

/* In the background, so that closing an event does not wait for the credits. */
static void retire(struct work_struct *work)
{
	unsigned long wait = try_to_leave_chains();

	if (wait)
		schedule_delayed_work(to_delayed_work(work), wait);
}
static DECLARE_DELAYED_WORK(retirement, retire);

int pmutap_nmi_get(enum pmutap_nmi_client client, pmutap_nmi_fn *handler)
{
	int err = 0;

	mutex_lock(&chain_lock);
	if (!registered)
		err = join_chains();
	if (!err) {
		registered = true;
		__set_bit(client, &clients);
		WRITE_ONCE(handlers[client], handler);
	}
	mutex_unlock(&chain_lock);
	return err;
}

void pmutap_nmi_put(enum pmutap_nmi_client client)
{
	mutex_lock(&chain_lock);
	__clear_bit(client, &clients);
	mutex_unlock(&chain_lock);
	mod_delayed_work(system_wq, &retirement, CREDIT_LIFE);
}

void pmutap_nmi_exit(void)
{
	unsigned long wait;

	cancel_delayed_work_sync(&retirement);
	while ((wait = try_to_leave_chains()))
		schedule_timeout_uninterruptible(wait);
}
