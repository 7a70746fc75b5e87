// SPDX-License-Identifier: GPL-2.0-only
/*
 * An NMI does not say why it came, so every handler looks for work at each one, and may
 * find work whose own NMI is still on its way.  When that NMI arrives nobody claims it,
 * which panics a machine that has unknown_nmi_panic set.
 *
 * So for each cause that we deal with, the CPU notes that it expects one more NMI.  An
 * NMI in which we find nothing to do is claimed as one of those.  An expectation lapses
 * soon, so that somebody else's unknown NMI still gets through.
 *
 * An NMI_UNKNOWN handler would be too late: all of those are called, and some panic.
 */
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>

#include <asm/apic.h>
#include <asm/irq_vectors.h>
#include <asm/local.h>
#include <asm/nmi.h>

#include "compat/workqueue.h"
#include "source/x86/nmi.h"

#define NAME		"pmutap"
#define MAX_EXPECTED	8	/* every counter may have an NMI on its way */
/* The handler stays this long after the last event, well beyond any NMI that is expected. */
#define NMI_LINGER	(2 * HZ * PMUTAP_NMI_MAX_LATENCY / NSEC_PER_SEC)

/**
 * struct expected_nmis - the NMIs that may still arrive for causes that a CPU has dealt with
 * @lapse: a circular array of when each expectation lapses, by local_clock(); zero once used
 * @total: how many there have been; this and @lapse change only on that CPU
 * @last_ip: what its last NMI interrupted
 * @senders: CPUs in the middle of sending it one
 * @sent_at: when the last of them finished, by its clock
 */
struct expected_nmis {
	u64 lapse[MAX_EXPECTED];
	local_t total;
	unsigned long last_ip;
	atomic_t senders ____cacheline_aligned;
	u64 sent_at;
};

static DEFINE_PER_CPU_ALIGNED(struct expected_nmis, expected_nmis);

/* Guards what follows; NMIs read @handlers and @latencies without it. */
static DEFINE_MUTEX(chain_lock);
static pmutap_nmi_fn *handlers[PMUTAP_NR_NMI_CLIENTS];
static u32 latencies[PMUTAP_NR_NMI_CLIENTS];
static unsigned long clients;
static unsigned long put_at;
static bool registered;

static __always_inline void expect_until(struct expected_nmis *expected, unsigned int nr, u64 until)
{
	while (nr--) {
		unsigned int slot = local_inc_return(&expected->total);
		u64 *lapse = &expected->lapse[slot % MAX_EXPECTED];

		/* The clock's short expectations must not push out a counter's long one. */
		WRITE_ONCE(*lapse, max(READ_ONCE(*lapse), until));
	}
}

void pmutap_nmi_expect(enum pmutap_nmi_client client, unsigned int nr)
{
	expect_until(this_cpu_ptr(&expected_nmis), nr, local_clock() + READ_ONCE(latencies[client]));
}

void pmutap_nmi_send(unsigned int cpu)
{
	struct expected_nmis *expected = per_cpu_ptr(&expected_nmis, cpu);

	atomic_inc(&expected->senders);
	/* The driver's pointers are exported by every kernel; its static calls are not. */
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	WRITE_ONCE(expected->sent_at, cpu_clock(cpu));
	/* Pairs with the acquire in claim_expected(). */
	atomic_dec_return_release(&expected->senders);
}

/*
 * Uses up the oldest expectation that has not lapsed.  A hypervisor can stop a CPU for
 * any length of time, so the newest holds whatever its age in two cases: while a sender
 * is or was just at work, and for an NMI that follows the last with no instruction
 * between.
 */
static noinline bool claim_expected(struct expected_nmis *expected, bool back_to_back)
{
	unsigned int i, total = local_read(&expected->total);
	u64 now = local_clock();
	bool delayed = back_to_back || atomic_read_acquire(&expected->senders) ||
		       now < READ_ONCE(expected->sent_at) + PMUTAP_NMI_LATENCY;

	for (i = 1; i <= MAX_EXPECTED; i++) {
		u64 *lapse = &expected->lapse[(total + i) % MAX_EXPECTED];

		if (now < *lapse || (*lapse && delayed && i == MAX_EXPECTED)) {
			*lapse = 0;
			return true;
		}
	}
	return false;
}

static __always_inline unsigned int ask_client(enum pmutap_nmi_client client,
					       struct expected_nmis *expected, struct pt_regs *regs)
{
	pmutap_nmi_fn *handler = READ_ONCE(handlers[client]);
	unsigned int causes;
	u64 now;

	if (!handler)
		return 0;
	now = local_clock();
	causes = handler(regs, now);
	expect_until(expected, causes, now + READ_ONCE(latencies[client]));
	return causes;
}

static int on_local_nmi(unsigned int type, struct pt_regs *regs)
{
	struct expected_nmis *expected = this_cpu_ptr(&expected_nmis);
	unsigned int found = ask_client(PMUTAP_NMI_COUNTERS, expected, regs);

	found += ask_client(PMUTAP_NMI_CLOCK, expected, regs);
	if (unlikely(!found))
		found = claim_expected(expected, regs->ip == expected->last_ip);
	expected->last_ip = regs->ip;
	return found;
}

/* Leaves the chain if nobody needs it, or says in how many jiffies to try again. */
static unsigned long try_to_leave_chain(void)
{
	unsigned long wait = 0;

	mutex_lock(&chain_lock);
	if (registered && !clients) {
		unsigned long idle = jiffies - put_at;

		if (idle < NMI_LINGER) {
			wait = NMI_LINGER - idle;
		} else {
			/* A pacer that has read a deadline has interrupts off until it has sent. */
			synchronize_rcu();
			/* This waits for the handlers that are running. */
			unregister_nmi_handler(NMI_LOCAL, NAME);
			memset(handlers, 0, sizeof(handlers));
			registered = false;
		}
	}
	mutex_unlock(&chain_lock);
	return wait;
}

/* In the background, so that closing an event does not wait for the expected NMIs. */
static void leave_chain(struct work_struct *work)
{
	unsigned long wait;

	/* While grace periods are starved, wait here and not with the lock that opens need. */
	synchronize_rcu();
	wait = try_to_leave_chain();
	if (wait)
		queue_delayed_work(system_dfl_wq, to_delayed_work(work), wait);
}
static DECLARE_DELAYED_WORK(leave_work, leave_chain);

int pmutap_nmi_get(enum pmutap_nmi_client client, pmutap_nmi_fn *handler, u32 latency)
{
	int err = 0;

	mutex_lock(&chain_lock);
	if (!registered)
		err = register_nmi_handler(NMI_LOCAL, on_local_nmi, 0, NAME);
	if (!err) {
		registered = true;
		__set_bit(client, &clients);
		WRITE_ONCE(latencies[client], latency);
		WRITE_ONCE(handlers[client], handler);
	}
	mutex_unlock(&chain_lock);
	return err;
}

void pmutap_nmi_put(enum pmutap_nmi_client client)
{
	mutex_lock(&chain_lock);
	__clear_bit(client, &clients);
	put_at = jiffies;
	mutex_unlock(&chain_lock);
	mod_delayed_work(system_dfl_wq, &leave_work, NMI_LINGER);
}

void pmutap_nmi_exit(void)
{
	unsigned long wait;

	cancel_delayed_work_sync(&leave_work);
	while ((wait = try_to_leave_chain()))
		schedule_timeout_uninterruptible(wait);
}
