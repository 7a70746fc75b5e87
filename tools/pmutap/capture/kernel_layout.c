// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "capture/kernel_layout.h"
#include "util/alloc.h"
#include "util/file.h"

/* Finding where its code really ends would mean reading all of kallsyms. */
#define KERNEL_SIZE_BOUND	(512 << 20)

/* Both symbols come within the first few hundred lines. */
static __u64 find_kernel_start(const char **symbol)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	__u64 address, start = 0;
	char name[16];

	if (!file)
		return 0;
	while (fscanf(file, "%llx %*c %15s%*[^\n]", &address, name) == 2) {
		if (start && address != start)
			break;
		if (strcmp(name, "_text") && strcmp(name, "_stext"))
			continue;
		*symbol = strcmp(name, "_text") ? "_stext" : "_text";
		start = address;
		if (!start || !strcmp(name, "_text"))
			break;
	}
	fclose(file);
	return start;
}

/* Whether the file name that ends at @end is that of @module, which has _ for -. */
static bool is_file_of(const char *line, const char *end, const char *module)
{
	size_t length = strlen(module);
	const char *name = end - length;

	if ((size_t)(end - line) <= length || name[-1] != '/')
		return false;
	for (size_t i = 0; i < length; i++)
		if ((name[i] == '-' ? '_' : name[i]) != module[i])
			return false;
	return true;
}

/* perf finds a module's symbols reliably only if it is told the file. */
static void name_module_files(struct kernel_part *modules, size_t count)
{
	char *path, *index, *rest, *line;
	struct utsname system;

	uname(&system);
	path = xasprintf("/lib/modules/%s/modules.dep", system.release);
	index = read_file(path, NULL);
	for (rest = index; (line = strsep(&rest, "\n"));) {
		const char *suffix;

		*strchrnul(line, ':') = '\0';
		suffix = strstr(line, ".ko");
		for (size_t i = 0; suffix && i < count; i++) {
			if (!is_file_of(line, suffix, modules[i].name))
				continue;
			free(modules[i].name);
			modules[i].name = xasprintf("/lib/modules/%s/%s", system.release, line);
		}
	}
	for (size_t i = 0; i < count; i++) {
		char *name = modules[i].name;

		if (*name != '/') {
			modules[i].name = xasprintf("[%s]", name);
			free(name);
		}
	}
	free(index);
	free(path);
}

static bool has_loaded(const struct kernel_layout *layout, const struct kernel_part *wanted)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct kernel_part *part = &layout->parts[i];

		if (!part->gone && part->start == wanted->start &&
		    !strcmp(part->module, wanted->module))
			return true;
	}
	return false;
}

/* Only their names and places, which is quick. */
static struct kernel_layout read_modules(void)
{
	char *text = read_file("/proc/modules", NULL), *rest = text, *line;
	struct kernel_layout loaded = {};

	while ((line = strsep(&rest, "\n"))) {
		struct kernel_part part = {};
		char state[16];

		/* One that is still loading may have no build id to show yet. */
		if (sscanf(line, "%63s %llu %*s %*s %15s %llx", part.module, &part.size, state,
			   &part.start) == 4 && part.start && strcmp(state, "Loading"))
			*ARRAY_PUSH(loaded.parts, loaded.count, loaded.capacity) = part;
	}
	free(text);
	return loaded;
}

/* A module's size includes data that lies elsewhere, so it may reach into the next. */
static void remove_overlaps(struct kernel_layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		struct kernel_part *part = &layout->parts[i];

		for (size_t j = 0; j < layout->count; j++)
			if (!layout->parts[j].gone && layout->parts[j].start > part->start)
				part->size = min(part->size, layout->parts[j].start - part->start);
	}
}

void kernel_layout_update(struct kernel_layout *layout)
{
	size_t known = layout->count;
	struct kernel_layout loaded;

	if (!known)
		return;
	loaded = read_modules();
	for (size_t i = 1; i < known; i++)
		layout->parts[i].gone |= !has_loaded(&loaded, &layout->parts[i]);
	for (size_t i = 0; i < loaded.count; i++) {
		struct kernel_part part = loaded.parts[i];

		if (has_loaded(layout, &part))
			continue;
		part.name = xstrdup(part.module);
		build_id_of_kernel(part.module, &part.id);
		*ARRAY_PUSH(layout->parts, layout->count, layout->capacity) = part;
	}
	free(loaded.parts);
	if (layout->count == known)
		return;
	name_module_files(layout->parts + known, layout->count - known);
	remove_overlaps(layout);
}

void kernel_layout_read(struct kernel_layout *layout)
{
	struct kernel_part kernel = { .size = KERNEL_SIZE_BOUND };

	*layout = (struct kernel_layout){};
	kernel.start = find_kernel_start(&layout->symbol);
	if (!kernel.start)
		return;
	kernel.name = xstrdup(PERFDATA_KERNEL_NAME);
	build_id_of_kernel(NULL, &kernel.id);
	*ARRAY_PUSH(layout->parts, layout->count, layout->capacity) = kernel;
	kernel_layout_update(layout);
}

void kernel_layout_free(struct kernel_layout *layout)
{
	for (size_t i = 0; i < layout->count; i++)
		free(layout->parts[i].name);
	free(layout->parts);
	*layout = (struct kernel_layout){};
}

char *kernel_layout_stamp(const struct kernel_layout *layout)
{
	unsigned long checksum = 0;

	for (size_t i = 0; i < layout->count; i++) {
		const struct kernel_part *part = &layout->parts[i];
		char hex[BUILD_ID_HEX_SIZE];
		char *line = xasprintf("%llx %s %s%s\n", part->start, build_id_hex(&part->id, hex),
				       part->name, part->gone ? " gone" : "");

		checksum = crc32_z(checksum, (const void *)line, strlen(line));
		free(line);
	}
	return xasprintf("%zu parts, checksum %08lx\n", layout->count, checksum);
}
