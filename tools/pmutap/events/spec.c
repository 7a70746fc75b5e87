// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/pfm.h"
#include "events/pmu.h"
#include "events/spec.h"
#include "events/tracepoints.h"
#include "perfdata/event_name.h"
#include "util/alloc.h"
#include "util/dict.h"
#include "util/message.h"

#define MODIFIERS	"ukHIDpP"
#define PERFS_MODIFIERS	"hGSWebRX"
#define MAX_PRECISE	3

#define HARDWARE(event)	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event, PMUTAP_CLOCK_TIMER }
#define SOFTWARE(event)	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event, PMUTAP_CLOCK_TIMER }
#define CLOCK(source)	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, PMUTAP_CLOCK_##source }

static const struct {
	const char *name, *alias;
	struct {
		__u32 type, config;
		enum pmutap_clock clock;
	};
	const char *about;
} generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "CPU cycles" },
	{ "instructions", "", HARDWARE(INSTRUCTIONS), "instructions retired" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branches retired" },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES), "branches mispredicted" },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES), "cache accesses" },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES), "cache misses" },
	{ "bus-cycles", "", HARDWARE(BUS_CYCLES), "bus cycles" },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES), "cycles at a constant rate" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "cycles with nothing to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "cycles unable to issue" },
	{ "cpu-clock", "", CLOCK(TIMER), "time on a CPU, by a timer" },
	{ "task-clock", "", SOFTWARE(TASK_CLOCK), "a task's time on a CPU" },
	{ "nmi-clock", "", CLOCK(NMI), "time on a CPU, even with interrupts off" },
	{ "wall-clock", "", CLOCK(WALL), "every thread's time, running or not" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "task switches" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "moves between CPUs" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "page faults" },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN), "page faults that read no disk" },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ), "page faults that read the disk" },
	{ "alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS), "unaligned accesses fixed up" },
	{ "emulation-faults", "", SOFTWARE(EMULATION_FAULTS), "instructions emulated" },
};

#define NR_CACHE_KINDS	(PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX)
#define NR_KNOWN	(ARRAY_SIZE(generic_events) + PERF_COUNT_HW_CACHE_MAX * NR_CACHE_KINDS)

/* The generic events and then the cache events, by number. */
static struct event_spec known_event(size_t index)
{
	struct event_spec spec = {};
	size_t cache, operation, result;

	if (index < ARRAY_SIZE(generic_events)) {
		spec.name = xstrdup(generic_events[index].name);
		spec.attr.type = generic_events[index].type;
		spec.attr.config = generic_events[index].config;
		spec.clock = generic_events[index].clock;
		spec.about = generic_events[index].about;
		return spec;
	}
	index -= ARRAY_SIZE(generic_events);
	cache = index / NR_CACHE_KINDS;
	operation = index % NR_CACHE_KINDS / 2;
	result = index % 2;
	spec.attr.type = PERF_TYPE_HW_CACHE;
	spec.attr.config = cache | operation << 8 | result << 16;
	spec.name = xstrdup(event_default_name(&spec.attr));
	return spec;
}

static bool find_known(const char *name, struct event_spec *result)
{
	for (size_t i = 0; i < NR_KNOWN; i++) {
		struct event_spec spec = known_event(i);
		bool found = !strcasecmp(name, spec.name) ||
			     (i < ARRAY_SIZE(generic_events) &&
			      !strcasecmp(name, generic_events[i].alias));

		free(spec.name);
		spec.name = NULL;
		if (found) {
			*result = spec;
			return true;
		}
	}
	return false;
}

static bool find_raw(const char *name, struct perf_event_attr *attr)
{
	size_t digits = strspn(name + 1, "0123456789abcdefABCDEF");

	if (name[0] != 'r' || !digits || digits > 16 || name[1 + digits])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + 1, NULL, 16);
	return true;
}

static bool find_duration(const char *name, struct event_spec *spec)
{
	if (strcmp(name, "duration_time"))
		return false;
	*spec = (struct event_spec){ .attr = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY }, .is_duration = true };
	return true;
}

static bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIERS)];
}

static int apply_modifiers(struct event_spec *spec, const char *modifiers)
{
	if (strpbrk(modifiers, "uk")) {
		spec->modes_given = true;
		spec->attr.exclude_user = !strchr(modifiers, 'u');
		spec->attr.exclude_kernel = !strchr(modifiers, 'k');
		spec->attr.exclude_hv = 1;
	}
	spec->attr.exclude_idle |= !!strchr(modifiers, 'I');
	spec->attr.pinned |= !!strchr(modifiers, 'D');
	spec->most_precise |= !!strchr(modifiers, 'P');
	if (spec->most_precise) {
		spec->attr.precise_ip = spec_is_hardware(spec) ? MAX_PRECISE : 0;
		return 0;
	}
	for (const char *p = modifiers; (p = strchr(p, 'p')); p++) {
		if (spec->attr.precise_ip == MAX_PRECISE)
			return fail_usage("the most precise is :ppp, not :%s", modifiers);
		spec->attr.precise_ip++;
	}
	return 0;
}

static void add_modifier_to_name(struct event_spec *spec, char modifier)
{
	const char *mark = strrchr(spec->name, ':') ?: strrchr(spec->name, '/');
	bool has_place = mark && (!mark[1] || are_modifiers(mark + 1));
	char *name = xasprintf("%s%s%c", spec->name, has_place ? "" : ":", modifier);

	free(spec->name);
	spec->name = name;
}

/* Only a leader can be pinned, and an event's own modes and precision go before its group's. */
static int modify_member(struct event_spec *spec, const char *modifiers)
{
	char *own = xcalloc(strlen(modifiers) + 1, 1);
	int status;

	for (const char *modifier = modifiers; *modifier; modifier++) {
		if ((*modifier == 'D' && spec->follower) ||
		    (*modifier == 'p' && (spec->attr.precise_ip || !spec_is_hardware(spec))) ||
		    (strchr("uk", *modifier) && spec->modes_given))
			continue;
		own[strlen(own)] = *modifier;
		add_modifier_to_name(spec, *modifier);
	}
	status = apply_modifiers(spec, own);
	free(own);
	return status;
}

/* *@text follows the group that ends @list.  Apply its ":MODIFIERS", if any, and move past them. */
static int modify_group(struct spec_list *list, const char **text)
{
	size_t length = **text == ':' ? strspn(*text + 1, MODIFIERS) : 0, i = list->count;
	char *modifiers;
	int status;

	if (!length)
		return 0;
	modifiers = xstrndup(*text + 1, length);
	do
		status = modify_member(&list->specs[--i], modifiers);
	while (!status && list->specs[i].follower);
	free(modifiers);
	*text += 1 + length;
	return status;
}

static int refuse_modifiers(const char *text)
{
	return fail_usage("the modifiers of an event are u, k, H, I, D, p and P, not '%s'", text);
}

static int refuse_name(const char *name)
{
	const char *colon = strchr(name, ':'), *problem = colon ? tracefs_problem() : NULL;

	if (colon && find_known(intern_printf("%.*s", (int)(colon - name), name), &(struct event_spec){}))
		return refuse_modifiers(colon + 1);
	if (problem)
		return fail("there is no event '%s', unless it is a tracepoint: %s", name, problem);
	return fail_usage("there is no event '%s'\n%s", name,
			  "`pmutap list WORD` has the names; rHEX is a raw event; :" MODIFIERS " are the modifiers");
}

/* "NAME" or "NAME:MODIFIERS", where NAME may match many tracepoints. */
static int parse_named(char *name, struct spec_list *list, const char **modifiers)
{
	char *colon = strrchr(name, ':');
	struct event_spec spec = {};
	size_t before = list->count;
	bool found;
	int status;

	if (colon && are_modifiers(colon + 1)) {
		*colon = '\0';
		*modifiers = colon + 1;
	}
	status = tracepoints_add(list, name);
	if (status || list->count > before)
		return status;
	if (!*name)
		return refuse_name(name);
	found = find_known(name, &spec) || find_raw(name, &spec.attr) || find_duration(name, &spec);
	status = found ? 0 : pmu_find(name, &spec, &found);
	if (status)
		return status;
	if (!found && !pfm_find(name, &spec.attr))
		return refuse_name(name);
	*ARRAY_PUSH(list->specs, list->count, list->capacity) = spec;
	return 0;
}

static int parse_named_terms(char *name, const char *terms, struct spec_list *list)
{
	size_t first = list->count;
	const char *unused;
	int status = parse_named(name, list, &unused);

	for (size_t i = first; !status && i < list->count; i++)
		status = pmu_set_terms(terms, &list->specs[i]);
	return status;
}

/* Whether @name, before a slash, is an event's.  If it is neither that nor a PMU's, it is taken for a PMU's. */
static bool is_event_name(const char *name)
{
	struct event_spec spec = {};
	bool found;

	if (pmu_exists(name) || !*name)
		return false;
	return strchr(name, ':') || find_known(name, &spec) || find_raw(name, &spec.attr) ||
	       (!pmu_find(name, &spec, &found) && found) || pfm_find(name, &spec.attr);
}

/* "PMU/TERMS/MODIFIERS" or "NAME/TERMS/MODIFIERS" */
static int parse_terms(char *text, struct spec_list *list, const char **modifiers)
{
	char *pmu = strsep(&text, "/"), *terms = strsep(&text, "/");
	struct event_spec *spec;

	if (!text)
		return fail_usage("the event '%s/%s' lacks its closing /", pmu, terms);
	text += *text == ':';
	if (*text && !are_modifiers(text))
		return refuse_modifiers(text);
	*modifiers = text;
	if (is_event_name(pmu))
		return parse_named_terms(pmu, terms, list);
	spec = ARRAY_PUSH(list->specs, list->count, list->capacity);
	*spec = (struct event_spec){};
	return pmu_parse(pmu, terms, spec);
}

/* Add the events that the @length bytes at @text name. */
static int parse_event(struct spec_list *list, const char *text, size_t length)
{
	char *copy = xstrndup(text, length);
	const char *modifiers = "";
	size_t first = list->count;
	int status = (strchr(copy, '/') ? parse_terms : parse_named)(copy, list, &modifiers);

	for (size_t i = first; !status && i < list->count; i++) {
		struct event_spec *spec = &list->specs[i];

		if (spec->tracepoint && !spec->name)
			spec->name = xasprintf("%s%s%s", spec->tracepoint, *modifiers ? ":" : "",
					       modifiers);
		else if (!spec->name)
			spec->name = xstrndup(text, length);
		status = apply_modifiers(spec, modifiers);
	}
	free(copy);
	return status;
}

/* A comma between a PMU's slashes parts terms, not events. */
static size_t event_length(const char *text)
{
	const char *end = text + strcspn(text, ",{}/");

	if (*end == '/')
		end = strchrnul(end + 1, '/');
	return end - text + strcspn(end, ",{}");
}

int spec_list_parse(struct spec_list *list, const char *whole)
{
	const char *text = whole;
	bool in_group = false;
	int status;

	do {
		size_t first = list->count, length;
		bool opens_group = !in_group && *text == '{';

		in_group |= opens_group;
		text += opens_group;
		length = event_length(text);
		status = parse_event(list, text, length);
		if (status)
			return status;
		for (size_t i = first + opens_group; i < list->count; i++)
			list->specs[i].follower = in_group;
		text += length;
		if (in_group && *text == '}') {
			in_group = false;
			text++;
			status = modify_group(list, &text);
			if (status)
				return status;
		}
		if (*text ? *text != ',' : in_group)
			return fail_usage("cannot read the events '%s'; a group is written {a,b} or {a,b}:u",
					  whole);
	} while (*text++);
	return 0;
}

/* @text is one event, or what follows a group's closing brace. */
static const char *only_in_perf(const char *text)
{
	const char *slash = strrchr(text, '/'), *mark = strrchr(slash ?: text, ':') ?: slash;
	const char *modifier = mark ? strpbrk(mark, PERFS_MODIFIERS) : NULL;

	if (!strcmp(text, "user_time") || !strcmp(text, "system_time"))
		return intern_printf("event %s", text);
	if (!modifier || mark[1 + strspn(mark + 1, MODIFIERS PERFS_MODIFIERS)])
		return NULL;
	if (!slash && mark > text && !is_event_name(intern_printf("%.*s", (int)(mark - text), text)))
		return NULL;
	return intern_printf("modifier :%c", *modifier);
}

const char *spec_only_in_perf(const char *text)
{
	const char *found = NULL;

	while (!found && *text) {
		size_t length = event_length(text);

		found = only_in_perf(intern_printf("%.*s", (int)length, text));
		text += length ?: 1;
	}
	return found;
}

void spec_list_add_known(struct spec_list *list)
{
	for (size_t i = 0; i < NR_KNOWN; i++)
		*ARRAY_PUSH(list->specs, list->count, list->capacity) = known_event(i);
}

void spec_list_free(struct spec_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->specs[i].name);
		free(list->specs[i].tracepoint);
	}
	free(list->specs);
	*list = (struct spec_list){};
}

void spec_default_mode(struct event_spec *spec, const char *mode)
{
	if (mode && !spec->is_duration)
		modify_member(spec, mode);
}

void spec_restrict_to_user(struct event_spec *spec)
{
	add_modifier_to_name(spec, 'u');
	spec->attr.exclude_kernel = 1;
	spec->attr.exclude_hv = 1;
	spec->attr.exclude_callchain_kernel = !!(spec->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
}
