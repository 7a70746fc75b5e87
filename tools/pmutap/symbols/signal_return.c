// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "symbols/signal_return.h"
#include "util/macros.h"

/* Each loads the number of rt_sigreturn, and makes the call. */
static const struct {
	int machine;
	const char *name;
	size_t size;
	char code[10];
} trampolines[] = {
	{ EM_X86_64, "__restore_rt", 9, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
	{ EM_X86_64, "__restore_rt", 7, "\xb8\x0f\0\0\0\x0f\x05" },
	{ EM_AARCH64, "__kernel_rt_sigreturn", 8, "\x68\x11\x80\xd2\x01\0\0\xd4" },
};

const char *signal_return_at(Elf *elf, uint64_t offset)
{
	size_t size = 0;
	const char *file = elf_rawfile(elf, &size);

	for (size_t i = 0; file && offset < size && i < ARRAY_SIZE(trampolines); i++)
		if (trampolines[i].size <= size - offset &&
		    !memcmp(file + offset, trampolines[i].code, trampolines[i].size) &&
		    elf_machine(elf) == trampolines[i].machine)
			return trampolines[i].name;
	return NULL;
}
