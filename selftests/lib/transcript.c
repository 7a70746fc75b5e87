// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "event.h"
#include "system.h"
#include "transcript.h"

#define MAX_NOTES	32768
#define MAX_REPORTS	25
#define MAX_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

struct note {
	int line;
	long long value;
};

/* The kernel's run writes the notes, and the module's run checks them. */
static struct transcript {
	void (*client)(void);
	bool checking;
	unsigned int written, checked, known, differences;
	struct note notes[MAX_NOTES];
} *transcript;

static char current_case[400];

void note_case(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(current_case, sizeof(current_case), format, args);
	va_end(args);
}

static __attribute__((format(printf, 3, 4)))
void report(int line, const char *what, const char *format, ...)
{
	va_list args;

	if (transcript->differences++ >= MAX_REPORTS)
		return;
	fprintf(stderr, "# line %d: %s: ", line, what);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, *current_case ? " (%s)\n" : "%s\n", current_case);
}

void note_known(int line, const char *what, long long value, long long low, long long high)
{
	const char *who = default_backend() == ON_MODULE ? "the module" : "the kernel";

	transcript->known++;
	if (value != low && low == high)
		report(line, what, "%lld on %s, not %lld", value, who, low);
	else if (value < low || value > high)
		report(line, what, "%lld on %s, not %lld to %lld", value, who, low, high);
}

void note_shared(int line, const char *what, long long value)
{
	const struct note *note = &transcript->notes[transcript->checked];

	if (!transcript->checking) {
		if (transcript->written == MAX_NOTES)
			die("the transcript is full");
		transcript->notes[transcript->written++] = (struct note) { line, value };
		return;
	}

	if (transcript->checked++ == transcript->written || note->line != line)
		die("line %d: on the kernel the client went to line %d instead (%s)",
		    line, note->line, current_case);
	if (value != note->value)
		report(line, what, "%lld on the module, %lld on the kernel", value, note->value);
}

void settle(void)
{
	const char *icount = getenv("PMUTAP_ICOUNT");

	/* Only such a guest counts exactly, and there a sleep takes no time. */
	if (icount && !strcmp(icount, "1"))
		sleep_ns(200 * MSEC);
}

static __u64 opens_on_module(void)
{
	return default_backend() == ON_MODULE ? module_info().events_opened : 0;
}

/* One function for both runs, so that their stacks are alike. */
static void run_client(void *unused)
{
	__u64 opened;

	if (!transcript->checking)
		must(setenv("SELFTEST_ON_PERF", "1", 1));
	opened = opens_on_module();
	settle();
	transcript->client();
	if (default_backend() == ON_MODULE && opens_on_module() == opened)
		die("the client opened no event on the module");
}

bool backends_agree(void (*client)(void))
{
	char max_rate[32] = "";

	transcript = shared_memory(sizeof(*transcript));
	transcript->client = client;

	/*
	 * A lower limit allows each sample more time.  Past that time the kernel would
	 * lower the limit for good, and say so on the console with interrupts off.
	 */
	read_text(MAX_SAMPLE_RATE, max_rate, sizeof(max_rate));
	for (int run = 0; run < 2; run++) {
		transcript->checking = run;
		write_text(MAX_SAMPLE_RATE, "5000");
		run_in_child(run_client, NULL);
		write_text(MAX_SAMPLE_RATE, max_rate);
	}

	if (!transcript->written && !transcript->known)
		die("the client noted nothing");
	if (transcript->checked != transcript->written)
		die("the client made %u notes on the kernel and %u on the module",
		    transcript->written, transcript->checked);
	return !transcript->differences;
}
