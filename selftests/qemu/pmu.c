// SPDX-License-Identifier: GPL-2.0-only
/*
 * Performance counters for QEMU's x86 CPUs: "-device pmutap-pmu,part=NAME".
 * scripts/prepare-qemu adds the calls of the pmu_*() functions to QEMU.
 *
 * The registers are those of the Intel SDM (volume 3, "Performance Monitoring")
 * and the AMD APM (volume 2, "Performance Monitoring Counters"), and share no
 * constant with the driver.  Each event happens at a fixed rate by the virtual
 * clock, unless the CPU is halted.  So a CPU's counters need to catch up only
 * when they are accessed, when it halts, wakes or changes privilege level, and
 * when a timer says that one is due to overflow.
 *
 * QEMU's big lock guards everything here.
 */
// build: no
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "hw/i386/apic_internal.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "tcg/helper-tcg.h"

#include "control.h"

#define NR_FIXED	3
/* A counter's number is its bit in the global registers. */
#define FIRST_FIXED	32
#define NR_COUNTERS	(FIRST_FIXED + NR_FIXED)

#define SELECT_USR	BIT_ULL(16)
#define SELECT_OS	BIT_ULL(17)
#define SELECT_PIN	BIT_ULL(19)
#define SELECT_INT	BIT_ULL(20)
#define SELECT_ANY	BIT_ULL(21)
#define SELECT_EN	BIT_ULL(22)

#define RDPMC_FIXED	BIT(30)
/* Short enough that the second NMI comes during the first one's handler. */
#define NMI_SPACING_NS	100

#define for_each_counter(i, mask) \
	for (uint64_t rest = (mask), i; i = ctz64(rest), rest; rest &= rest - 1)

/**
 * struct part - a kind of processor
 * @name: for the device's property
 * @signature: CPUID leaf 1, EAX
 * @version: Intel: of PerfMon.  AMD: 0 legacy, 1 core extension, 2 PerfMonV2.
 * @counters: general ones
 * @width: of a counter
 * @amd: else Intel
 * @small_counters: hybrid parts: those of the odd CPUs, which are small cores
 * @denied: Intel: architectural events that are missing
 * @full_writes: Intel: has the full-width aliases
 * @level_pmi: unmasking LVTPC over a set status bit interrupts again
 * @bdm_errata: instruction periods must be multiples of 64, and at least 100
 */
struct part {
	const char *name;
	uint32_t signature;
	uint8_t version;
	uint8_t counters;
	uint8_t width;
	bool amd;
	uint8_t small_counters;
	uint8_t denied;
	bool full_writes;
	bool level_pmi;
	bool bdm_errata;
};

static const struct part parts[EMU_NR_PARTS] = {
	[EMU_HIDDEN]	 = { "hidden",	   0x0506e3 },
	[EMU_YONAH]	 = { "yonah",	   0x0006e8, 1, 2, 40 },
	[EMU_WESTMERE]	 = { "westmere",   0x0206c2, 3, 4, 48, .denied = BIT(2) },
	[EMU_BROADWELL]	 = { "broadwell",  0x0306d4, 3, 4, 48, .full_writes = true,
			     .level_pmi = true, .bdm_errata = true },
	[EMU_SKYLAKE]	 = { "skylake",	   0x0506e3, 4, 4, 48, .full_writes = true,
			     .level_pmi = true },
	[EMU_ICELAKE]	 = { "icelake",	   0x0606a6, 5, 8, 48, .full_writes = true,
			     .level_pmi = true },
	[EMU_METEORLAKE] = { "meteorlake", 0x0a06a4, 5, 8, 48, .full_writes = true,
			     .level_pmi = true, .small_counters = 6 },
	[EMU_LUNARLAKE]	 = { "lunarlake",  0x0b06d1, 6, 8, 48 },
	[EMU_K10]	 = { "k10",	   0x100f42, 0, 4, 48, .amd = true },
	[EMU_ZEN2]	 = { "zen2",	   0x830f10, 1, 6, 48, .amd = true },
	[EMU_ZEN4]	 = { "zen4",	   0xa10f11, 2, 6, 48, .amd = true },
};

/* One event in every @ns nanoseconds. */
struct event {
	uint16_t code;
	uint8_t umask;
	uint16_t ns;
};

static const struct event intel_events[] = {
	{ 0x3c, 0x00, 1 },		/* cycles */
	{ 0xc0, 0x00, 2 },		/* instructions */
	{ 0x00, 0x03, 4 },		/* reference cycles; only a fixed counter has them */
	{ 0xd0, 0x81, 5 },		/* L1D loads */
	{ 0xc4, 0x00, 8 },		/* branches */
	{ 0x3c, 0x01, 10 },		/* bus cycles */
	{ 0x2e, 0x4f, 32 },		/* cache references */
	{ 0x51, 0x01, 64 },		/* L1D load misses */
	{ 0x2e, 0x41, 128 },		/* cache misses */
	{ 0xc5, 0x00, 256 },		/* branch misses */
	{ 0xb7, 0x01, 512 },		/* off-core responses, whichever are asked for */
	{ 0xbb, 0x01, 512 },
	{}
};

static const struct event amd_events[] = {
	{ 0x076, 0x00, 1 },		/* cycles */
	{ 0x0c0, 0x00, 2 },		/* instructions */
	{ 0x120, 0x01, 4 },		/* reference cycles */
	{ 0x040, 0x00, 5 },		/* L1D loads */
	{ 0x0c2, 0x00, 8 },		/* branches */
	{ 0x0a9, 0x00, 20 },		/* stalls of the front end */
	{ 0x060, 0xff, 32 },		/* cache references */
	{ 0x060, 0xc8, 64 },		/* L1D load misses */
	{ 0x064, 0x09, 128 },		/* cache misses */
	{ 0x0c3, 0x00, 256 },		/* branch misses */
	{}
};

/* It counts 2^@shift events in every @ns nanoseconds, or none; @phase of those have passed. */
struct counter {
	uint64_t select;	/* a fixed counter's is made from its control field */
	uint64_t count;
	unsigned int ns, shift, phase;
};

struct registers {
	struct counter counters[NR_COUNTERS];
	uint64_t enabled;	/* the counters whose select says so */
	uint64_t one_level;	/* those of them that count only user or only kernel mode */
	uint64_t global;
	uint64_t status;
	uint64_t fixed_control;
	uint64_t offcore[2];
};

struct core {
	X86CPU *cpu;
	struct registers regs;
	struct registers booted;	/* while a test has set another part */
	int64_t now;			/* how far @regs have caught up */
	/* These, and @regs.one_level, change only in the CPUs' thread, which needs no lock to read. */
	bool user, halted;
	unsigned int nmis_owed;
	int64_t next_nmi;
	QEMUTimer *timer;
};

static struct machine {
	const struct part *part;
	enum emu_pretence pretence;
	uint32_t firmware;
	bool acknowledged;
	uint32_t nmi_delay;
	uint32_t offences;
} machine;

static const struct part *boot_part;
static bool is_steered;
static uint64_t accesses;
static struct core *cores;
static unsigned int nr_cores;

/* What the part has */

static bool has_global(void)
{
	return machine.part->version >= 2;
}

static uint64_t width_mask(void)
{
	return BIT_ULL(machine.part->width) - 1;
}

static bool is_small(const struct core *core)
{
	return machine.part->small_counters && (core - cores) % 2;
}

static unsigned int nr_general(const struct core *core)
{
	return is_small(core) ? machine.part->small_counters : machine.part->counters;
}

static unsigned int nr_fixed(void)
{
	return has_global() && !machine.part->amd ? NR_FIXED : 0;
}

static uint64_t general_mask(const struct core *core)
{
	return BIT_ULL(nr_general(core)) - 1;
}

static uint64_t fixed_mask(void)
{
	return (BIT_ULL(nr_fixed()) - 1) << FIRST_FIXED;
}

static uint32_t *lvtpc(const struct core *core)
{
	return &APIC_COMMON(core->cpu->apic_state)->lvt[APIC_LVT_PERFORM];
}

/* Counting */

static void find_rate(struct counter *counter, unsigned int index)
{
	unsigned int code = extract64(counter->select, 0, 8) | extract64(counter->select, 32, 4) << 8;
	unsigned int umask = extract64(counter->select, 8, 8), ns = 0;
	const struct event *event = machine.part->amd ? amd_events : intel_events;
	unsigned int shift = umask - (EMU_FAST_EVENT(0) >> 8);
	bool fast = code == (EMU_FAST_EVENT(0) & 0xff) && shift <= EMU_MAX_FAST_SHIFT;

	for (; event->ns; event++)
		if (event->code == code && event->umask == umask && (code || index >= FIRST_FIXED))
			ns = event->ns;
	counter->shift = fast ? shift : 0;
	counter->ns = fast ? 1 : ns;
	if (counter->phase >= counter->ns)
		counter->phase = 0;
}

static void set_select(struct registers *regs, unsigned int index, uint64_t select)
{
	bool enabled = select & SELECT_EN;

	regs->counters[index].select = select;
	find_rate(&regs->counters[index], index);
	regs->enabled = deposit64(regs->enabled, index, 1, enabled);
	regs->one_level = deposit64(regs->one_level, index, 1,
				    enabled && !(select & SELECT_USR) != !(select & SELECT_OS));
}

static void set_fixed_control(struct registers *regs, uint64_t control)
{
	static const uint16_t events[NR_FIXED] = { 0x00c0, 0x003c, 0x0300 };

	regs->fixed_control = control;
	for (unsigned int i = 0; i < NR_FIXED; i++, control >>= 4)
		set_select(regs, FIRST_FIXED + i, events[i] | (control & 1 ? SELECT_OS : 0) |
			   (control & 2 ? SELECT_USR : 0) | (control & 3 ? SELECT_EN : 0) |
			   (control & 8 ? SELECT_INT : 0));
}

static uint64_t counting(const struct core *core)
{
	const struct registers *regs = &core->regs;
	uint64_t found = 0;

	if (core->halted || machine.pretence == EMU_FROZEN)
		return 0;
	for_each_counter(i, regs->enabled & (has_global() ? regs->global : UINT64_MAX))
		if (regs->counters[i].ns && regs->counters[i].select & (core->user ? SELECT_USR : SELECT_OS))
			found |= BIT_ULL(i);
	return found;
}

/* Intel masks the entry as it delivers; on AMD each overflow has an NMI of its own. */
static void interrupt(struct core *core)
{
	uint32_t *entry = lvtpc(core);

	if (*entry & APIC_LVT_MASKED || machine.pretence == EMU_SILENT)
		return;
	if (extract32(*entry, 8, 3) != APIC_DM_NMI) {
		machine.offences |= EMU_NOT_AN_NMI;
		return;
	}

	if (!machine.part->amd)
		*entry |= APIC_LVT_MASKED;
	if (!core->nmis_owed++)
		core->next_nmi = core->now + machine.nmi_delay;
}

static void catch_up(struct core *core)
{
	int64_t passed = MAX(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - core->now, 0);

	core->now += passed;
	for_each_counter(i, counting(core)) {
		struct counter *counter = &core->regs.counters[i];
		uint64_t time = counter->phase + passed;
		uint64_t sum = counter->count + (time / counter->ns << counter->shift);

		counter->phase = time % counter->ns;
		counter->count = sum & width_mask();
		if (sum == counter->count)
			continue;
		if (has_global() && !machine.acknowledged)
			core->regs.status |= BIT_ULL(i);
		if (counter->select & SELECT_INT)
			interrupt(core);
	}
}

/*
 * Sends the NMI that is due, and sets the timer for the next.  Moving a timer
 * stops the CPU, so one that is too early is left to find nothing.
 */
static void look_ahead(struct core *core)
{
	int64_t due;

	if (core->nmis_owed && core->now >= core->next_nmi) {
		core->nmis_owed--;
		core->next_nmi = core->now + NMI_SPACING_NS;
		cpu_interrupt(CPU(core->cpu), CPU_INTERRUPT_NMI);
	}

	due = core->nmis_owed ? core->next_nmi : INT64_MAX;
	for_each_counter(i, counting(core)) {
		const struct counter *counter = &core->regs.counters[i];
		int64_t steps = ((width_mask() - counter->count) >> counter->shift) + 1;

		if (counter->select & SELECT_INT)
			due = MIN(due, core->now + steps * counter->ns - counter->phase);
	}
	if (due != INT64_MAX)
		timer_mod_anticipate_ns(core->timer, due);
}

static void on_timer(void *core)
{
	catch_up(core);
	look_ahead(core);
}

/* What a hook has to put back. */
struct visit {
	struct core *core;
	bool was_locked;
	uint32_t can_do_io;
};

static struct core *core_of(CPUX86State *env)
{
	return cores ? &cores[env_cpu(env)->cpu_index] : NULL;
}

/*
 * Under -icount QEMU lets only I/O instructions read the clock, because it is
 * exact only at the end of a block.  All hooks but CPUID's are at one.
 */
static struct visit enter(struct core *core)
{
	struct visit visit = { core, qemu_mutex_iothread_locked() };

	if (!visit.was_locked)
		qemu_mutex_lock_iothread();
	if (current_cpu) {
		visit.can_do_io = current_cpu->can_do_io;
		current_cpu->can_do_io = 1;
	}
	catch_up(core);
	return visit;
}

static void leave(struct visit visit)
{
	look_ahead(visit.core);
	if (current_cpu)
		current_cpu->can_do_io = visit.can_do_io;
	if (!visit.was_locked)
		qemu_mutex_unlock_iothread();
}

static void set_state(struct core *core, bool *state, bool value)
{
	struct visit visit = enter(core);

	*state = value;
	leave(visit);
}

void pmu_set_privilege(CPUX86State *env, int level)
{
	struct core *core = core_of(env);

	if (!core || core->user == !!level)
		return;
	if (core->regs.one_level)
		set_state(core, &core->user, level);
	else
		core->user = level;
}

void pmu_set_halted(CPUX86State *env, bool halted)
{
	struct core *core = core_of(env);

	if (core && core->halted != halted)
		set_state(core, &core->halted, halted);
}

/* The registers */

enum reg {
	REG_NOT_OURS,
	REG_ABSENT,		/* other parts have it */
	REG_SELECT,
	REG_COUNT,
	REG_COUNT_32,		/* takes 32 bits, and extends their sign */
	REG_GLOBAL,
	REG_STATUS,
	REG_STATUS_CLEAR,
	REG_FIXED_CONTROL,
	REG_CAPABILITIES,
	REG_OFFCORE,
};

/* @nr registers, @stride apart, of which this part has @present; the first is for counter @base. */
struct bank {
	enum reg reg;
	uint32_t first;
	unsigned int stride, nr, present, base;
};

static enum reg find_in(const struct bank *bank, uint32_t msr, unsigned int *index)
{
	for (; bank->nr; bank++) {
		uint32_t offset = msr - bank->first, place = offset / bank->stride;

		if (offset % bank->stride || place >= bank->nr)
			continue;
		*index = bank->base + place;
		return place < bank->present ? bank->reg : REG_ABSENT;
	}
	return REG_NOT_OURS;
}

static enum reg decode_intel(uint32_t msr, unsigned int nr, unsigned int *index)
{
	const struct bank banks[] = {
		{ REG_SELECT,		0x186, 1, EMU_MAX_GENERAL, nr },
		{ REG_COUNT_32,		0x0c1, 1, EMU_MAX_GENERAL, nr },
		{ REG_COUNT,		0x4c1, 1, EMU_MAX_GENERAL, machine.part->full_writes ? nr : 0 },
		{ REG_COUNT,		0x309, 1, NR_FIXED, nr_fixed(), FIRST_FIXED },
		{ REG_OFFCORE,		0x1a6, 1, 2, has_global() ? 2 : 0 },
		{ REG_CAPABILITIES,	0x345, 1, 1, has_global() },
		{ REG_FIXED_CONTROL,	0x38d, 1, 1, has_global() },
		{ REG_STATUS,		0x38e, 1, 1, has_global() },
		{ REG_GLOBAL,		0x38f, 1, 1, has_global() },
		{ REG_STATUS_CLEAR,	0x390, 1, 1, has_global() },
		{}
	};

	return find_in(banks, msr, index);
}

static enum reg decode_amd(uint32_t msr, unsigned int nr, unsigned int *index)
{
	const struct bank banks[] = {
		{ REG_SELECT,		0xc0010000, 1, 4, 4 },
		{ REG_COUNT,		0xc0010004, 1, 4, 4 },
		{ REG_SELECT,		0xc0010200, 2, 6, machine.part->version ? nr : 0 },
		{ REG_COUNT,		0xc0010201, 2, 6, machine.part->version ? nr : 0 },
		{ REG_STATUS,		0xc0000300, 1, 1, has_global() },
		{ REG_GLOBAL,		0xc0000301, 1, 1, has_global() },
		{ REG_STATUS_CLEAR,	0xc0000302, 1, 1, has_global() },
		{}
	};

	return find_in(banks, msr, index);
}

/* These two return false for a fault. */
static bool read_register(struct core *core, enum reg reg, unsigned int index, uint64_t *value)
{
	const struct registers *regs = &core->regs;

	switch (reg) {
	case REG_SELECT:
		*value = regs->counters[index].select;
		return true;
	case REG_COUNT:
	case REG_COUNT_32:
		*value = regs->counters[index].count;
		return true;
	case REG_GLOBAL:
		*value = regs->global;
		return true;
	case REG_STATUS:
		*value = regs->status;
		return true;
	case REG_STATUS_CLEAR:
		*value = 0;
		return true;
	case REG_FIXED_CONTROL:
		*value = regs->fixed_control;
		return true;
	case REG_CAPABILITIES:
		*value = machine.part->full_writes << 13;
		return true;
	case REG_OFFCORE:
		*value = regs->offcore[index];
		return true;
	default:
		return false;
	}
}

static void judge_counter(const struct counter *counter, unsigned int index)
{
	uint64_t distance = -counter->count & width_mask();

	if (BIT_ULL(index) & (machine.firmware | fixed_mask()))
		machine.offences |= EMU_FOREIGN_COUNTER;
	if (counter->select & (SELECT_ANY | SELECT_PIN))
		machine.offences |= EMU_ANY_THREAD;
	if (machine.part->bdm_errata && (counter->select & (SELECT_EN | 0xff)) == (SELECT_EN | 0xc0) &&
	    (distance < 100 || distance % 64))
		machine.offences |= EMU_BROADWELL_PERIOD;
}

static uint64_t writable_bits(const struct core *core, enum reg reg)
{
	switch (reg) {
	case REG_SELECT:
		return machine.part->amd ? MAKE_64BIT_MASK(0, 36) | MAKE_64BIT_MASK(40, 2) : UINT32_MAX;
	case REG_COUNT:
		return machine.part->amd ? UINT64_MAX : width_mask();
	case REG_GLOBAL:
		return general_mask(core) | fixed_mask();
	case REG_FIXED_CONTROL:
		return MAKE_64BIT_MASK(0, 4 * NR_FIXED);
	default:
		return UINT64_MAX;
	}
}

static bool write_register(struct core *core, enum reg reg, unsigned int index, uint64_t value)
{
	struct registers *regs = &core->regs;

	if (value & ~writable_bits(core, reg))
		return false;

	switch (reg) {
	case REG_SELECT:
		set_select(regs, index, value);
		judge_counter(&regs->counters[index], index);
		return true;
	case REG_COUNT:
	case REG_COUNT_32:
		regs->counters[index].count = (reg == REG_COUNT ? value : (int32_t)value) & width_mask();
		judge_counter(&regs->counters[index], index);
		return true;
	case REG_GLOBAL:
		if ((value ^ regs->global) & (machine.firmware | fixed_mask()))
			machine.offences |= EMU_FOREIGN_ENABLE;
		regs->global = value;
		return true;
	case REG_STATUS_CLEAR:
		regs->status &= ~value;
		return true;
	case REG_FIXED_CONTROL:
		machine.offences |= EMU_FOREIGN_COUNTER;
		set_fixed_control(regs, value);
		return true;
	case REG_OFFCORE:
		regs->offcore[index] = value;
		return true;
	default:
		return false;
	}
}

/* Moves a register to or from EDX:EAX, or raises #GP for the instruction at @pc. */
static void transfer(CPUX86State *env, enum reg reg, unsigned int index, bool write, uintptr_t pc)
{
	uint64_t value = write ? deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]) : 0;
	struct visit visit = enter(core_of(env));
	bool done;

	accesses++;
	if (machine.pretence == EMU_FAULTING || machine.pretence == EMU_READS_ZERO)
		done = machine.pretence == EMU_READS_ZERO;
	else if (write)
		done = write_register(visit.core, reg, index, value);
	else
		done = read_register(visit.core, reg, index, &value);
	leave(visit);

	if (!done)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, pc);
	if (!write) {
		env->regs[R_EAX] = (uint32_t)value;
		env->regs[R_EDX] = value >> 32;
	}
}

static bool access_msr(CPUX86State *env, bool write, uintptr_t pc)
{
	struct core *core = core_of(env);
	unsigned int index;
	enum reg reg;

	if (!core)
		return false;
	reg = (machine.part->amd ? decode_amd : decode_intel)(env->regs[R_ECX], nr_general(core), &index);
	if (reg != REG_NOT_OURS)
		transfer(env, reg, index, write, pc);
	return reg != REG_NOT_OURS;
}

/* These three return false to leave the instruction to QEMU. */
bool pmu_rdmsr(CPUX86State *env, uintptr_t pc)
{
	return access_msr(env, false, pc);
}

bool pmu_wrmsr(CPUX86State *env, uintptr_t pc)
{
	return access_msr(env, true, pc);
}

bool pmu_rdpmc(CPUX86State *env, uintptr_t pc)
{
	uint32_t index = env->regs[R_ECX];
	struct core *core = core_of(env);

	if (!core)
		return false;
	if (index - RDPMC_FIXED < nr_fixed())
		transfer(env, REG_COUNT, index - RDPMC_FIXED + FIRST_FIXED, false, pc);
	else
		transfer(env, index < nr_general(core) ? REG_COUNT : REG_ABSENT, index, false, pc);
	return true;
}

void pmu_write_lvtpc(CPUX86State *env, uint32_t value)
{
	struct core *core = core_of(env);
	struct visit visit;
	bool was_masked;

	if (!core) {
		APIC_COMMON(env_archcpu(env)->apic_state)->lvt[APIC_LVT_PERFORM] = value;
		return;
	}

	visit = enter(core);
	accesses++;
	was_masked = *lvtpc(core) & APIC_LVT_MASKED;
	*lvtpc(core) = value;
	if (machine.part->level_pmi && was_masked && core->regs.status)
		interrupt(core);
	leave(visit);
}

/* A test's requests */

/* As an earlier user might have left them, so that a failure to restore them shows. */
static void leave_litter(struct core *core)
{
	struct registers *regs = &core->regs;
	bool wide = machine.part->amd || machine.part->full_writes;

	*regs = (struct registers) {};
	*lvtpc(core) = APIC_LVT_MASKED | 0xfe;
	for_each_counter(i, general_mask(core)) {
		set_select(regs, i, 0x2e | SELECT_USR);
		regs->counters[i].count = (i + 1) * (wide ? 0x123456789 : 0x12345);
	}
	if (nr_fixed()) {
		/* Somebody else is using the second fixed counter. */
		regs->global = BIT(0) | BIT_ULL(FIRST_FIXED + 1);
		set_fixed_control(regs, 0x30);
	}
}

static void set_part(const struct part *part)
{
	machine = (struct machine) { part };
	for (struct core *core = cores; core < cores + nr_cores; core++) {
		if (!is_steered)
			core->booted = core->regs;
		core->nmis_owed = 0;
		leave_litter(core);
	}
	is_steered = true;
}

static void reset_part(void)
{
	machine = (struct machine) { boot_part };
	for (struct core *core = cores; is_steered && core < cores + nr_cores; core++) {
		core->regs = core->booted;
		core->nmis_owed = 0;
	}
	is_steered = false;
}

static void set_firmware(uint32_t counters)
{
	machine.firmware = counters;
	for (struct core *core = cores; core < cores + nr_cores; core++) {
		for_each_counter(i, counters & general_mask(core)) {
			set_select(&core->regs, i, core->regs.counters[i].select | SELECT_EN);
			core->regs.global |= has_global() ? BIT_ULL(i) : 0;
		}
	}
}

static uint64_t peek(const struct core *core, unsigned int reg)
{
	switch (reg) {
	case EMU_LVTPC:
		return *lvtpc(core);
	case EMU_GLOBAL_ENABLE:
		return core->regs.global;
	case EMU_GLOBAL_STATUS:
		return core->regs.status;
	case EMU_FIXED_CONTROL:
		return core->regs.fixed_control;
	case EMU_SELECT ... EMU_COUNT - 1:
		return core->regs.counters[reg - EMU_SELECT].select;
	default:
		return core->regs.counters[reg - EMU_COUNT].count;
	}
}

static bool obey(enum emu_request request, uint32_t argument, uint64_t *answer)
{
	switch (request) {
	case EMU_SET_PART:
		if (argument >= EMU_NR_PARTS)
			return false;
		set_part(&parts[argument]);
		break;
	case EMU_SET_PRETENCE:
		machine.pretence = argument;
		break;
	case EMU_SET_FIRMWARE:
		set_firmware(argument);
		break;
	case EMU_SET_ACKNOWLEDGED:
		machine.acknowledged = argument;
		break;
	case EMU_SET_NMI_DELAY:
		machine.nmi_delay = argument;
		break;
	case EMU_RESET:
		reset_part();
		break;
	case EMU_GET_REGISTER:
		if (argument >> 8 >= nr_cores || (argument & 0xff) >= EMU_NR_REGISTERS)
			return false;
		*answer = peek(&cores[argument >> 8], argument & 0xff);
		break;
	case EMU_GET_ACCESSES:
		*answer = accesses;
		break;
	case EMU_GET_OFFENCES:
		*answer = is_steered ? machine.offences : 0;
		break;
	}
	return true;
}

/* CPUID */

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

static struct cpuid serve_request(struct core *core, enum emu_request request, uint32_t argument)
{
	struct visit visit = enter(core);
	uint64_t answer = 0;
	bool understood;

	for (core = cores; core < cores + nr_cores; core++)
		catch_up(core);
	understood = obey(request, argument, &answer);
	for (core = cores; core < cores + nr_cores; core++)
		look_ahead(core);
	leave(visit);
	return (struct cpuid) { answer, understood ? EMU_SIGNATURE : 0, 0, answer >> 32 };
}

static void describe_intel(const struct core *core, uint32_t leaf, uint32_t subleaf, struct cpuid *id)
{
	const struct part *part = machine.part;
	bool hybrid = part->small_counters;

	if (leaf == 0x00 && hybrid) {
		id->eax = 0x23;
	} else if (leaf == 0x01 && has_global()) {
		id->ecx |= BIT(15);			/* IA32_PERF_CAPABILITIES */
	} else if (leaf == 0x07 && hybrid && subleaf == 0) {
		id->eax = MAX(id->eax, 1);
		id->edx |= BIT(15);
	} else if (leaf == 0x07 && hybrid && subleaf == 1) {
		id->eax |= BIT(8);			/* leaf 0x23 */
	} else if (leaf == 0x0a && part->version) {
		id->eax = part->version | (part->small_counters ?: part->counters) << 8 |
			  part->width << 16 | 7 << 24;
		id->ebx = part->denied;
		id->ecx = part->version >= 5 ? BIT(NR_FIXED) - 1 : 0;
		id->edx = has_global() ? NR_FIXED | part->width << 5 : 0;
	} else if (leaf > core->cpu->env.cpuid_level && leaf <= 0x23 && hybrid) {
		*id = (struct cpuid) {};
		if (leaf == 0x1a)
			id->eax = (is_small(core) ? 0x20 : 0x40) << 24;
		else if (leaf == 0x23 && subleaf == 0)
			id->eax = 0x3;
		else if (leaf == 0x23 && subleaf == 1)
			*id = (struct cpuid) { general_mask(core), BIT(NR_FIXED) - 1 };
	}
}

static void describe_amd(const struct core *core, uint32_t leaf, uint32_t subleaf, struct cpuid *id)
{
	if (leaf == 0x80000001 && machine.part->version)
		id->ecx |= BIT(23);			/* PerfCtrExtCore */
	if (!has_global())
		return;

	if (leaf == 0x80000000)
		id->eax = 0x80000022;
	else if (leaf == 0x80000022)
		*id = (struct cpuid) { 1, machine.part->counters };
	else if (leaf > core->cpu->env.cpuid_xlevel && leaf < 0x80000022)
		*id = (struct cpuid) {};
}

/* Amends QEMU's answer, while the registers still hold the question. */
void pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];
	struct cpuid id = { *eax, *ebx, *ecx, *edx };
	struct core *core = core_of(env);

	if (!core)
		return;

	if (leaf == 0) {
		const char *vendor = machine.part->amd ? CPUID_VENDOR_AMD : CPUID_VENDOR_INTEL;

		id = (struct cpuid) { id.eax, ldl_le_p(vendor), ldl_le_p(vendor + 8), ldl_le_p(vendor + 4) };
	} else if (leaf == 1) {
		id.eax = machine.part->signature;
	}
	if (leaf >= EMU_SET_PART && leaf <= EMU_GET_OFFENCES)
		id = serve_request(core, leaf, subleaf);
	else
		(machine.part->amd ? describe_amd : describe_intel)(core, leaf, subleaf, &id);

	*eax = id.eax;
	*ebx = id.ebx;
	*ecx = id.ecx;
	*edx = id.edx;
}

/* The device */

struct pmu_device {
	DeviceState parent;
	char *part;
};

static void realize(DeviceState *device, Error **errp)
{
	const char *name = container_of(device, struct pmu_device, parent)->part;
	CPUState *cpu;

	for (unsigned int i = 0; i < EMU_NR_PARTS; i++)
		if (!g_strcmp0(parts[i].name, name))
			boot_part = &parts[i];
	if (!boot_part || cores) {
		error_setg(errp, "give one pmutap-pmu device, with a part such as skylake or zen4");
		return;
	}

	machine.part = boot_part;
	CPU_FOREACH(cpu)
		nr_cores++;
	cores = g_new0(struct core, nr_cores);
	CPU_FOREACH(cpu) {
		struct core *core = &cores[cpu->cpu_index];

		core->cpu = X86_CPU(cpu);
		core->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, on_timer, core);
		core->regs.global = has_global() ? general_mask(core) : 0;
	}
}

static Property properties[] = {
	DEFINE_PROP_STRING("part", struct pmu_device, part),
	DEFINE_PROP_END_OF_LIST(),
};

static void class_init(ObjectClass *class, void *unused)
{
	DEVICE_CLASS(class)->realize = realize;
	DEVICE_CLASS(class)->hotpluggable = false;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = {
	{
		.name		= "pmutap-pmu",
		.parent		= TYPE_DEVICE,
		.instance_size	= sizeof(struct pmu_device),
		.class_init	= class_init,
	},
};

DEFINE_TYPES(types)
