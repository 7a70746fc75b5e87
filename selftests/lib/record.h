/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of perf_event_open(2).  One of the wrong size fails the test. */
#ifndef SELFTESTS_RECORD_H
#define SELFTESTS_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>

struct sample_regs {
	__u64 abi;
	const __u64 *values;
};

/* Fields that were not asked for are zero; pointers lead into the record. */
struct sample {
	__u16 misc;
	__u64 identifier;
	__u64 ip;
	__u32 pid, tid;
	__u64 time;
	__u64 addr;
	__u64 id;
	__u64 stream_id;
	__u32 cpu, cpu_reserved;
	__u64 period;
	const __u64 *read;
	__u64 nr_read;		/* words at @read */
	const __u64 *chain;
	__u64 nr_chain;		/* entries, context markers included */
	const void *raw;
	__u32 raw_size;
	struct sample_regs regs_user;
	const char *stack;
	__u64 stack_size, stack_dyn_size;
	__u64 weight;
	__u64 data_src;
	__u64 transaction;
	struct sample_regs regs_intr;
	__u64 phys_addr;
	__u64 cgroup;
	__u64 data_page_size;
	__u64 code_page_size;
};

void sample_parse(const struct perf_event_attr *attr,
		  const struct perf_event_header *header, struct sample *sample);

/* Parse what sample_id_all appends to other records, and return its size. */
unsigned int sample_id_parse(const struct perf_event_attr *attr,
			     const struct perf_event_header *header, struct sample *sample);

bool sample_in_user(const struct sample *sample);
bool sample_in_kernel(const struct sample *sample);

struct frames {
	const __u64 *ip;
	__u64 nr;
};

/* The frames that follow PERF_CONTEXT_KERNEL or PERF_CONTEXT_USER. */
struct frames sample_frames(const struct sample *sample, __u64 context);

/* How many of the frames lie in a range, or in a KNOWN_CODE function. */
unsigned int frames_within(struct frames frames, __u64 start, __u64 end);
#define FRAMES_IN_CODE(name, frames) ({						\
	extern const char __start_code_##name[], __stop_code_##name[];		\
	frames_within(frames, (__u64)__start_code_##name, (__u64)__stop_code_##name); \
})

struct lost_record {
	struct perf_event_header header;
	__u64 id;
	__u64 lost;
};

struct comm_record {
	struct perf_event_header header;
	__u32 pid, tid;
	char comm[];
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
	struct perf_event_header header;
	__u32 pid, ppid;
	__u32 tid, ptid;
	__u64 time;
};

struct mmap2_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 addr, len, pgoff;
	__u32 maj, min;
	__u64 ino, ino_generation;
	__u32 prot, flags;
	char filename[];
};

struct cgroup_record {
	struct perf_event_header header;
	__u64 id;
	char path[];
};

struct ksymbol_record {
	struct perf_event_header header;
	__u64 addr;
	__u32 len;
	__u16 type, flags;
	char name[];
};

/* PERF_RECORD_THROTTLE and PERF_RECORD_UNTHROTTLE */
struct throttle_record {
	struct perf_event_header header;
	__u64 time;
	__u64 id;
	__u64 stream_id;
};

#endif /* SELFTESTS_RECORD_H */
