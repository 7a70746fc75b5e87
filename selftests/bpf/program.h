/* SPDX-License-Identifier: GPL-2.0-only */
/* BPF: what the tests' programs share. */
#ifndef SELFTESTS_BPF_PROGRAM_H
#define SELFTESTS_BPF_PROGRAM_H

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <linux/errno.h>
#include <bpf/bpf_helpers.h>

#include "exchange.h"

char LICENSE[] SEC("license") = "GPL";

#define MAP(name, kind, entries, key_bytes, value_bytes, flags)	\
	struct {						\
		__uint(type, BPF_MAP_TYPE_##kind);		\
		__uint(max_entries, entries);			\
		__uint(key_size, key_bytes);			\
		__uint(value_size, value_bytes);		\
		__uint(map_flags, flags);			\
	} name SEC(".maps")

/* A per-CPU variable of the kernel's; libbpf finds it for a program that uses it. */
extern const struct rq runqueues __ksym;

#ifdef __TARGET_ARCH_arm64
#define sample_ip(ctx)	((ctx)->regs.pc)
#else
#define sample_ip(ctx)	((ctx)->regs.rip)
#endif

struct trie_key {
	__u32 bits;
	__u32 data;
};

#endif
