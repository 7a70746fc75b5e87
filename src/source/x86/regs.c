// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs.h>
#include <linux/kstrtox.h>

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "source/x86/regs.h"

struct pmutap_cpuid pmutap_x86_cpuid(u32 leaf, u32 subleaf)
{
	struct pmutap_cpuid id;

	cpuid_count(leaf, subleaf, &id.eax, &id.ebx, &id.ecx, &id.edx);
	return id;
}

u64 pmutap_x86_read(u32 msr)
{
	u64 value;

	rdmsrl(msr, value);
	return value;
}

void pmutap_x86_write(u32 msr, u64 value)
{
	wrmsrl(msr, value);
}

bool pmutap_x86_try_read(u32 msr, u64 *value)
{
	return !rdmsrl_safe(msr, value);
}

bool pmutap_x86_try_write(u32 msr, u64 value)
{
	return !wrmsrl_safe(msr, value);
}

u64 pmutap_x86_read_counter(unsigned int index)
{
	u64 value;

	rdpmcl(index, value);
	return value;
}

/* apic_read() and apic_write() became static calls that modules cannot link to. */
u32 pmutap_x86_read_lvtpc(void)
{
	return apic->read(APIC_LVTPC);
}

void pmutap_x86_write_lvtpc(u32 value)
{
	apic->write(APIC_LVTPC, value);
}

u32 pmutap_x86_small_core_type(void)
{
	struct file *file = filp_open("/sys/bus/event_source/devices/cpu_atom/type", O_RDONLY, 0);
	char text[16] = "";
	loff_t pos = 0;
	u32 type;

	if (IS_ERR(file))
		return 0;
	if (kernel_read(file, text, sizeof(text) - 1, &pos) < 0 || kstrtou32(text, 10, &type))
		type = 0;
	filp_close(file, NULL);
	return type;
}
