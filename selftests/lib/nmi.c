// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "load.h"
#include "nmi.h"
#include "system.h"

struct extent {
	__u64 start, end;
};

/* In the order in which /proc/irqs_off gives them. */
struct irqs_off_code {
	struct extent off, on, unlock, cycle;
};

void give_way(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#endif
}

void spin_politely(__u64 ns)
{
	for (__u64 done = 0; done < ns; done += 20 * USEC) {
		spin(20 * USEC);
		give_way();
	}
}

static double rate_during(struct sampler *sampler, __u64 period, void (*load)(__u64 ns), __u64 ns)
{
	__u64 start;

	sampler_drain(sampler);
	give_way();
	start = now_ns();
	load(ns);
	return (double)period / (now_ns() - start) * sampler_drain(sampler);
}

double samples_per_period(struct sampler *sampler, __u64 period, void (*load)(__u64 ns), __u64 ns)
{
	double a = rate_during(sampler, period, load, ns), b = rate_during(sampler, period, load, ns);
	double c = rate_during(sampler, period, load, ns);

	return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

void prepare_for_nmis(void)
{
	pin_to_cpu(nr_cpus() - 1);
	/* Idle time costs nothing under --icount. */
	do
		sleep_ns(200 * MSEC);
	while (now_ns() < 15 * SEC);
	must(write_text("/proc/sys/kernel/unknown_nmi_panic", "1"));
}

__u64 interrupts_taken(const char *row, int cpu)
{
	static char text[16384];
	char label[16], *at;
	__u64 figure = 0;

	must(read_text("/proc/interrupts", text, sizeof(text)));
	snprintf(label, sizeof(label), "%s:", row);
	at = strstr(text, label);
	if (!at)
		die("/proc/interrupts has no row %s", row);
	for (at += strlen(label); cpu >= 0; cpu--)
		figure = strtoull(at, &at, 10);
	return figure;
}

void run_irqs_off(unsigned int ms)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", ms);
	must(write_text("/proc/irqs_off", text));
}

static struct irqs_off_code find_irqs_off_code(void)
{
	struct irqs_off_code code;
	char text[512];

	must(read_text("/proc/irqs_off", text, sizeof(text)));
	if (sscanf(text, "%llx %llx %llx %llx %llx %llx %llx %llx", &code.off.start, &code.off.end,
		   &code.on.start, &code.on.end, &code.unlock.start, &code.unlock.end,
		   &code.cycle.start, &code.cycle.end) != 8)
		die("cannot parse /proc/irqs_off");
	return code;
}

static bool holds(struct extent extent, __u64 ip)
{
	return ip >= extent.start && ip < extent.end;
}

/* Beyond the load's own frames come at least its write handler, the VFS and the system call. */
static bool is_unwound(const struct irqs_off_code *code, const struct sample *sample)
{
	struct frames kernel = sample_frames(sample, PERF_CONTEXT_KERNEL);

	return kernel.nr >= 6 && kernel.ip[0] == sample->ip && holds(code->cycle, kernel.ip[1]) &&
	       sample_frames(sample, PERF_CONTEXT_USER).nr;
}

struct irqs_off_tally tally_irqs_off(struct sampler *sampler)
{
	struct irqs_off_code code = find_irqs_off_code();
	double off = 0, on = 0, unlock = 0, unwound = 0, percent;

	event_disable(sampler->fd);
	for_each_sample(sampler, sample) {
		off += holds(code.off, sample.ip);
		on += holds(code.on, sample.ip);
		unlock += holds(code.unlock, sample.ip);
		unwound += holds(code.off, sample.ip) && is_unwound(&code, &sample);
	}
	percent = sampler->samples / 100.0;
	return (struct irqs_off_tally) {
		off / percent, on / percent, unlock / percent, off ? 100 * unwound / off : 0
	};
}

static void echo_forever(void *arg)
{
	struct gate *gates = arg;

	for (;;) {
		gate_wait(&gates[0]);
		gate_open(&gates[1]);
	}
}

void switch_often(__u64 ns)
{
	struct gate gates[2];
	struct child child;

	gate_init(&gates[0]);
	gate_init(&gates[1]);
	child_fork(&child, echo_forever, gates);
	child_release(&child);
	for (__u64 end = now_ns() + ns; now_ns() < end;) {
		gate_open(&gates[0]);
		gate_wait(&gates[1]);
	}
	child_kill(&child);
	gate_destroy(&gates[0]);
	gate_destroy(&gates[1]);
}
