// SPDX-License-Identifier: GPL-2.0-only
/* The processors that the model can be, and what CPUID says about each. */
// arch: x86_64
#include <linux/kernel.h>
#include <linux/string.h>

#include "model.h"

static const struct part parts[] = {
	{ "hidden",	.signature = 0x506e3 },
	{ "yonah",	.signature = 0x006e8, .version = 1, .counters = 2, .width = 40 },
	{ "westmere",	.signature = 0x206c2, .version = 3, .counters = 4, .width = 48,
			.denied = BIT(2) },
	{ "broadwell",	.signature = 0x306d4, .version = 3, .counters = 4, .width = 48,
			.full_writes = true, .level_pmi = true, .bdm_errata = true },
	{ "icelake",	.signature = 0x606a6, .version = 5, .counters = 8, .width = 48,
			.full_writes = true, .level_pmi = true },
	{ "meteorlake",	.signature = 0xa06a4, .version = 5, .counters = 8, .width = 48,
			.full_writes = true, .level_pmi = true, .small_counters = 6 },
	{ "lunarlake",	.signature = 0xb06d1, .version = 6, .counters = 8, .width = 48 },
	{ "k10",	.signature = 0x100f42, .amd = true, .counters = 4, .width = 48 },
	{ "zen2",	.signature = 0x830f10, .amd = true, .version = 1, .counters = 6, .width = 48 },
	{ "zen4",	.signature = 0xa10f11, .amd = true, .version = 2, .counters = 6, .width = 48 },
};

const struct part *part_named(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		if (!strcmp(parts[i].name, name))
			return &parts[i];
	return NULL;
}

static bool is_small(unsigned int cpu)
{
	return machine.part->small_counters && cpu % 2;
}

unsigned int part_counters(unsigned int cpu)
{
	return is_small(cpu) ? machine.part->small_counters : machine.part->counters;
}

static struct pmutap_cpuid vendor(u32 last_leaf, const char *name)
{
	struct pmutap_cpuid id = { .eax = last_leaf };

	memcpy(&id.ebx, name, 4);
	memcpy(&id.edx, name + 4, 4);
	memcpy(&id.ecx, name + 8, 4);
	return id;
}

static struct pmutap_cpuid intel_cpuid(unsigned int cpu, u32 leaf, u32 subleaf)
{
	const struct part *part = machine.part;
	bool hybrid = part->small_counters;
	u32 last_leaf = hybrid ? 0x23 : 0x0a;
	struct pmutap_cpuid id = {};

	/* A leaf beyond the last one gives the last one's data. */
	switch (min(leaf, last_leaf)) {
	case 0x00:
		return vendor(last_leaf, "GenuineIntel");
	case 0x01:
		id.eax = part->signature;
		id.ecx = part->version >= 2 ? BIT(15) : 0;	/* PDCM */
		break;
	case 0x07:
		id.eax = subleaf == 0 ? hybrid : hybrid << 8;	/* ArchPerfmonExt */
		id.edx = subleaf == 0 ? hybrid << 15 : 0;
		break;
	case 0x0a:
		if (part->version)
			id.eax = part->version | (part->small_counters ?: part->counters) << 8 |
				 part->width << 16 | 7 << 24;
		id.ebx = part->denied;
		break;
	case 0x1a:
		id.eax = (is_small(cpu) ? 0x20 : 0x40) << 24;
		break;
	case 0x23:
		id.eax = subleaf == 0 ? 0x3 : BIT(part_counters(cpu)) - 1;
		break;
	}
	return id;
}

static struct pmutap_cpuid amd_cpuid(u32 leaf)
{
	const struct part *part = machine.part;
	struct pmutap_cpuid id = {};

	switch (leaf) {
	case 0x00000000:
		return vendor(0x01, "AuthenticAMD");
	case 0x80000000:
		return vendor(part->version == 2 ? 0x80000022 : 0x8000001b, "AuthenticAMD");
	case 0x00000001:
		id.eax = part->signature;
		break;
	case 0x80000001:
		id.ecx = part->version ? BIT(23) : 0;	/* PerfCtrExtCore */
		break;
	case 0x80000022:
		id.eax = part->version == 2;
		id.ebx = part->version == 2 ? part->counters : 0;
		break;
	}
	return id;
}

struct pmutap_cpuid part_cpuid(unsigned int cpu, u32 leaf, u32 subleaf)
{
	return machine.part->amd ? amd_cpuid(leaf) : intel_cpuid(cpu, leaf, subleaf);
}
