// SPDX-License-Identifier: GPL-2.0-only
// build: no
/*
 * A QEMU plugin that counts how often each of the guest kernel's instructions runs, between the
 * marks of marks.h.  Its one argument is file=PATH.  Each report there is a line "report", then
 * lines of an address and a number of runs.  Address zero stands for all of user space.
 *
 * The guest's CPUs must share one host thread.
 */
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include <qemu-plugin.h>

#include "marks.h"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

struct instruction {
	uint64_t address;
	uint64_t runs;		/* since the trial began */
	uint64_t trial, baseline;
};

static GHashTable *by_address;
static GPtrArray *instructions;
static uint64_t units;
static FILE *output;

static struct instruction *instruction_at(uint64_t address)
{
	struct instruction *found = g_hash_table_lookup(by_address, &address);

	if (!found) {
		found = g_new0(struct instruction, 1);
		found->address = address;
		g_hash_table_insert(by_address, &found->address, found);
		g_ptr_array_add(instructions, found);
	}
	return found;
}

static void apply_mark(void *item, void *mark)
{
	struct instruction *it = item;

	switch (GPOINTER_TO_INT(mark)) {
	case TRACE_BEGIN:
		it->runs = 0;
		break;
	case TRACE_END:
		it->trial = it->runs;
		break;
	case TRACE_BASELINE:
		it->baseline = it->trial;
		break;
	case TRACE_REPORT:
		if (units && it->trial != it->baseline)
			fprintf(output, "%" PRIx64 " %.3f\n", it->address,
				((double)it->trial - it->baseline) / units);
		*it = (struct instruction){ it->address };
		break;
	}
}

static void on_mark(unsigned int cpu, void *arg)
{
	enum trace_mark mark = GPOINTER_TO_INT(arg);

	if (mark == TRACE_UNIT) {
		units++;
		return;
	}
	if (mark == TRACE_REPORT)
		fputs("report\n", output);
	g_ptr_array_foreach(instructions, apply_mark, arg);
	units = 0;
	fflush(output);
}

static void watch_for_marks(struct qemu_plugin_insn *insn)
{
	size_t size = qemu_plugin_insn_size(insn);
	uint64_t code = 0;

	memcpy(&code, qemu_plugin_insn_data(insn), MIN(size, sizeof(code)));
	for (unsigned int mark = 0; mark < TRACE_NR_MARKS; mark++)
		if (code == (size == TRACE_X86_BYTES ? TRACE_X86(mark) : TRACE_ARM64(mark)))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_mark, QEMU_PLUGIN_CB_NO_REGS,
							       GINT_TO_POINTER(mark));
}

static void on_translation(qemu_plugin_id_t id, struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		uint64_t address = qemu_plugin_insn_vaddr(insn);

		if ((int64_t)address >= 0) {
			watch_for_marks(insn);
			address = 0;
		}
		qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_PLUGIN_INLINE_ADD_U64,
							   &instruction_at(address)->runs, 1);
	}
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
					   char **argv)
{
	if (argc != 1 || !g_str_has_prefix(argv[0], "file="))
		return -1;
	output = fopen(argv[0] + strlen("file="), "w");
	if (!output) {
		perror(argv[0]);
		return -1;
	}
	by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
	instructions = g_ptr_array_new();
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
