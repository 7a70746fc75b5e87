// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/interrupts.h"
#include "events/pmu.h"
#include "util/file.h"

static bool has_line(const char *path, const char *first, const char *second)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char *line = NULL;
	size_t size;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, first) && strstr(line, second);
	free(line);
	fclose(file);
	return found;
}

/* The kernel's configuration may not be installed, but anyone can read its symbols' names. */
static bool kernel_has(const char *function)
{
	return has_line("/proc/kallsyms", " t ", function);
}

static bool pseudo_nmi_asked_for(void)
{
	static const char parameter[] = "irqchip.gicv3_pseudo_nmi=";
	char *line = read_line("/proc/cmdline");
	bool on = false;

	for (const char *at = line; at && (at = strstr(at, parameter));) {
		at += strlen(parameter);
		on = (*at && strchr("1yYtT", *at)) || !strncasecmp(at, "on", 2);
	}
	free(line);
	return on;
}

/* Only the kernel's own driver can ask for a pseudo-NMI, and the module shares that. */
static bool has_pseudo_nmi(void)
{
	return pseudo_nmi_asked_for() && has_line("/proc/interrupts", "GICv3", "arm-pmu") &&
	       kernel_has("can_use_gic_priorities");
}

enum source_kind pmu_interrupt(void)
{
	static enum source_kind known;

	if (!known)
		known = ON_X86 || has_pseudo_nmi() ? SOURCE_NMI : SOURCE_MASKABLE;
	return known;
}

enum source_kind interrupt_of(const struct spec_list *events)
{
	enum source_kind kind = SOURCE_UNKNOWN;

	for (size_t i = 0; i < events->count && kind != SOURCE_MASKABLE; i++) {
		const struct event_spec *spec = &events->specs[i];

		if (spec_is_hardware(spec))
			kind = pmu_interrupt();
		else if (spec_is_clock(spec))
			kind = spec->clock == PMUTAP_CLOCK_NMI ? SOURCE_NMI : SOURCE_MASKABLE;
	}
	return kind;
}

/* In the other kind the CPUs watch each other. */
bool watchdog_wants_counter(void)
{
	return read_number("/proc/sys/kernel/nmi_watchdog", 0) &&
	       read_number("/proc/sys/kernel/watchdog_thresh", 0) &&
	       kernel_has("watchdog_overflow_callback");
}
