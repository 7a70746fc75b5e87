/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The library that sends an unmodified perf client to the module.
 *
 * It is a guest in somebody else's process: it starts no thread, takes no
 * lock, stays out of stdio's buffers and never ends the program.  Functions
 * that can fail return a negative errno.
 */
#ifndef PMUTAP_PRELOAD_H
#define PMUTAP_PRELOAD_H

#include <linux/bpf.h>
#include <linux/pmutap.h>
#include <stdbool.h>
#include <sys/types.h>

/* client.c: the process that the library finds itself in. */
long real_syscall(long number, long a, long b, long c, long d, long e, long f);
bool copy_from_client(void *to, const void *from, size_t size);
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* settings.c */
struct settings {
	bool verbose;
	bool strict;
	struct pmutap_options options;
};

extern struct settings settings;

void read_settings(void);
struct pmutap_options options_for(const struct perf_event_attr *attr);

/* event.c: what is known of an event from its attributes or its descriptor. */
enum server {
	SERVER_NONE,		/* not an event at all */
	SERVER_KERNEL,
	SERVER_MODULE,
};

enum server server_of(int fd);
bool concerns_module(const struct perf_event_attr *attr);
bool is_cpu_clock(const struct perf_event_attr *attr);
void name_event(const struct perf_event_attr *attr, char *name, size_t size);

/* route.c: the perf calls. */
struct open_call {
	struct perf_event_attr *attr;
	pid_t pid;
	int cpu;
	int group_fd;
	unsigned long flags;
};

int route_open(const struct open_call *call);
int forward_prctl(bool enable);
int explain_set_output(int fd, int target, int err);

/* link.c: BPF links to the module's events. */
bool is_module_link(const union bpf_attr *attr, size_t size, union bpf_attr *copy);
int link_create(const union bpf_attr *attr);
void link_closing(int fd);

#endif
