// SPDX-License-Identifier: GPL-2.0-only
// ldflags: -lbpf
/*
 * A profiler written as libbpf's users write them, which profiles itself.  Each
 * line that it prints names a stage, and counts the samples of 20 periods in it.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/child.h"
#include "lib/event.h"
#include "lib/load.h"
#include "lib/system.h"
#include "libbpf_profiler.skel.h"

static struct libbpf_profiler_bpf *skeleton;

static int open_clock(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.freq = 1,
		.sample_freq = 1000,
	};
	int fd = must(syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC));

	printf("served-by %s\n", served_by_module(fd) ? "module" : "kernel");
	return fd;
}

static void stage(const char *name)
{
	__u64 before = __atomic_load_n(&skeleton->bss->samples, __ATOMIC_RELAXED);

	spin_deep(5, 20 * MSEC);
	printf("%s %llu\n", name,
	       __atomic_load_n(&skeleton->bss->samples, __ATOMIC_RELAXED) - before);
}

static void print_last_stack(void)
{
	__u32 key = skeleton->bss->last_stack;
	__u64 frames[32];
	int deep = 0;

	must(bpf_map_lookup_elem(bpf_map__fd(skeleton->maps.stacks), &key, frames));
	for (int i = 0; i < 32; i++)
		deep += IN_CODE(spin_deep, frames[i]);
	printf("frames %d\n", deep);
}

static void close_descriptor(void *fd)
{
	close(*(int *)fd);
}

static void use_a_bare_link(void)
{
	int program = bpf_program__fd(skeleton->progs.on_sample), event = open_clock();
	int link = must(bpf_link_create(program, event, BPF_PERF_EVENT, NULL));

	printf("second-link %d\n", -bpf_link_create(program, event, BPF_PERF_EVENT, NULL));
	run_in_child(close_descriptor, &link);
	stage("closed-in-a-child");
	close(link);
	stage("link-closed");

	link = must(bpf_link_create(program, event, BPF_PERF_EVENT, NULL));
	close(event);
	stage("event-closed");
	close(link);
	stage("both-closed");
}

int main(void)
{
	struct bpf_link *link;

	pin_to_cpu(0);
	/* Closing leaves work to the kernel's workers, which would get some of the ticks. */
	set_fifo_priority(1);
	skeleton = libbpf_profiler_bpf__open_and_load();
	if (!skeleton)
		die("cannot load the program");
	skeleton->bss->target = getpid();

	link = bpf_program__attach_perf_event(skeleton->progs.on_sample, open_clock());
	if (!link)
		die("cannot attach the program");
	stage("attached");
	bpf_link__destroy(link);
	print_last_stack();
	stage("destroyed");

	use_a_bare_link();
	return 0;
}
