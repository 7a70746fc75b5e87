/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The library that `pmutap run` preloads to send an unmodified perf client to the module.
 *
 * It runs inside somebody else's process, so it starts no thread, takes no lock, stays out
 * of stdio's buffers and never ends the program.  Functions that can fail return a negative
 * errno.
 */
#ifndef PMUTAP_PRELOAD_H
#define PMUTAP_PRELOAD_H

#include <linux/bpf.h>
#include <linux/pmutap.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

/* client.c: the process that the library finds itself in. */
long real_syscall(long number, long a, long b, long c, long d, long e, long f);
bool copy_from_client(void *to, const void *from, size_t size);
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void say_once(const char *subject, const char *text);

/* settings.c */
struct settings {
	bool verbose;
	bool strict;
	enum pmutap_counters counters;
	struct sockaddr_un session;	/* where to get it; no family if we are to open our own */
	socklen_t session_length;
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
__u64 id_of(int fd);
__u64 flags_of(int fd);
bool is_hardware(const struct perf_event_attr *attr);
bool is_recorded(const struct perf_event_attr *attr);
bool is_cpu_clock(const struct perf_event_attr *attr);
bool kernel_drives_x86_pmu(void);
void name_event(const struct perf_event_attr *attr, char *name, size_t size);

/* session.c: the descriptor of the device, which makes the client one session with one budget. */
int session(void);

/* servers.c: opening an event on a "server", which is the module or the kernel's perf. */
struct open_call {
	struct perf_event_attr *attr;
	pid_t pid;
	int cpu;
	int group_fd;
	unsigned long flags;
};

/* A call of perf_event_open(2), with what has been found out about it. */
struct request {
	struct open_call call;
	struct perf_event_attr attr;	/* a copy, which can be read safely */
	__u32 attr_size;		/* as the client gave it */
	bool hardware;
	enum server leader;
	char name[48];
};

int open_on_kernel(const struct open_call *call);
int open_on_module(const struct request *request, char *reason);
bool module_has(__u64 feature);
int forward_prctl(bool enable);

/* opens.c: the opens that the module served, so that they can be made again. */
struct entry {
	pid_t creator;			/* zero: unused */
	bool settled;			/* the client has done something that a move would undo */
	bool shared;			/* a hardware event, on a counter of the kernel's */
	bool grouped;
	__u64 id;			/* these rise in the order of the opens */
	struct open_call call;
	struct perf_event_attr attr;
};

void opens_add(int fd, const struct request *request);
void opens_remove(int fd);
void opens_settle(int fd);
void opens_settle_all(void);
/* NULL unless @fd is still an event that this process opened on the module. */
const struct entry *opens_find(int fd);
/* No entry's descriptor is as high. */
int opens_end(void);
bool opens_may_starve(int fd);

/* move.c: replacing the module's events by the kernel's.  A cause says why that is needed. */
struct cause {
	const char *subject, *why;
	int fd;				/* an event of the module's that has to go, or -1 */
	const struct open_call *trial;	/* an open that has to work afterwards, or NULL */
};

bool may_move(void);
int move_to_kernel(const struct cause *cause);
bool has_moved(void);

/* route.c: perf_event_open(2). */
int route_open(const struct open_call *call);

/* control.c: what clients do with an open event. */
void control_done(int fd, unsigned int request);
int mend_ioctl(int fd, unsigned int request, long arg, int err);
bool mend_link(int fd);
bool mend_map_update(const union bpf_attr *attr, size_t size);

/* link.c: BPF links to the module's events. */
bool is_module_link(const union bpf_attr *attr, size_t size, union bpf_attr *copy);
int link_create(const union bpf_attr *attr);
void link_closing(int fd);

#endif
