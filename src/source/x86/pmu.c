// SPDX-License-Identifier: GPL-2.0-only
#include <linux/string.h>

#include <asm/cpu.h>

#include "source/x86/pmu.h"
#include "source/x86/regs.h"

DEFINE_PER_CPU(struct pmutap_x86_pmu, pmutap_x86_pmus);

static bool vendor_is(const char *name)
{
	struct pmutap_cpuid id = pmutap_x86_cpuid(0, 0);
	u32 text[] = { id.ebx, id.edx, id.ecx };

	return !memcmp(text, name, sizeof(text));
}

void pmutap_x86_describe(void)
{
	struct pmutap_x86_pmu *pmu = this_cpu_ptr(&pmutap_x86_pmus);
	u32 signature = pmutap_x86_cpuid(1, 0).eax;
	unsigned int family = x86_family(signature), model = x86_model(signature);
	u8 counters = 0;

	if (pmu->counters)
		return;

	if (vendor_is("GenuineIntel"))
		counters = pmutap_x86_describe_intel(pmu, family, model);
	else if (vendor_is("AuthenticAMD") || vendor_is("HygonGenuine"))
		counters = pmutap_x86_describe_amd(pmu, family, model);

	if (counters) {
		pmu->mask = BIT_ULL(pmu->width) - 1;
		pmu->max_distance = BIT_ULL(pmu->load_width - 1) - 1;
	}
	/* Pairs with pmutap_x86_pmu_of(). */
	smp_store_release(&pmu->counters, counters);
}

const struct pmutap_x86_pmu *pmutap_x86_pmu_of(unsigned int cpu)
{
	const struct pmutap_x86_pmu *pmu = per_cpu_ptr(&pmutap_x86_pmus, cpu);

	/* Pairs with pmutap_x86_describe(). */
	return smp_load_acquire(&pmu->counters) ? pmu : NULL;
}
