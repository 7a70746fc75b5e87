// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PMU's directory has its type, a file in format/ that says which bits each
 * term sets ("config:0-7,32-35"), and a file in events/ with the terms of each
 * named event ("event=0x3c,umask=0x00").
 */
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "events/pmu.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/file.h"
#include "util/message.h"
#include "util/option.h"

#define PMU_DIR	"/sys/bus/event_source/devices"

static bool has_file(const char *pmu, const char *file)
{
	char *path = xasprintf(PMU_DIR "/%s/%s", pmu, file);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

/* The first line of a file in @dir, which is empty or ends in a slash; or NULL. */
static char *read_entry(const char *pmu, const char *dir, const char *name)
{
	char *path = xasprintf(PMU_DIR "/%s/%s%s", pmu, dir, name), *text = read_line(path);

	free(path);
	return text;
}

/* The others count for a whole package or device, or in units that need scaling. */
static bool is_cpu_pmu(const char *pmu)
{
	return (!strcmp(pmu, "cpu") || has_file(pmu, "cpus")) && has_file(pmu, "type");
}

/* Call globfree() on the result.  Its entries are cut down to their last component. */
static glob_t entries_of(const char *pmu, const char *dir)
{
	char *pattern = xasprintf(PMU_DIR "/%s/%s*", pmu, dir);
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = basename(found.gl_pathv[i]);

		memmove(found.gl_pathv[i], name, strlen(name) + 1);
	}
	free(pattern);
	return found;
}

/* For a message: "a, b, ", of the entries that @wanted accepts, or of all. */
static char *join_entries(const char *pmu, const char *dir, bool (*wanted)(const char *))
{
	glob_t entries = entries_of(pmu, dir);
	char *text = xstrdup("");

	for (size_t i = 0; i < entries.gl_pathc; i++) {
		char *shorter = text;

		if (wanted && !wanted(entries.gl_pathv[i]))
			continue;
		text = xasprintf("%s%s, ", shorter, entries.gl_pathv[i]);
		free(shorter);
	}
	globfree(&entries);
	return text;
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* A term without a value is a flag. */
static __u64 term_value(const char *term, const char *text)
{
	__u64 value;
	char *end;

	if (!text)
		return 1;
	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno)
		die_usage("%s wants a number such as 60 or 0x3c, not '%s'", term, text);
	return value;
}

/* The value's bits go to those that @format lists, lowest first. */
static void set_bits(struct perf_event_attr *attr, const char *term, const char *text, char *format)
{
	__u64 *field = config_field(attr, strsep(&format, ":")), value = term_value(term, text);
	unsigned int width = 0, low, high;
	const char *range;

	if (!field || !format)
		die("the term '%s' sets a field that pmutap does not know; leave it out", term);
	while ((range = strsep(&format, ","))) {
		int found = sscanf(range, "%u-%u", &low, &high);

		for (unsigned int bit = low; found > 0 && bit <= min(found > 1 ? high : low, 63U);
		     bit++, width++, value >>= 1)
			*field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
	}
	if (value)
		die_usage("%s=%s does not fit in that term's %u bit%s", term, text, width,
			  width == 1 ? "" : "s");
}

static bool set_format_term(const char *pmu, const char *term, const char *text,
			    struct perf_event_attr *attr)
{
	__u64 *field = config_field(attr, term);
	char *format = field ? NULL : read_entry(pmu, "format/", term);
	bool known = field || format;

	if (field)
		*field = term_value(term, text);
	else if (format)
		set_bits(attr, term, text, format);
	free(format);
	return known;
}

/* Split off the next "TERM" or "TERM=VALUE", or return NULL. */
static char *next_term(char **rest, char **value)
{
	*value = strsep(rest, ",");
	return strsep(value, "=");
}

/* A term that is "?" is left for the user to give. */
static bool set_named_event(const char *pmu, const char *name, struct perf_event_attr *attr)
{
	char *lower = xstrdup(name), *terms, *rest, *term, *value;
	bool known;

	for (char *c = lower; *c; c++)
		*c = tolower((unsigned char)*c);
	/* NAME.scale and the like describe an event. */
	terms = strchr(name, '.') ? NULL : read_entry(pmu, "events/", lower);
	known = terms;
	for (rest = terms; (term = next_term(&rest, &value));)
		if (!value || strcmp(value, "?"))
			known &= set_format_term(pmu, term, value, attr);
	free(terms);
	free(lower);
	return known;
}

static bool set_own_term(const char *term, const char *value, struct event_spec *spec)
{
	if (!strcmp(term, "period")) {
		spec->period = term_value(term, value) ?: 1;
		spec->frequency = 0;
	} else if (!strcmp(term, "freq")) {
		spec->frequency = option_number(term, value, 1, NSEC_PER_SEC);
		spec->period = 0;
	} else if (!strcmp(term, "name") && *value) {
		free(spec->name);
		spec->name = xstrdup(value);
	} else {
		return false;
	}
	return true;
}

static void choose_pmu(const char *pmu, struct event_spec *spec)
{
	char *type = read_entry(pmu, "", "type");

	if (!type)
		die_usage("there is no PMU '%s'; those that pmutap takes here: %ssoftware", pmu,
			  join_entries("", "", is_cpu_pmu));
	if (!is_cpu_pmu(pmu) && strcmp(pmu, "software"))
		die_usage("pmutap takes only the CPU's own PMUs; for '%s', use perf", pmu);
	spec->attr.type = strtoul(type, NULL, 10);
	free(type);
}

void pmu_parse(const char *pmu, const char *terms, struct event_spec *spec)
{
	char *copy = xstrdup(terms), *rest = copy, *term, *value;

	choose_pmu(pmu, spec);
	while ((term = next_term(&rest, &value))) {
		if (set_format_term(pmu, term, value, &spec->attr) ||
		    (value ? set_own_term(term, value, spec) :
			     set_named_event(pmu, term, &spec->attr)))
			continue;
		die_usage("%s has no term or event '%s'\nits terms are %s%s\n%s", pmu, term,
			  join_entries(pmu, "format/", NULL),
			  "config, config1, config2, period, freq and name",
			  "`pmutap list` has its events");
	}
	free(copy);
}

bool pmu_find(const char *name, struct event_spec *spec)
{
	glob_t pmus = entries_of("", "");
	bool found = false;

	for (size_t i = 0; !found && i < pmus.gl_pathc; i++) {
		struct event_spec tried = {};

		found = is_cpu_pmu(pmus.gl_pathv[i]) &&
			set_named_event(pmus.gl_pathv[i], name, &tried.attr);
		if (found) {
			choose_pmu(pmus.gl_pathv[i], &tried);
			*spec = tried;
		}
	}
	globfree(&pmus);
	return found;
}

static void add_events_of(const char *pmu, struct spec_list *list)
{
	glob_t events = entries_of(pmu, "events/");

	for (size_t i = 0; i < events.gl_pathc; i++) {
		struct event_spec spec = {};

		if (!set_named_event(pmu, events.gl_pathv[i], &spec.attr))
			continue;
		choose_pmu(pmu, &spec);
		spec.name = xasprintf("%s/%s/", pmu, events.gl_pathv[i]);
		*ARRAY_PUSH(list->specs, list->count, list->capacity) = spec;
	}
	globfree(&events);
}

void pmu_add_events(struct spec_list *list)
{
	glob_t pmus = entries_of("", "");

	for (size_t i = 0; i < pmus.gl_pathc; i++)
		if (is_cpu_pmu(pmus.gl_pathv[i]))
			add_events_of(pmus.gl_pathv[i], list);
	globfree(&pmus);
}

size_t pmu_for_each(void (*fn)(const char *name, __u32 type, void *context), void *context)
{
	glob_t pmus = entries_of("", "");
	size_t count = 0;

	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		char *type = read_entry(pmus.gl_pathv[i], "", "type");

		if (type)
			fn(pmus.gl_pathv[i], strtoul(type, NULL, 10), context);
		count += !!type;
		free(type);
	}
	globfree(&pmus);
	return count;
}

#ifdef __x86_64__
char *pmu_cpu_id(void)
{
	unsigned int vendor[4] = {}, signature, family, model, unused;

	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	return xasprintf("%s,%u,%u,%u", (char *)vendor, family, model, signature & 0xf);
}
#else
char *pmu_cpu_id(void)
{
	struct cpu_list online = cpus_online();
	char *path = xasprintf("/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			       online.cpus[0]);
	char *id = read_line(path);

	free(path);
	free(online.cpus);
	return id;
}
#endif
