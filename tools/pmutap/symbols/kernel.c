// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "symbols/kernel.h"
#include "symbols/locate.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"

#define SMALLEST_PAGE	4096ULL

bool kernel_is_running(const struct kernel *kernel)
{
	struct build_id running;
	struct utsname system;

	if (kernel->id.size)
		return build_id_of_kernel(NULL, &running) && build_id_equal(&running, &kernel->id);
	return !kernel->release || (!uname(&system) && !strcmp(system.release, kernel->release));
}

static char *path_of_list(const struct kernel *kernel, enum kernel_list which)
{
	switch (which) {
	case KERNEL_LIST_GIVEN:
		return kernel->given_list ? xstrdup(kernel->given_list) : NULL;
	case KERNEL_LIST_CACHED:
		return kernel->anchor_address ? locate_in_cache(&kernel->id, "/kallsyms") : NULL;
	default:
		return kernel_is_running(kernel) ? xstrdup("/proc/kallsyms") : NULL;
	}
}

/* What to add to a recorded address to get the one in @list. */
static uint64_t slide(const struct kernel *kernel, const struct kallsyms *list)
{
	return kernel->anchor_address && list->anchor ? list->anchor - kernel->anchor_address : 0;
}

static const struct kallsyms *get_list(struct kernel *kernel, enum kernel_list which)
{
	struct kallsyms *list = &kernel->lists[which];
	FILE *file;
	char *path;

	/* The files of a rotating series share their lists, which are slow to read. */
	if (kernel->listed_id.size && (!build_id_equal(&kernel->listed_id, &kernel->id) ||
				       kernel->listed_anchor != kernel->anchor))
		kernel_forget_lists(kernel);
	if (kernel->tried[which])
		return list;
	kernel->tried[which] = true;
	path = path_of_list(kernel, which);
	file = path ? open_kallsyms(path) : NULL;
	kallsyms_read(list, file, kernel->anchor);
	/* With no build id, only lying at the same address shows it to be the same kernel. */
	if (which == KERNEL_LIST_RUNNING && !kernel->id.size && slide(kernel, list))
		kallsyms_free(list);
	if (file)
		fclose(file);
	free(path);
	return list;
}

static const char *find_in_core(struct kernel *kernel, uint64_t address, uint64_t *offset)
{
	/* The running kernel comes last, since it is slow to list its symbols. */
	for (int which = 0; which < NR_KERNEL_LISTS; which++) {
		const struct kallsyms *list = get_list(kernel, which);
		const char *module, *name;

		if (!list->symbols.count)
			continue;
		name = kallsyms_find(list, address + slide(kernel, list), &module, offset);
		/* A module that the recording missed is right only in the same boot. */
		return name && (!*module || !slide(kernel, list)) ? name : NULL;
	}
	return NULL;
}

static bool another_is_loaded(const struct kernel_module *module)
{
	struct build_id loaded;

	return module->id.size && build_id_of_kernel(module->name, &loaded) &&
	       !build_id_equal(&loaded, &module->id);
}

static const char *find_in_module(struct kernel *kernel, const struct kernel_module *module,
				  uint64_t address, uint64_t *offset)
{
	/* Nothing says which build of a module the cached list has, so that comes last. */
	static const enum kernel_list order[] = {
		KERNEL_LIST_GIVEN, KERNEL_LIST_RUNNING, KERNEL_LIST_CACHED,
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		const struct kallsyms *list = get_list(kernel, order[i]);
		uint64_t first = kallsyms_module_start(list, module->name);
		const char *owner, *name;

		if (!first)
			continue;
		if (order[i] == KERNEL_LIST_RUNNING && another_is_loaded(module))
			return NULL;
		/* It was loaded elsewhere, but it starts a page wherever it is. */
		if (slide(kernel, list) || first < module->start || first >= module->end)
			address += (first & -SMALLEST_PAGE) - (module->start & -SMALLEST_PAGE);
		name = kallsyms_find(list, address, &owner, offset);
		return name && !strcmp(owner, module->name) ? name : NULL;
	}
	return NULL;
}

const char *kernel_function(struct kernel *kernel, const struct kernel_module *module,
			    uint64_t address, uint64_t *offset)
{
	return module ? find_in_module(kernel, module, address, offset) : find_in_core(kernel, address, offset);
}

bool kernel_has_list(struct kernel *kernel, enum kernel_list which)
{
	return get_list(kernel, which)->symbols.count;
}

void kernel_restart(struct kernel *kernel)
{
	if (!kernel->id.size)
		kernel_forget_lists(kernel);
	if (!kernel->listed_id.size) {
		kernel->listed_id = kernel->id;
		kernel->listed_anchor = kernel->anchor;
	}
	kernel->id = (struct build_id){};
	kernel->release = NULL;
	kernel->anchor = NULL;
	kernel->anchor_address = 0;
}

void kernel_forget_lists(struct kernel *kernel)
{
	kernel_free(kernel);
	memset(kernel->tried, 0, sizeof(kernel->tried));
	kernel->listed_id = (struct build_id){};
}

void kernel_free(struct kernel *kernel)
{
	for (int which = 0; which < NR_KERNEL_LISTS; which++)
		kallsyms_free(&kernel->lists[which]);
}
