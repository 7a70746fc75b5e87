/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings and map entries that the recorder and its BPF programs exchange. */
#ifndef PMUTAP_BPF_MAPS_H
#define PMUTAP_BPF_MAPS_H

#include <linux/types.h>

/*
 * The offsets and sizes, in the kernel's structures, that lead from a task to its pids.
 * All zero if the kernel has no BTF.
 */
struct pid_layout {
	__u32 task_leader, task_pid;
	__u32 pid_level, pid_numbers;
	__u32 upid_size, upid_nr, upid_ns;
	__u32 ns_inode;
};

/* The recorder's pid namespace; all zero for the initial one. */
struct pid_view {
	__u64 device, inode;
	struct pid_layout layout;
};

/*
 * The most kernel frames in a stack, and the most user frames: the default of
 * kernel.perf_event_max_stack.
 */
#define MAX_DEPTH	127

/*
 * Older kernels allow a map's value only 4 MiB, so the store of frames comes in chunks.  Each has
 * room after its end for a stack that starts in it.
 */
#define CHUNK_FRAMES	16384

struct store_chunk {
	__u64 frames[CHUNK_FRAMES + 2 * MAX_DEPTH];
};

struct tally_config {
	__u64 room;		/* frames that the store holds */
	__u32 kernel_depth;
	__u32 user_depth;
	__u32 want_link;	/* arm64: note the user's link register */
	__u64 partial_mark;	/* a chain that ends in this is left to the ring; or zero */
	__u32 have_task_regs;	/* bpf_task_pt_regs() may be called */
};

struct stack_key {
	__u32 pid, tid;
	__u64 hash;
};

struct stack_tally {
	__u64 period;		/* the sum over its samples */
	__u64 samples;
	__u64 check;		/* a second hash, which reveals a collision of the first */
	__u64 time;		/* of the first sample, on CLOCK_MONOTONIC */
	__u64 ip;
	__u64 link;
	__u32 first_frame;	/* index in the store; kernel frames come before user frames */
	__u32 cpu;
	__u16 nr_kernel, nr_user;
	__u32 in_user;
};

struct tally_totals {
	__u64 frames_used;
	__u64 no_room;		/* samples of stacks that could not be stored */
	__u64 collided;		/* samples of stacks that had another's hash */
};

#endif
