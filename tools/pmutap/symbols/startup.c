// SPDX-License-Identifier: GPL-2.0-only
/*
 * _start is the same few instructions in every program, and they load the
 * address of main as the first argument of __libc_start_main().
 */
#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/startup.h"

#define START_SIZE	48

static uint32_t word_at(const void *bytes, size_t offset)
{
	uint32_t word;

	memcpy(&word, (const char *)bytes + offset, sizeof(word));
	return word;
}

/* xor %ebp,%ebp; mov %rdx,%r9; pop %rsi; ...; lea main(%rip),%rdi or mov $main,%rdi */
static uint64_t main_of_x86_64(const char *code, uint64_t entry)
{
	const char *load;

	if (!memmem(code, 10, "\x31\xed\x49\x89\xd1\x5e", 6))
		return 0;
	load = memmem(code, START_SIZE - 4, "\x48\x8d\x3d", 3);
	if (load)
		return entry + (load + 7 - code) + (int32_t)word_at(load, 3);
	load = memmem(code, START_SIZE - 4, "\x48\xc7\xc7", 3);
	return load ? word_at(load, 3) : 0;
}

static uint64_t relocated_value(Elf *elf, uint64_t slot)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_section(elf, ".rela.dyn", &header), NULL);
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(data, i, &rela); i++)
		if (rela.r_offset == slot && GELF_R_TYPE(rela.r_info) == R_AARCH64_RELATIVE)
			return rela.r_addend;
	return 0;
}

/* ...; mov x6, sp; adrp x0, PAGE; ldr x0, [x0, #OFFSET], which is main's slot in the GOT */
static uint64_t main_of_arm64(Elf *elf, const char *code, uint64_t entry)
{
	for (size_t at = 4; at + 8 <= START_SIZE; at += 4) {
		uint32_t adrp = word_at(code, at), ldr = word_at(code, at + 4);
		uint64_t pages = (adrp >> 5 & 0x3ffff) << 2 | (adrp >> 29 & 3);

		if (word_at(code, at - 4) == 0x910003e6 && (adrp & 0x9f80001f) == 0x90000000 &&
		    (ldr & 0xffc003ff) == 0xf9400000)
			return relocated_value(elf, (((entry + at) >> 12) + pages) * 4096 +
						    (ldr >> 10 & 0xfff) * 8);
	}
	return 0;
}

bool startup_find(Elf *elf, uint64_t *entry, uint64_t *main_function)
{
	GElf_Shdr text;
	Elf_Data *data = elf_rawdata(elf_section(elf, ".text", &text), NULL);
	GElf_Ehdr header;
	const char *code;

	if (!data || data->d_size < START_SIZE || !gelf_getehdr(elf, &header) ||
	    header.e_entry - text.sh_addr > data->d_size - START_SIZE)
		return false;
	*entry = header.e_entry;
	code = (const char *)data->d_buf + (*entry - text.sh_addr);
	if (header.e_machine == EM_X86_64)
		*main_function = main_of_x86_64(code, *entry);
	else if (header.e_machine == EM_AARCH64)
		*main_function = main_of_arm64(elf, code, *entry);
	else
		return false;
	return *main_function;
}
