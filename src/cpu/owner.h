/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Only one piece of code at a time may touch a CPU's running counters and its rings.
 * We call it the CPU's owner.  It runs on that CPU with interrupts off.  That does not
 * keep out an NMI, so the owner also raises a flag.  An NMI that finds the flag raised
 * touches nothing that the owner might, and the sample that it came for is counted as
 * skipped.
 *
 * The flag is only ever read on its own CPU, so compiler barriers are enough to order
 * it.
 */
#ifndef PMUTAP_CPU_OWNER_H
#define PMUTAP_CPU_OWNER_H

#include <linux/bug.h>
#include <linux/irqflags.h>
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

DECLARE_PER_CPU(unsigned int, pmutap_cpu_owned);

/* Like every assertion of ownership, this compiles to nothing without CONFIG_PROVE_LOCKING. */
static __always_inline void pmutap_assert_owner(void)
{
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(!raw_cpu_read(pmutap_cpu_owned) || !(irqs_disabled() || in_nmi()));
}

/* Becomes the owner.  For code that cannot have interrupted one, which is anything but an NMI. */
static __always_inline void pmutap_cpu_own(void)
{
	lockdep_assert_irqs_disabled();
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(raw_cpu_read(pmutap_cpu_owned));
	raw_cpu_write(pmutap_cpu_owned, true);
	barrier();
}

/* The same for a handler that may be an NMI.  Returns false if it has interrupted the owner. */
static __always_inline bool pmutap_cpu_try_own(void)
{
	unsigned int *owned = raw_cpu_ptr(&pmutap_cpu_owned);

	if (unlikely(READ_ONCE(*owned)))
		return false;
	WRITE_ONCE(*owned, true);
	barrier();
	return true;
}

static __always_inline void pmutap_cpu_disown(void)
{
	pmutap_assert_owner();
	barrier();
	raw_cpu_write(pmutap_cpu_owned, false);
}

#endif /* PMUTAP_CPU_OWNER_H */
