/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine that a test runs on: clocks, CPUs, control files and users. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#define USEC	1000ULL
#define MSEC	1000000ULL
#define SEC	1000000000ULL

/* A user with no files and no privilege. */
#define PLAIN_UID	65534

/* Fail the running test, from any helper. */
void die(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* For a call that prepares a test: its result, unless that is negative. */
#define must(call)	must_succeed((long)(call), #call, __FILE__, __LINE__)
long must_succeed(long result, const char *call, const char *file, int line);

/* The errno that a call failed with, or zero if it did not. */
#define errno_of(call)	errno_if_negative((long)(call))
int errno_if_negative(long result);

__u64 clock_ns(clockid_t clock);
__u64 now_ns(void);
/* The CPU time of the calling thread. */
__u64 cpu_time_ns(void);
void sleep_ns(__u64 ns);

size_t page_size(void);
/*
 * Read each page of the main thread's stack from here up, and return its top.  A sampler faults on
 * a page in x86's random gap, and without a hardware access flag on one not used since fork().
 */
__u64 touch_stack(void);
int nr_cpus(void);
void pin_to_cpu(int cpu);
void unpin(void);
void set_fifo_priority(int priority);

/* These return zero or a negative errno. */
int read_text(const char *path, char *text, size_t size);
int write_text(const char *path, const char *text);
int set_cpu_online(int cpu, bool online);

/* The number in a file, or -1 if there is no such file. */
long read_number(const char *path);
bool file_contains(const char *path, const char *text);

/* The pid of the newest thread of that name that is older than the caller, or -1. */
int kernel_thread(const char *name);

/* Run a shell command and return its exit status. */
int shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Give up root for good, but stay dumpable as after a login. */
void become_user(unsigned int uid);
/* Become PLAIN_UID, and keep one capability. */
void become_user_with(int capability);

/* The number of a tracepoint such as "sched/sched_switch". */
long tracepoint_id(const char *name);

/* Guests' kernels have no backports, so their versions tell what they can do. */
bool kernel_is_at_least(int major, int minor);

/* A BPF program for perf events that returns zero. */
int load_bpf_program(const char *name);

bool is_kernel_address(__u64 address);

struct address_range {
	__u64 start, end;
};

/* Where a function of the kernel lies.  This is slow: it reads kallsyms. */
struct address_range kernel_function(const char *name);

/* The same numbers for the same seed, which must not be zero. */
__u64 random_next(__u64 *state);

#endif /* SELFTESTS_SYSTEM_H */
