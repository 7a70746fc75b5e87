/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests and their BPF programs both need to know. */
#ifndef SELFTESTS_BPF_EXCHANGE_H
#define SELFTESTS_BPF_EXCHANGE_H

#include <linux/bpf.h>

#define NR_HELPERS	256
#define DEPTH		8

/* Debian's headers are older than these. */
#define MAP_TYPE_CGRP_STORAGE		32
#define FUNC_CGRP_STORAGE_GET		210
#define FUNC_CGRP_STORAGE_DELETE	211

struct settings {
	__u8 offered[NR_HELPERS];
	__u32 pid;
	__u64 ns_device, ns_inode;
	const void *text;	/* "pmutap", in user memory */
};

/* What a program saw of one sample. */
struct sighting {
	__u64 ip, period, addr;
	struct bpf_perf_event_value value;
	__u64 user[DEPTH], kernel[DEPTH];
	long user_id;
};

#endif
