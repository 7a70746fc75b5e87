// SPDX-License-Identifier: GPL-2.0-only
/*
 * bpf_spin MS [FIFO]: loads a BPF program called "adder", which adds MS million times.
 * It reads FIFO to its end in between.
 */
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

/* Each run costs the kernel some 100 instructions more, which few samples should fall in. */
#define LENGTH	40000

static int load_adder(void)
{
	static struct bpf_insn code[LENGTH] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		[LENGTH - 1] = { .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load;

	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_ADD | BPF_K, .imm = 1 };
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insn_cnt = LENGTH;
	load.insns = (unsigned long)code;
	load.license = (unsigned long)"GPL";
	strcpy(load.prog_name, "adder");
	return syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
}

int main(int argc, char **argv)
{
	static union bpf_attr run;
	static char packet[64];
	FILE *fifo;

	run.test.prog_fd = load_adder();
	run.test.data_in = (unsigned long)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = argument(argc, argv, 1, 20) * 1e6 / LENGTH;
	fifo = argc > 2 ? fopen(argv[2], "r") : NULL;
	while (fifo && getc(fifo) != EOF)
		;
	if (!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)))
		return 0;
	perror("bpf_spin");
	return 1;
}
