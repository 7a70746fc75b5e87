// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

void die(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fputs("# ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(EXIT_FAILURE);
}

long must_succeed(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		die("%s:%d: %s: %m", file, line, call);
	return result;
}

int errno_if_negative(long result)
{
	return result < 0 ? errno : 0;
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	must(clock_gettime(clock, &now));
	return now.tv_sec * SEC + now.tv_nsec;
}

__u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

__u64 cpu_time_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_ns(__u64 ns)
{
	struct timespec left = { .tv_sec = ns / SEC, .tv_nsec = ns % SEC };

	while (errno_of(nanosleep(&left, &left)) == EINTR)
		;
}

size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

__u64 touch_stack(void)
{
	/* The program's name is at the top. */
	uintptr_t top = (getauxval(AT_EXECFN) | (page_size() - 1)) + 1;

	for (uintptr_t at = (uintptr_t)__builtin_frame_address(0); at < top; at += page_size())
		__atomic_load_n((char *)at, __ATOMIC_RELAXED);
	return top;
}

int nr_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN);
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

void unpin(void)
{
	cpu_set_t set;

	memset(&set, 0xff, sizeof(set));
	must(sched_setaffinity(0, sizeof(set), &set));
}

void set_fifo_priority(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	must(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param));
}

int read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;
	int err;

	if (fd < 0)
		return -errno;
	length = read(fd, text, size - 1);
	err = errno_of(length);
	close(fd);
	text[err ? 0 : length] = '\0';
	return -err;
}

int kernel_thread(const char *name)
{
	char path[32], wanted[32];

	snprintf(wanted, sizeof(wanted), "(%s)", name);
	for (pid_t pid = getpid(); pid > 1; pid--) {
		snprintf(path, sizeof(path), "/proc/%d/stat", pid);
		if (file_contains(path, wanted))
			return pid;
	}
	return -1;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = errno_of(write(fd, text, strlen(text)));
	close(fd);
	return -err;
}

int set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return write_text(path, online ? "1" : "0");
}

long read_number(const char *path)
{
	char text[32];

	return read_text(path, text, sizeof(text)) ? -1 : strtol(text, NULL, 0);
}

bool file_contains(const char *path, const char *text)
{
	char content[16384];

	return !read_text(path, content, sizeof(content)) && strstr(content, text);
}

int shell(const char *format, ...)
{
	va_list args;
	char *command;
	int status;

	va_start(args, format);
	must(vasprintf(&command, format, args));
	va_end(args);
	status = must(system(command));
	free(command);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void become_user(unsigned int uid)
{
	must(setgroups(0, NULL));
	must(setresgid(uid, uid, uid));
	must(setresuid(uid, uid, uid));
	must(prctl(PR_SET_DUMPABLE, 1));
}

void become_user_with(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {};

	must(prctl(PR_SET_KEEPCAPS, 1));
	become_user(PLAIN_UID);
	sets[CAP_TO_INDEX(capability)].permitted = CAP_TO_MASK(capability);
	sets[CAP_TO_INDEX(capability)].effective = CAP_TO_MASK(capability);
	must(syscall(SYS_capset, &header, sets));
}

long tracepoint_id(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	return must(read_number(path));
}

bool kernel_is_at_least(int major, int minor)
{
	struct utsname kernel;
	char version[32];

	must(uname(&kernel));
	snprintf(version, sizeof(version), "%d.%d", major, minor);
	return strverscmp(kernel.release, version) >= 0;
}

int load_bpf_program(const char *name)
{
	const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr load;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	load.insn_cnt = sizeof(return_zero) / sizeof(*return_zero);
	load.insns = (uintptr_t)return_zero;
	load.license = (uintptr_t)"GPL";
	snprintf(load.prog_name, sizeof(load.prog_name), "%s", name);
	return must(syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load)));
}

bool is_kernel_address(__u64 address)
{
	return address >> 63;
}

struct address_range kernel_function(const char *name)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	struct address_range range = {};
	char line[1024], ending[128];

	if (!symbols)
		die("/proc/kallsyms: %m");
	snprintf(ending, sizeof(ending), " %s\n", name);
	while (range.end <= range.start && fgets(line, sizeof(line), symbols)) {
		if (range.start)
			range.end = strtoull(line, NULL, 16);
		else if (strstr(line, ending))
			range.start = strtoull(line, NULL, 16);
	}
	fclose(symbols);
	if (!range.end)
		die("the kernel has no function %s", name);
	return range;
}

__u64 random_next(__u64 *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}
