/* SPDX-License-Identifier: GPL-2.0-only */
/* Workloads whose cost and whose addresses are known. */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A function defined with KNOWN_CODE(name) has a section of its own, so that
 * IN_CODE(name, ip) can tell whether an address lies in it.
 */
#define KNOWN_CODE(name)	__attribute__((noipa, section("code_" #name)))
#define IN_CODE(name, ip) ({							\
	extern const char __start_code_##name[], __stop_code_##name[];		\
	in_range(ip, __start_code_##name, __stop_code_##name);			\
})

static inline bool in_range(__u64 ip, const char *start, const char *stop)
{
	return ip >= (uintptr_t)start && ip < (uintptr_t)stop;
}

/* After a call, keeps the compiler from making it a jump that leaves no frame. */
#define keep_frame()	({ asm volatile(""); })

/*
 * Each runs this many user instructions, in hundreds, and twenty to get in and out.
 * Under --icount that is as many cycles and nanoseconds.  Each has a frame.
 */
void spin(__u64 instructions);
void spin_a(__u64 instructions);
void spin_b(__u64 instructions);
void spin_c(__u64 instructions);

/* spin() under @depth frames of spin_deep(). */
void spin_deep(unsigned int depth, __u64 instructions);

/* Stay mostly in spin(), or mostly in the kernel, for this much CPU time. */
void burn_user(__u64 ns);
void burn_kernel(__u64 ns);

bool is_debug_kernel(void);
bool is_real_time_kernel(void);

/*
 * With KASAN and lockdep an exit alone takes twenty million instructions.  There this
 * gives @times as long a load, so that the kernel's share is as small as elsewhere.
 */
__u64 longer_if_debug(__u64 ns, unsigned int times);

/* Whether a nanosecond is one instruction, as in a guest run with --icount. */
bool time_is_exact(void);

#endif /* SELFTESTS_LOAD_H */
