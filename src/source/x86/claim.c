// SPDX-License-Identifier: GPL-2.0-only
/*
 * Borrowing the general counters, for as long as a hardware event is open.
 *
 * perf reserves all of them as soon as it has one hardware event, and then
 * believes that it is alone, so it is all or nothing.  The fixed counters, and
 * any general one that firmware has enabled, are never written.
 */
#include <linux/cpu.h>
#include <linux/jiffies.h>

#include <asm/nmi.h>

#include "cpu/command.h"
#include "cpu/power.h"
#include "source/x86/claim.h"
#include "source/x86/counters.h"
#include "source/x86/events.h"
#include "source/x86/kvm.h"
#include "source/x86/nmi.h"
#include "source/x86/proof.h"
#include "source/x86/regs.h"
#include "source/x86/watchdog.h"

#define TEST_PATTERN	0x5aa5c33c
/* A hypervisor's counters may be only briefly busy, but a trial that fails spins for long. */
#define RETRY_AFTER	HZ

/**
 * struct loan - one CPU's registers as they were found; for its owner only
 * @borrowed: the counters to give back
 * @withheld: those that firmware has
 * @lvtpc: as found
 * @global: likewise
 * @select: likewise
 * @count: likewise
 */
struct loan {
	unsigned long borrowed;
	unsigned long withheld;
	u32 lvtpc;
	u64 global;
	u64 select[PMUTAP_X86_MAX_COUNTERS];
	u64 count[PMUTAP_X86_MAX_COUNTERS];
};

static DEFINE_PER_CPU(struct loan, loans);

/* Changed only by claim and release, and @claimed only under cpus_read_lock(). */
static const struct pmutap_x86_pmu *reserved_as;
static unsigned long reserved;
static unsigned long claimed;
static unsigned int nr_events;
static bool proven;
static const char *disproven;
static u64 retry_at;

/* An emulator may fault on a counter, or take any value and read back zero. */
static bool holds_a_value(const struct pmutap_x86_pmu *pmu, unsigned int slot)
{
	u64 value;

	return pmutap_x86_try_write(pmutap_x86_load_msr(pmu, slot), TEST_PATTERN) &&
	       pmutap_x86_try_read(pmutap_x86_counter_msr(pmu, slot), &value) &&
	       value == TEST_PATTERN;
}

static void borrow(const struct pmutap_x86_pmu *pmu, struct loan *loan, unsigned int slot)
{
	if (!pmutap_x86_try_read(pmutap_x86_select_msr(pmu, slot), &loan->select[slot]) ||
	    !pmutap_x86_try_read(pmutap_x86_counter_msr(pmu, slot), &loan->count[slot]))
		return;

	if (loan->select[slot] & ARCH_PERFMON_EVENTSEL_ENABLE)
		loan->withheld |= BIT(slot);
	else if (holds_a_value(pmu, slot))
		loan->borrowed |= BIT(slot);
}

void pmutap_x86_take(void)
{
	const struct pmutap_x86_pmu *pmu = this_cpu_ptr(&pmutap_x86_pmus);
	struct loan *loan = this_cpu_ptr(&loans);
	unsigned long wanted = pmu->counters & READ_ONCE(claimed);
	unsigned int slot;

	if (!wanted || loan->borrowed)
		return;

	*loan = (struct loan) {};
	if (pmu->layout.global_enable &&
	    !pmutap_x86_try_read(pmu->layout.global_enable, &loan->global))
		return;
	for_each_set_bit(slot, &wanted, PMUTAP_X86_MAX_COUNTERS)
		borrow(pmu, loan, slot);

	loan->lvtpc = pmutap_x86_read_lvtpc();
	pmutap_x86_set_counters(loan->borrowed, loan->global);
}

void pmutap_x86_give_back(void)
{
	const struct pmutap_x86_pmu *pmu = this_cpu_ptr(&pmutap_x86_pmus);
	struct loan *loan = this_cpu_ptr(&loans);
	unsigned int slot;

	if (!loan->borrowed)
		return;

	pmutap_x86_set_counters(0, 0);
	for_each_set_bit(slot, &loan->borrowed, PMUTAP_X86_MAX_COUNTERS) {
		pmutap_x86_write(pmutap_x86_select_msr(pmu, slot), loan->select[slot]);
		pmutap_x86_write(pmutap_x86_load_msr(pmu, slot), loan->count[slot]);
	}
	if (pmu->layout.global_enable)
		pmutap_x86_write(pmu->layout.global_enable, loan->global);
	pmutap_x86_write_lvtpc(loan->lvtpc);
	loan->borrowed = 0;
}

static void follow_claim(void *unused)
{
	if (claimed)
		pmutap_x86_take();
	else
		pmutap_x86_give_back();
}

static void set_claimed(unsigned long counters)
{
	cpus_read_lock();
	WRITE_ONCE(claimed, counters);
	pmutap_command_call_all(follow_claim, NULL);
	cpus_read_unlock();
}

static void unreserve(void)
{
	unsigned int slot;

	for_each_set_bit(slot, &reserved, PMUTAP_X86_MAX_COUNTERS) {
		release_evntsel_nmi(pmutap_x86_select_msr(reserved_as, slot));
		release_perfctr_nmi(pmutap_x86_counter_msr(reserved_as, slot));
	}
	reserved = 0;
}

static bool reserve_one(unsigned int slot)
{
	if (!reserve_perfctr_nmi(pmutap_x86_counter_msr(reserved_as, slot)))
		return false;
	if (reserve_evntsel_nmi(pmutap_x86_select_msr(reserved_as, slot)))
		return true;
	release_perfctr_nmi(pmutap_x86_counter_msr(reserved_as, slot));
	return false;
}

/* A reservation holds for all CPUs, so it covers every counter that any of them has. */
static bool reserve(void)
{
	unsigned long wanted = 0;
	unsigned int cpu, slot;

	for_each_possible_cpu(cpu) {
		const struct pmutap_x86_pmu *pmu = pmutap_x86_pmu_of(cpu);

		if (pmu) {
			wanted |= pmu->counters;
			reserved_as = pmu;
		}
	}

	for_each_set_bit(slot, &wanted, PMUTAP_X86_MAX_COUNTERS) {
		if (!reserve_one(slot)) {
			unreserve();
			return false;
		}
		reserved |= BIT(slot);
	}
	return true;
}

static int disprove(struct pmutap_request *req, const char *reason)
{
	disproven = reason;
	retry_at = get_jiffies_64() + RETRY_AFTER;
	return pmutap_refuse(req, -ENOENT, reason);
}

static int check_loans(struct pmutap_request *req)
{
	bool withheld = false;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (pmutap_x86_usable_counters(cpu)) {
			const char *flaw = proven ? NULL : pmutap_x86_prove(cpu);

			proven = !flaw;
			return flaw ? disprove(req, flaw) : 0;
		}
		withheld |= !!per_cpu(loans, cpu).withheld;
	}

	if (withheld)
		return pmutap_refuse(req, -EBUSY,
				     "firmware is using every performance counter; turn off its power or utilisation monitoring, or use nmi-clock");
	return disprove(req, "this machine has no working performance counters, as is usual in a virtual machine; use nmi-clock or cpu-clock");
}

static void let_go(void)
{
	set_claimed(0);
	pmutap_nmi_put(PMUTAP_NMI_COUNTERS);
	unreserve();
	pmutap_watchdog_revive();
}

static int first_claim(struct pmutap_request *req)
{
	int err;

	if (disproven && time_before64(get_jiffies_64(), retry_at))
		return pmutap_refuse(req, -ENOENT, disproven);
	if (pmutap_kvm_may_take_pmu())
		return pmutap_refuse(req, -EBUSY,
				     "KVM was loaded with enable_mediated_pmu, and hands the counters to its guests; use --counters shared");
	if (!reserve())
		return pmutap_refuse(req, -EBUSY,
				     "the NMI watchdog or another user of the kernel's perf holds the counters; use --counters shared, or run 'sysctl kernel.nmi_watchdog=0' and end other perf sessions");

	err = pmutap_nmi_get(PMUTAP_NMI_COUNTERS, pmutap_x86_overflow, reserved_as->nmi_latency);
	if (err) {
		unreserve();
		return err;
	}

	set_claimed(reserved);
	cpus_read_lock();
	err = check_loans(req);
	cpus_read_unlock();
	if (err)
		let_go();
	return err;
}

int pmutap_x86_claim(struct pmutap_request *req)
{
	int err = 0;

	if (!nr_events) {
		if (!pmutap_power_hold())
			return pmutap_refuse(req, -EBUSY,
					     "the machine is suspending; try again once it has resumed");
		err = first_claim(req);
		pmutap_power_release();
	}
	if (!err)
		nr_events++;
	return err;
}

void pmutap_x86_release(void)
{
	if (!--nr_events)
		let_go();
}
