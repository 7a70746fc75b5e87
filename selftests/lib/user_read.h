/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a counter without a system call, as the ring's first page allows. */
#ifndef SELFTESTS_USER_READ_H
#define SELFTESTS_USER_READ_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* On arm64 both the administrator and the event must ask for it. */
#define USER_ACCESS_SETTING	"/proc/sys/kernel/perf_user_access"

#ifdef __aarch64__
#define USER_ACCESS_CONFIG1	2

static inline __u64 read_counter_register(unsigned int index)
{
	__u64 value = 0;

	/* User space may not use the selector, so each counter needs its own instruction. */
#define COUNTER(n, name)	({ if (index == (n)) asm volatile("mrs %0, " name : "=r" (value)); })
	COUNTER(31, "pmccntr_el0");
	COUNTER(0, "pmevcntr0_el0");
	COUNTER(1, "pmevcntr1_el0");
	COUNTER(2, "pmevcntr2_el0");
	COUNTER(3, "pmevcntr3_el0");
	COUNTER(4, "pmevcntr4_el0");
	COUNTER(5, "pmevcntr5_el0");
#undef COUNTER
	return value;
}
#else
#define USER_ACCESS_CONFIG1	0

static inline __u64 read_counter_register(unsigned int index)
{
	return __builtin_ia32_rdpmc(index);
}
#endif

/* False if the event is not on a counter that this task may read. */
static inline bool user_read(const struct perf_event_mmap_page *page, __u64 *count)
{
	unsigned int sequence, index, unused_bits;
	__s64 raw;

	*count = 0;
	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		index = page->index;
		if (!page->cap_user_rdpmc || !index)
			return false;
		unused_bits = 64 - page->pmc_width;
		raw = read_counter_register(index - 1) << unused_bits;
		*count = page->offset + (raw >> unused_bits);
		/* Only this CPU writes the page, so the compiler is all there is to stop. */
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (__atomic_load_n(&page->lock, __ATOMIC_ACQUIRE) != sequence);
	return true;
}

#endif /* SELFTESTS_USER_READ_H */
