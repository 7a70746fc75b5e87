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
#include "util/file.h"
#include "util/message.h"
#include "util/parse.h"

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
static int term_value(const char *term, const char *text, __u64 *value)
{
	char *end;

	*value = 1;
	if (!text)
		return 0;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return fail_usage("%s wants a number such as 60 or 0x3c, not '%s'", term, text);
	return 0;
}

/* The value's bits go to those that @format lists, lowest first. */
static int set_bits(struct perf_event_attr *attr, const char *term, const char *text, char *format)
{
	__u64 *field = config_field(attr, strsep(&format, ":")), value;
	int status = term_value(term, text, &value);
	unsigned int width = 0, low, high;
	const char *range;

	if (status)
		return status;
	if (!field || !format)
		return fail("the term '%s' sets a field that pmutap does not know; leave it out",
			    term);
	while ((range = strsep(&format, ","))) {
		int found = sscanf(range, "%u-%u", &low, &high);

		for (unsigned int bit = low; found > 0 && bit <= min(found > 1 ? high : low, 63U);
		     bit++, width++, value >>= 1)
			*field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
	}
	if (value)
		return fail_usage("%s=%s does not fit in that term's %u bit%s", term, text, width,
				  width == 1 ? "" : "s");
	return 0;
}

/* *@known says whether @pmu has such a term. */
static int set_format_term(const char *pmu, const char *term, const char *text,
			   struct perf_event_attr *attr, bool *known)
{
	__u64 *field = config_field(attr, term);
	char *format = field ? NULL : read_entry(pmu, "format/", term);
	int status = 0;

	*known = field || format;
	if (field)
		status = term_value(term, text, field);
	else if (format)
		status = set_bits(attr, term, text, format);
	free(format);
	return status;
}

/* Split off the next "TERM" or "TERM=VALUE", or return NULL. */
static char *next_term(char **rest, char **value)
{
	*value = strsep(rest, ",");
	return strsep(value, "=");
}

/* A term that is "?" is left for the user to give. */
static int set_named_event(const char *pmu, const char *name, struct perf_event_attr *attr,
			   bool *known)
{
	char *lower = xstrdup(name), *terms, *rest, *term, *value;
	int status = 0;

	for (char *c = lower; *c; c++)
		*c = tolower((unsigned char)*c);
	/* NAME.scale and the like describe an event. */
	terms = strchr(name, '.') ? NULL : read_entry(pmu, "events/", lower);
	*known = terms;
	for (rest = terms; !status && (term = next_term(&rest, &value));) {
		bool has_term = true;

		if (!value || strcmp(value, "?"))
			status = set_format_term(pmu, term, value, attr, &has_term);
		*known &= has_term;
	}
	free(terms);
	free(lower);
	return status;
}

/* The terms that belong to perf's syntax, whatever the PMU. */
static int set_common_term(const char *term, const char *value, struct event_spec *spec,
			   bool *known)
{
	uint64_t frequency;
	int status = 0;

	*known = true;
	if (!strcmp(term, "period")) {
		status = term_value(term, value, &spec->period);
		spec->period = spec->period ?: 1;
		spec->frequency = 0;
	} else if (!strcmp(term, "freq")) {
		status = parse_number(term, value, 1, NSEC_PER_SEC, &frequency);
		spec->frequency = frequency;
		spec->period = 0;
	} else if (!strcmp(term, "name") && *value) {
		free(spec->name);
		spec->name = xstrdup(value);
	} else {
		*known = false;
	}
	return status;
}

static int set_term(const char *pmu, const char *term, const char *value, struct event_spec *spec)
{
	bool known;
	int status = set_format_term(pmu, term, value, &spec->attr, &known);
	char *terms;

	if (!status && !known)
		status = value ? set_common_term(term, value, spec, &known) :
				 set_named_event(pmu, term, &spec->attr, &known);
	if (status || known)
		return status;
	terms = join_entries(pmu, "format/", NULL);
	status = fail_usage("%s has no term or event '%s'\nits terms are %s%s\n%s", pmu, term,
			    terms, "config, config1, config2, period, freq and name",
			    "`pmutap list` has its events");
	free(terms);
	return status;
}

static int choose_pmu(const char *pmu, struct event_spec *spec)
{
	char *type = read_entry(pmu, "", "type");

	if (!type) {
		char *pmus = join_entries("", "", is_cpu_pmu);

		pr_error("there is no PMU '%s'; those that pmutap takes here: %ssoftware", pmu,
			 pmus);
		free(pmus);
		return EXIT_USAGE;
	}
	spec->attr.type = strtoul(type, NULL, 10);
	free(type);
	if (!is_cpu_pmu(pmu) && strcmp(pmu, "software"))
		return fail_usage("pmutap takes only the CPU's own PMUs; for '%s', use perf", pmu);
	return 0;
}

int pmu_parse(const char *pmu, const char *terms, struct event_spec *spec)
{
	char *copy = xstrdup(terms), *rest = copy, *term, *value;
	int status = choose_pmu(pmu, spec);

	while (!status && (term = next_term(&rest, &value)))
		status = set_term(pmu, term, value, spec);
	free(copy);
	return status;
}

bool pmu_exists(const char *pmu)
{
	return has_file(pmu, "type");
}

int pmu_set_terms(const char *terms, struct event_spec *spec)
{
	char *copy = xstrdup(terms), *rest = *copy ? copy : NULL, *term, *value;
	int status = 0;

	while (!status && (term = next_term(&rest, &value))) {
		bool known = false;

		if (value)
			status = set_common_term(term, value, spec, &known);
		if (!status && !known)
			status = fail_usage("a named event takes the terms period=, freq= and name=, not '%s'\n%s", term,
					    "a PMU's own terms go with its name, as in cpu/event=0x3c/");
	}
	free(copy);
	return status;
}

/* @spec changes only if @pmu has an event @name, which *@found tells. */
static int find_on_pmu(const char *pmu, const char *name, struct event_spec *spec, bool *found)
{
	struct event_spec tried = {};
	int status = set_named_event(pmu, name, &tried.attr, found);

	if (status || !*found)
		return status;
	*spec = tried;
	return choose_pmu(pmu, spec);
}

int pmu_find(const char *name, struct event_spec *spec, bool *found)
{
	glob_t pmus = entries_of("", "");
	int status = 0;

	*found = false;
	for (size_t i = 0; !status && !*found && i < pmus.gl_pathc; i++)
		if (is_cpu_pmu(pmus.gl_pathv[i]))
			status = find_on_pmu(pmus.gl_pathv[i], name, spec, found);
	globfree(&pmus);
	return status;
}

static int add_events_of(const char *pmu, struct spec_list *list)
{
	glob_t events = entries_of(pmu, "events/");
	int status = 0;

	for (size_t i = 0; !status && i < events.gl_pathc; i++) {
		struct event_spec spec;
		bool found;

		status = find_on_pmu(pmu, events.gl_pathv[i], &spec, &found);
		if (status || !found)
			continue;
		spec.name = xasprintf("%s/%s/", pmu, events.gl_pathv[i]);
		*ARRAY_PUSH(list->specs, list->count, list->capacity) = spec;
	}
	globfree(&events);
	return status;
}

int pmu_add_events(struct spec_list *list)
{
	glob_t pmus = entries_of("", "");
	int status = 0;

	for (size_t i = 0; !status && i < pmus.gl_pathc; i++)
		if (is_cpu_pmu(pmus.gl_pathv[i]))
			status = add_events_of(pmus.gl_pathv[i], list);
	globfree(&pmus);
	return status;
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
char *pmu_cpu_id(int cpu)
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
char *pmu_cpu_id(int cpu)
{
	char *path = xasprintf("/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
	char *id = read_line(path);

	free(path);
	return id;
}
#endif
