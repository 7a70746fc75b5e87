// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the registers do.  Events happen at fixed rates, whatever the CPU runs:
 * the model cannot tell user time from kernel or idle time.
 */
// arch: x86_64
#include <linux/bitops.h>
#include <linux/minmax.h>

#include "model.h"

#define SELECT_USR	BIT_ULL(16)
#define SELECT_OS	BIT_ULL(17)
#define SELECT_PIN	BIT_ULL(19)
#define SELECT_INT	BIT_ULL(20)
#define SELECT_ANY	BIT_ULL(21)
#define SELECT_EN	BIT_ULL(22)

#define LVT_MODE	(7 << 8)
#define LVT_NMI		(4 << 8)
#define LVT_MASKED	BIT(16)

/* Intel's second fixed counter, which somebody else is using. */
#define FIXED_GLOBAL	BIT_ULL(33)
#define FIXED_CONTROL	0x30

enum reg {
	REG_NONE,
	REG_SELECT,
	REG_COUNT,
	REG_COUNT_32,		/* takes 32 bits, and extends their sign */
	REG_GLOBAL,
	REG_STATUS,
	REG_STATUS_CLEAR,
	REG_FIXED_CONTROL,
	REG_CAPABILITIES,
};

static bool has_global(void)
{
	return machine.part->version >= 2;
}

static u64 width_mask(void)
{
	return BIT_ULL(machine.part->width) - 1;
}

/* How many of an event there have been since time began, modulo 2^64. */
static u64 events_by(u64 select, unsigned int index, u64 ns)
{
	u32 event = (select & 0xff) | (select >> 24 & 0xf00), umask = select >> 8 & 0xff;
	bool amd = machine.part->amd;

	if (event == (amd ? 0x76 : 0x3c) && !umask)	/* cycles */
		return ns;
	if (event == 0xc0)				/* instructions */
		return ns / 2;
	if (event == (amd ? 0xc2 : 0xc4))		/* branches */
		return ns / 8;
	if (event == (amd ? 0xc3 : 0xc5))		/* mispredicted ones */
		return ns / 256;
	if (amd && event == 0x120 && umask == 1)	/* cycles at the P0 frequency */
		return ns / 4;
	if (!amd && event == 0x48 && umask == 1)	/* pending L1D misses */
		return index == 2 ? ns / 16 : 0;
	if (event == 0x71)				/* ours: wraps any counter in 34 ms */
		return ns << (machine.part->width - 25);
	return 0;
}

static bool is_counting(const struct registers *regs, unsigned int index)
{
	u64 select = regs->select[index];

	return select & SELECT_EN && select & (SELECT_USR | SELECT_OS) &&
	       (!has_global() || regs->global & BIT(index)) && machine.pretend != PRETEND_FROZEN;
}

/* Intel masks the entry as it delivers; on AMD each overflow has an NMI of its own. */
static void interrupt(struct registers *regs, struct access *access)
{
	if (regs->lvtpc & LVT_MASKED || machine.pretend == PRETEND_SILENT)
		return;
	if ((regs->lvtpc & LVT_MODE) != LVT_NMI) {
		access->offence = "an overflow with LVTPC not set to NMI";
		return;
	}

	if (!machine.part->amd)
		regs->lvtpc |= LVT_MASKED;
	if (!regs->nmis_owed++)
		regs->next_nmi = regs->now + machine.nmi_delay;
}

static void pass_time(struct registers *regs, struct access *access, u64 now)
{
	u64 before = regs->now;
	unsigned int i;

	regs->now = max(now, before);
	for (i = 0; i < MODEL_COUNTERS; i++) {
		u64 select = regs->select[i], sum;

		if (!is_counting(regs, i))
			continue;
		sum = regs->count[i] + events_by(select, i, regs->now) - events_by(select, i, before);
		regs->count[i] = sum & width_mask();
		if (sum == regs->count[i])
			continue;
		if (has_global() && !machine.acknowledged)
			regs->status |= BIT(i);
		if (select & SELECT_INT)
			interrupt(regs, access);
	}
}

static bool is_in_bank(u32 msr, u32 first, u32 stride, unsigned int nr, unsigned int *index)
{
	*index = (msr - first) / stride;
	return !((msr - first) % stride) && *index < nr;
}

static enum reg decode_intel(u32 msr, unsigned int nr, unsigned int *index)
{
	if (is_in_bank(msr, 0x186, 1, nr, index))
		return REG_SELECT;
	if (is_in_bank(msr, 0x0c1, 1, nr, index))
		return REG_COUNT_32;
	if (machine.part->full_writes && is_in_bank(msr, 0x4c1, 1, nr, index))
		return REG_COUNT;

	switch (has_global() ? msr : 0) {
	case 0x345:
		return REG_CAPABILITIES;
	case 0x38d:
		return REG_FIXED_CONTROL;
	case 0x38e:
		return REG_STATUS;
	case 0x38f:
		return REG_GLOBAL;
	case 0x390:
		return REG_STATUS_CLEAR;
	}
	return REG_NONE;
}

static enum reg decode_amd(u32 msr, unsigned int nr, unsigned int *index)
{
	unsigned int nr_extended = machine.part->version ? nr : 0;

	if (is_in_bank(msr, 0xc0010000, 1, 4, index) ||
	    is_in_bank(msr, 0xc0010200, 2, nr_extended, index))
		return REG_SELECT;
	if (is_in_bank(msr, 0xc0010004, 1, 4, index) ||
	    is_in_bank(msr, 0xc0010201, 2, nr_extended, index))
		return REG_COUNT;

	switch (has_global() ? msr : 0) {
	case 0xc0000300:
		return REG_STATUS;
	case 0xc0000301:
		return REG_GLOBAL;
	case 0xc0000302:
		return REG_STATUS_CLEAR;
	}
	return REG_NONE;
}

static void read_msr(const struct registers *regs, struct access *access, enum reg reg,
		     unsigned int index)
{
	switch (reg) {
	case REG_SELECT:
		access->value = regs->select[index];
		break;
	case REG_COUNT:
	case REG_COUNT_32:
		access->value = regs->count[index];
		break;
	case REG_GLOBAL:
		access->value = regs->global;
		break;
	case REG_STATUS:
		access->value = regs->status;
		break;
	case REG_FIXED_CONTROL:
		access->value = regs->fixed_control;
		break;
	case REG_CAPABILITIES:
		access->value = machine.part->full_writes << 13;
		break;
	default:
		access->fault = true;
	}
}

static void check_errata(const struct registers *regs, struct access *access, unsigned int index)
{
	u64 distance = -regs->count[index] & width_mask();

	if (machine.part->bdm_errata && (regs->select[index] & (SELECT_EN | 0xff)) == (SELECT_EN | 0xc0) &&
	    (distance < 100 || distance % 64))
		access->offence = "an instruction period that meets erratum BDM11 or BDM55";
}

static void write_select(struct registers *regs, struct access *access, unsigned int index)
{
	u64 valid = machine.part->amd ? GENMASK_ULL(41, 40) | GENMASK_ULL(35, 0) :
					GENMASK_ULL(31, 0);

	access->fault = access->value & ~valid;
	if (access->value & (SELECT_ANY | SELECT_PIN))
		access->offence = "AnyThread or pin control";
	regs->select[index] = access->value & valid;
	check_errata(regs, access, index);
}

static void write_global(struct registers *regs, struct access *access)
{
	u64 general = BIT(part_counters(access->cpu)) - 1;
	u64 fixed = machine.part->amd ? 0 : GENMASK_ULL(34, 32);

	access->fault = access->value & ~(general | fixed);
	if ((access->value ^ regs->global) & (machine.firmware | fixed))
		access->offence = "a change to the global enable of somebody else's counter";
	regs->global = access->value;
}

static void write_msr(struct registers *regs, struct access *access, enum reg reg, unsigned int index)
{
	bool is_general = reg == REG_SELECT || reg == REG_COUNT || reg == REG_COUNT_32;

	switch (reg) {
	case REG_SELECT:
		write_select(regs, access, index);
		break;
	case REG_COUNT:
		access->fault = !machine.part->amd && access->value & ~width_mask();
		regs->count[index] = access->value & width_mask();
		check_errata(regs, access, index);
		break;
	case REG_COUNT_32:
		regs->count[index] = sign_extend64(access->value, 31) & width_mask();
		break;
	case REG_GLOBAL:
		write_global(regs, access);
		break;
	case REG_STATUS_CLEAR:
		regs->status &= ~access->value;
		break;
	case REG_FIXED_CONTROL:
		access->offence = "a write to the fixed counters' control";
		break;
	default:
		access->fault = true;
	}
	if (is_general && machine.firmware & BIT(index))
		access->offence = "a write to the firmware's counter";
}

static void access_msr(struct registers *regs, struct access *access)
{
	unsigned int index, nr = part_counters(access->cpu);
	enum reg reg = (machine.part->amd ? decode_amd : decode_intel)(access->address, nr, &index);

	if (machine.pretend == PRETEND_FAULT)
		access->fault = true;
	else if (machine.pretend == PRETEND_ZERO)
		access->value = 0;
	else if (access->kind == ACCESS_RDMSR)
		read_msr(regs, access, reg, index);
	else
		write_msr(regs, access, reg, index);
}

static void read_pmc(const struct registers *regs, struct access *access)
{
	access->fault = access->address >= part_counters(access->cpu) ||
			machine.pretend == PRETEND_FAULT || machine.pretend == PRETEND_ZERO;
	if (!access->fault)
		access->value = regs->count[access->address];
}

static void write_lvtpc(struct registers *regs, struct access *access)
{
	bool was_masked = regs->lvtpc & LVT_MASKED;

	regs->lvtpc = access->value;
	if (machine.part->level_pmi && was_masked && regs->status)
		interrupt(regs, access);
}

void registers_access(struct registers *regs, struct access *access, u64 now)
{
	pass_time(regs, access, now);

	switch (access->kind) {
	case ACCESS_NONE:
		break;
	case ACCESS_RDMSR:
	case ACCESS_WRMSR:
		access_msr(regs, access);
		break;
	case ACCESS_RDPMC:
		read_pmc(regs, access);
		break;
	case ACCESS_READ_LVTPC:
		access->value = regs->lvtpc;
		break;
	case ACCESS_WRITE_LVTPC:
		write_lvtpc(regs, access);
		break;
	}

	if (regs->nmis_owed && regs->now >= regs->next_nmi) {
		regs->nmis_owed--;
		access->nmi = true;
	}
}

bool registers_in_use(const struct registers *regs)
{
	return (regs->lvtpc & LVT_MODE) == LVT_NMI || regs->nmis_owed;
}

/* As an earlier user might have left them, so that a failure to restore them shows. */
void registers_reset(struct registers *regs, unsigned int cpu)
{
	const struct part *part = machine.part;
	unsigned int i;

	*regs = (struct registers) { .lvtpc = LVT_MASKED | 0xfe };
	for (i = 0; i < part_counters(cpu); i++) {
		regs->select[i] = 0x2e | SELECT_USR | (machine.firmware & BIT(i) ? SELECT_EN : 0);
		regs->count[i] = (i + 1) * (part->amd || part->full_writes ? 0x123456789 : 0x12345);
	}

	if (has_global() && part->amd) {
		regs->global = machine.firmware;
	} else if (has_global()) {
		regs->global = machine.firmware | BIT(0) | FIXED_GLOBAL;
		regs->fixed_control = FIXED_CONTROL;
	}
}
