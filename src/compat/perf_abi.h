/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's ABI as of Linux 7.3.  The module offers that ABI on every kernel.  So it
 * cannot take struct perf_event_attr from the header of the kernel that it is built
 * for, nor learn there which bits are known and which reserved.
 */
#ifndef PMUTAP_COMPAT_PERF_ABI_H
#define PMUTAP_COMPAT_PERF_ABI_H

#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <uapi/linux/perf_event.h>

/* What 5.10's header lacks.  Where a newer one has these in an enum, the value is the same. */
#define PERF_FORMAT_LOST		(1U << 4)
#define PERF_SAMPLE_WEIGHT_STRUCT	(1U << 24)
#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE		(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID	(1 << 14)
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT		32
#define PERF_HW_EVENT_MASK		0xffffffff
#endif

/* The first bits that have no meaning. */
#define PMUTAP_SAMPLE_LIMIT	(1U << 25)
#define PMUTAP_BRANCH_LIMIT	(1U << 20)
#define PMUTAP_FORMAT_LIMIT	(1U << 5)

/* struct perf_event_attr, with the one name of each field that the module has use for. */
struct pmutap_attr {
	u32 type, size;
	u64 config;
	union {
		u64 sample_period, sample_freq;
	};
	u64 sample_type, read_format;
	u64 disabled:1, inherit:1, pinned:1, exclusive:1;
	u64 exclude_user:1, exclude_kernel:1, exclude_hv:1, exclude_idle:1;
	u64 mmap:1, comm:1, freq:1, inherit_stat:1, enable_on_exec:1, task:1, watermark:1;
	u64 precise_ip:2, mmap_data:1, sample_id_all:1, exclude_host:1, exclude_guest:1;
	u64 exclude_callchain_kernel:1, exclude_callchain_user:1, mmap2:1, comm_exec:1;
	u64 use_clockid:1, context_switch:1, write_backward:1, namespaces:1, ksymbol:1;
	u64 bpf_event:1, aux_output:1, cgroup:1, text_poke:1, build_id:1, inherit_thread:1;
	u64 remove_on_exec:1, sigtrap:1, defer_callchain:1, defer_output:1, reserved_flags:24;
	union {
		u32 wakeup_events, wakeup_watermark;
	};
	u32 bp_type;
	u64 config1, config2;
	u64 branch_sample_type, sample_regs_user;
	u32 sample_stack_user;
	s32 clockid;
	u64 sample_regs_intr;
	u32 aux_watermark;
	u16 sample_max_stack, reserved;
	u32 aux_sample_size, aux_action;
	u64 sig_data, config3, config4;
	u64 simd_regs[4];	/* nine fields, which choose vector registers to sample */
};

static_assert(sizeof(struct pmutap_attr) == 176);
static_assert(offsetof(struct pmutap_attr, aux_sample_size) ==
	      offsetof(struct perf_event_attr, aux_sample_size));

#endif /* PMUTAP_COMPAT_PERF_ABI_H */
