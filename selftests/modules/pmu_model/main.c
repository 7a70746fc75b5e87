// SPDX-License-Identifier: GPL-2.0-only
/*
 * The model in place of the driver's register layer.
 *
 *	modprobe pmu_model part=zen4 [pretend=N] [firmware=MASK] [nmi_delay=NS]
 *			   [acknowledged=1]
 *	modprobe pmutap_on_model
 *
 * A CPU's registers catch up with the clock at every access, and whenever the
 * next CPU's timer looks at them.  Whichever finds an overflow sends a real
 * NMI, which so lands in the code that was running, with interrupts on or off.
 * An access that would fault or do harm warns, and that fails the guest.
 */
// arch: x86_64
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/sysfs.h>

#include <asm/apic.h>
#include <asm/irq_vectors.h>

#include "compat.h"
#include "model.h"

#define SMALL_CORE_TYPE	10
#define LOOK_NS		(IS_ENABLED(CONFIG_KASAN) ? 400000 : 50000)
#define NR_COPIES	8

/*
 * An access to a real register is atomic, even against an NMI, so there can
 * be no lock.  Each access works on a copy and commits it, or starts again.
 */
struct core {
	atomic64_t version;	/* modulo NR_COPIES, the index of the current copy */
	unsigned long in_use;
	struct registers copies[NR_COPIES];
	struct hrtimer timer;
};

struct machine machine;

static struct core __percpu *cores;
static enum cpuhp_state hotplug_state;
static char *part_name = "icelake";
static atomic_t nmis;

module_param_named(part, part_name, charp, 0444);
module_param_named(pretend, machine.pretend, uint, 0444);
module_param_named(firmware, machine.firmware, uint, 0444);
module_param_named(acknowledged, machine.acknowledged, bool, 0444);
module_param_named(nmi_delay, machine.nmi_delay, uint, 0444);
module_param_named(nmis, nmis.counter, int, 0444);

static s64 snapshot(struct core *core, struct registers *regs)
{
	s64 version;

	do {
		version = atomic64_read_acquire(&core->version);
		*regs = core->copies[version % NR_COPIES];
		/* A copy is reused only after a commit has replaced it. */
		smp_rmb();
	} while (atomic64_read(&core->version) != version);
	return version;
}

/* This may have interrupted the sending of an IPI, between its two writes. */
static void raise_nmi(unsigned int cpu)
{
	u32 destination = x2apic_mode ? 0 : apic->read(APIC_ICR2);

	atomic_inc(&nmis);
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	if (!x2apic_mode)
		apic->write(APIC_ICR2, destination);
}

static struct access perform(struct access request)
{
	struct core *core = per_cpu_ptr(cores, request.cpu);
	struct access access;
	unsigned int mine = 0;
	s64 version;

	while (test_and_set_bit_lock(mine, &core->in_use))
		mine = (mine + 1) % NR_COPIES;
	do {
		access = request;
		version = snapshot(core, &core->copies[mine]);
		registers_access(&core->copies[mine], &access, ktime_get_mono_fast_ns());
	} while (atomic64_cmpxchg(&core->version, version,
				  round_down(version, NR_COPIES) + NR_COPIES + mine) != version);
	clear_bit_unlock(version % NR_COPIES, &core->in_use);

	WARN_ONCE(access.offence, "pmu_model: %s\n", access.offence);
	if (access.nmi)
		raise_nmi(access.cpu);
	return access;
}

static struct access try_here(enum access_kind kind, u32 address, u64 value)
{
	WARN_ON_ONCE(!irqs_disabled());
	return perform((struct access) { kind, smp_processor_id(), address, value });
}

static u64 here(enum access_kind kind, u32 address, u64 value)
{
	struct access access = try_here(kind, address, value);

	WARN_ONCE(access.fault, "pmu_model: #GP at %#x, value %#llx\n", address, value);
	return access.value;
}

struct pmutap_cpuid pmutap_x86_cpuid(u32 leaf, u32 subleaf)
{
	return part_cpuid(smp_processor_id(), leaf, subleaf);
}
EXPORT_SYMBOL_GPL(pmutap_x86_cpuid);

u64 pmutap_x86_read(u32 msr)
{
	return here(ACCESS_RDMSR, msr, 0);
}
EXPORT_SYMBOL_GPL(pmutap_x86_read);

void pmutap_x86_write(u32 msr, u64 value)
{
	here(ACCESS_WRMSR, msr, value);
}
EXPORT_SYMBOL_GPL(pmutap_x86_write);

bool pmutap_x86_try_read(u32 msr, u64 *value)
{
	struct access access = try_here(ACCESS_RDMSR, msr, 0);

	*value = access.value;
	return !access.fault;
}
EXPORT_SYMBOL_GPL(pmutap_x86_try_read);

bool pmutap_x86_try_write(u32 msr, u64 value)
{
	return !try_here(ACCESS_WRMSR, msr, value).fault;
}
EXPORT_SYMBOL_GPL(pmutap_x86_try_write);

u64 pmutap_x86_read_counter(unsigned int index)
{
	return here(ACCESS_RDPMC, index, 0);
}
EXPORT_SYMBOL_GPL(pmutap_x86_read_counter);

u32 pmutap_x86_read_lvtpc(void)
{
	return here(ACCESS_READ_LVTPC, 0, 0);
}
EXPORT_SYMBOL_GPL(pmutap_x86_read_lvtpc);

void pmutap_x86_write_lvtpc(u32 value)
{
	here(ACCESS_WRITE_LVTPC, 0, value);
	/* Timers cost an emulator dearly, so they run only once somebody wants NMIs. */
	if (!in_nmi() && value == APIC_DM_NMI)
		hrtimer_start(&this_cpu_ptr(cores)->timer, LOOK_NS, HRTIMER_MODE_REL_PINNED_HARD);
}
EXPORT_SYMBOL_GPL(pmutap_x86_write_lvtpc);

u32 pmutap_x86_small_core_type(void)
{
	return machine.part->small_counters ? SMALL_CORE_TYPE : 0;
}
EXPORT_SYMBOL_GPL(pmutap_x86_small_core_type);

/* A line for each CPU: LVTPC, global enable, status, then each select and count. */
static int show_registers(char *text, const struct kernel_param *param)
{
	struct registers regs;
	unsigned int cpu, i;
	int size = 0;

	for_each_possible_cpu(cpu) {
		snapshot(per_cpu_ptr(cores, cpu), &regs);
		size += sysfs_emit_at(text, size, "%x %llx %llx", regs.lvtpc, regs.global, regs.status);
		for (i = 0; i < part_counters(cpu); i++)
			size += sysfs_emit_at(text, size, " %llx:%llx", regs.select[i], regs.count[i]);
		size += sysfs_emit_at(text, size, "\n");
	}
	return size;
}

static const struct kernel_param_ops registers_ops = { .get = show_registers };
module_param_cb(registers, &registers_ops, NULL, 0444);

static bool is_in_use(void)
{
	struct registers regs;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		snapshot(per_cpu_ptr(cores, cpu), &regs);
		if (registers_in_use(&regs))
			return true;
	}
	return false;
}

/* At uneven times, or each CPU would always be found looking at the other. */
static enum hrtimer_restart look_at_neighbour(struct hrtimer *timer)
{
	unsigned int cpu = cpumask_next(smp_processor_id(), cpu_online_mask);

	perform((struct access) { .cpu = cpu < nr_cpu_ids ? cpu : cpumask_first(cpu_online_mask) });
	hrtimer_set_expires(timer, ktime_get() + LOOK_NS / 2 + get_random_u32() % LOOK_NS);
	return is_in_use() ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static int stop_looking(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(cores, cpu)->timer);
	return 0;
}

static int __init model_init(void)
{
	unsigned int cpu;
	int state;

	machine.part = part_named(part_name);
	if (!machine.part)
		return -EINVAL;
	cores = alloc_percpu(struct core);
	if (!cores)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct core *core = per_cpu_ptr(cores, cpu);

		core->in_use = BIT(0);
		registers_reset(&core->copies[0], cpu);
		pmutap_hrtimer_setup(&core->timer, look_at_neighbour, HRTIMER_MODE_REL_PINNED_HARD);
	}

	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmu_model", NULL, stop_looking);
	if (state < 0) {
		free_percpu(cores);
		return state;
	}
	hotplug_state = state;
	return 0;
}
module_init(model_init);

static void __exit model_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	free_percpu(cores);
}
module_exit(model_exit);

MODULE_DESCRIPTION("pmutap test: a model of the x86 performance counters");
MODULE_LICENSE("GPL");
