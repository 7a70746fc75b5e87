// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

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
	double percent;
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

void note_shared(int line, const char *what, long long value, double percent)
{
	const struct note *note = &transcript->notes[transcript->checked];

	if (!transcript->checking) {
		if (transcript->written == MAX_NOTES)
			die("the transcript is full");
		transcript->notes[transcript->written++] = (struct note) { line, value, percent };
		return;
	}

	if (transcript->checked++ == transcript->written || note->line != line)
		die("line %d: on the kernel the client went to line %d instead (%s)",
		    line, note->line, current_case);
	if (value != note->value &&
	    (!percent || fabs((double)value - note->value) > llabs(note->value) * percent / 100))
		report(line, what, "%lld on the module, %lld on the kernel", value, note->value);
}

bool follows_6_12(void)
{
	struct utsname system;

	must(uname(&system));
	return default_backend() == ON_MODULE || strverscmp(system.release, "6.12") >= 0;
}

static void on_kernel(void *unused)
{
	must(setenv("SELFTEST_ON_PERF", "1", 1));
	transcript->client();
}

static void on_module(void *unused)
{
	bool module = default_backend() == ON_MODULE;
	__u64 opened = module ? module_info().events_opened : 0;

	transcript->checking = true;
	transcript->client();
	if (module && module_info().events_opened == opened)
		die("the client opened no event on the module");
}

bool backends_agree(void (*client)(void))
{
	char max_rate[32] = "";

	transcript = shared_memory(sizeof(*transcript));
	transcript->client = client;

	/* The kernel lowers its limit for good when samples take long. */
	read_text(MAX_SAMPLE_RATE, max_rate, sizeof(max_rate));
	run_in_child(on_kernel, NULL);
	write_text(MAX_SAMPLE_RATE, max_rate);
	run_in_child(on_module, NULL);
	/* Under SELFTEST_ON_PERF that was the kernel again. */
	write_text(MAX_SAMPLE_RATE, max_rate);

	if (!transcript->written && !transcript->known)
		die("the client noted nothing");
	if (transcript->checked != transcript->written)
		die("the client made %u notes on the kernel and %u on the module",
		    transcript->written, transcript->checked);
	return !transcript->differences;
}
