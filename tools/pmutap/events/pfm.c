// SPDX-License-Identifier: GPL-2.0-only
/*
 * libpfm4 is loaded on first use: relocating its tables would take longer than
 * all the rest of a short recording.
 */
#include "events/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>

#include "util/alloc.h"

static void *library;

#define CALL(function, ...)	(((typeof(function) *)dlsym(library, #function))(__VA_ARGS__))

bool pfm_available(void)
{
	static bool tried, ready;

	if (!tried) {
		tried = true;
		library = dlopen("libpfm.so.4", RTLD_LAZY);
		ready = library && CALL(pfm_initialize) == PFM_SUCCESS;
	}
	return ready;
}

bool pfm_find(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr found = { .size = sizeof(found) };
	pfm_perf_encode_arg_t arg = { .attr = &found, .size = sizeof(arg) };

	if (!pfm_available() || CALL(pfm_get_os_event_encoding, name, PFM_PLM0 | PFM_PLM3,
				     PFM_OS_PERF_EVENT, &arg) != PFM_SUCCESS)
		return false;
	/* It knows tracepoints too, but they must come with their formats. */
	if (found.type == PERF_TYPE_TRACEPOINT)
		return false;
	attr->type = found.type;
	attr->config = found.config;
	attr->config1 = found.config1;
	attr->exclude_user = found.exclude_user;
	attr->exclude_kernel = found.exclude_kernel;
	return true;
}

static void visit_event(int index, void (*fn)(const char *, const char *, void *), void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (CALL(pfm_get_event_info, index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char *name;

		if (CALL(pfm_get_event_attr_info, index, i, PFM_OS_PERF_EVENT, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		name = xasprintf("%s:%s", event.name, mask.name);
		fn(name, mask.desc, context);
		free(name);
		has_masks = true;
	}
	if (!has_masks)
		fn(event.name, event.desc, context);
}

bool pfm_for_each(void (*fn)(const char *name, const char *about, void *context), void *context)
{
	bool known = false;

	if (!pfm_available())
		return false;
	/* The installed library may know more PMUs than its header did. */
	for (int id = PFM_PMU_NONE; id < 4 * PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (CALL(pfm_get_pmu_info, id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int i = pmu.first_event; i != -1; i = CALL(pfm_get_event_next, i))
			visit_event(i, fn, context);
		known = true;
	}
	return known;
}
