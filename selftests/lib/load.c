// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "load.h"
#include "system.h"

/* Long turns, because an emulator pays by the branch. */
#define TURN	100

#if defined(__aarch64__)
#define LOOP	"1: .rept 98; nop; .endr; subs %0, %0, #1; b.ne 1b"
#elif defined(__x86_64__)
#define LOOP	"1: .rept 98; nop; .endr; dec %0; jnz 1b"
#else
#error "no instruction loop for this architecture"
#endif

/* Calling it gives a function a frame, which a leaf might go without. */
static __attribute__((noipa)) __u64 turns_for(__u64 instructions)
{
	return instructions < TURN ? 1 : instructions / TURN;
}

#define DEFINE_SPIN(name)						\
KNOWN_CODE(name) void name(__u64 instructions)				\
{									\
	__u64 turns = turns_for(instructions);				\
									\
	asm volatile(LOOP : "+r" (turns) : : "cc");			\
}

DEFINE_SPIN(spin)
DEFINE_SPIN(spin_a)
DEFINE_SPIN(spin_b)
DEFINE_SPIN(spin_c)

KNOWN_CODE(spin_deep) void spin_deep(unsigned int depth, __u64 instructions)
{
	if (depth > 1)
		spin_deep(depth - 1, instructions);
	else
		spin(instructions);
	keep_frame();
}

void burn_user(__u64 ns)
{
	__u64 end = cpu_time_ns() + ns;

	while (cpu_time_ns() < end)
		spin(100000);
}

KNOWN_CODE(burn_kernel) void burn_kernel(__u64 ns)
{
	/* Large, since an interrupt that comes as a call returns is taken in user mode. */
	static char buffer[256 << 10];
	int fd = must(open("/dev/zero", O_RDONLY));
	__u64 end = cpu_time_ns() + ns;

	while (cpu_time_ns() < end)
		must(read(fd, buffer, sizeof(buffer)));
	close(fd);
}

bool is_debug_kernel(void)
{
	const char *kernel = getenv("PMUTAP_KERNEL");

	return kernel && !strcmp(kernel, "debug");
}

bool is_real_time_kernel(void)
{
	struct utsname kernel;

	must(uname(&kernel));
	return strstr(kernel.version, "PREEMPT_RT");
}

__u64 longer_if_debug(__u64 ns, unsigned int times)
{
	return is_debug_kernel() ? ns * times : ns;
}

bool time_is_exact(void)
{
	const __u64 instructions = 200000;
	int exact = 0;

	/* An interrupt may lengthen some of the rounds. */
	for (int round = 0; round < 6; round++) {
		__u64 start = now_ns(), elapsed;

		spin(instructions);
		elapsed = now_ns() - start;
		exact += elapsed > instructions * 0.99 && elapsed < instructions * 1.01;
	}
	return exact >= 3;
}
