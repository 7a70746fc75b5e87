// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "perfdata/event_name.h"
#include "util/dict.h"

#define NAME_IN(names, index)	((index) < ARRAY_SIZE(names) ? (names)[index] : NULL)

static const char * const hardware[] = {
	"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
	"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};

static const char * const software[] = {
	"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
	"bpf-output", "cgroup-switches",
};

static const char *cache_name(uint32_t config)
{
	static const char * const caches[] = {
		"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
	};
	static const char * const accesses[] = { "loads", "stores", "prefetches" };
	static const char * const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	uint32_t operation = config >> 8 & 0xff, result = config >> 16;
	const char *cache = NAME_IN(caches, config & 0xff);
	const char *kind = result ? NAME_IN(misses, operation) : NAME_IN(accesses, operation);

	if (!cache || !kind || result > PERF_COUNT_HW_CACHE_RESULT_MISS)
		return NULL;
	return intern_printf("%s-%s", cache, kind);
}

/* The upper half of a generic event's config may name the PMU of one kind of core. */
static const char *bare_name(const struct perf_event_attr *attr)
{
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return NAME_IN(hardware, (uint32_t)attr->config);
	case PERF_TYPE_HW_CACHE:
		return cache_name(attr->config);
	case PERF_TYPE_SOFTWARE:
		return NAME_IN(software, attr->config);
	case PERF_TYPE_TRACEPOINT:
		return intern_printf("tracepoint-%llu", attr->config);
	case PERF_TYPE_RAW:
		return intern_printf("r%llx", attr->config);
	case PERF_TYPE_BREAKPOINT:
		return intern_printf("mem:%#llx", attr->bp_addr);
	default:
		return NULL;
	}
}

const char *event_default_name(const struct perf_event_attr *attr)
{
	const char *mode = attr->exclude_kernel == attr->exclude_user ? "" :
			   attr->exclude_kernel ? "u" : "k";
	const char *name = bare_name(attr);

	if (!name)
		return intern_printf("type%u/config=%#llx/%s", attr->type, attr->config, mode);
	return intern_printf("%s%s%s", name, *mode ? ":" : "", mode);
}

static bool is_on_a_core(const char *name, const struct perf_event_attr *attr)
{
	static const char * const prefixes[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* One number may select different things on different cores. */
static bool is_number(const char *term)
{
	size_t length = strcspn(term, ",/:");

	return memchr(term, '=', length) ||
	       (*term == 'r' && 1 + strspn(term + 1, "0123456789abcdefABCDEFx") == length);
}

const char *event_common_name(const char *name, const struct perf_event_attr *attr)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/'), *modifiers;

	if (open == close || !is_on_a_core(name, attr) || is_number(open + 1))
		return intern(name);
	modifiers = close + 1 + (close[1] == ':');
	return intern_printf("%.*s%s%s", (int)(close - open - 1), open + 1, *modifiers ? ":" : "",
			     modifiers);
}

static bool starts_with_term(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);

	return length && !strncmp(name, wanted, length) &&
	       (wanted[length - 1] == '/' || strchr(":/,", name[length]));
}

bool event_name_matches(const char *name, const char *wanted)
{
	const char *inner = strchr(name, '/');

	return starts_with_term(name, wanted) || (inner && starts_with_term(inner + 1, wanted));
}
