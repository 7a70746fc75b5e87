// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracepoint's directory, events/SYSTEM/NAME, has the "id" by which it is
 * opened and the "format" of its samples' raw data.
 */
#include <errno.h>
#include <glob.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/tracepoints.h"
#include "perfdata/format.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

#define USUAL_PLACE	"/sys/kernel/tracing"

/* A mount that is attached nowhere, and so goes away with us.  It takes CAP_SYS_ADMIN. */
static char *mount_privately(void)
{
	int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), root = -1;

	if (context < 0)
		return NULL;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);
	return root < 0 ? NULL : xasprintf("/proc/self/fd/%d", root);
}

/* Where tracefs is, or NULL. */
static const char *tracefs(void)
{
	static const char *found;

	if (found)
		return found;
	if (!access(USUAL_PLACE "/events", F_OK) || errno == EACCES)
		found = USUAL_PLACE;
	else
		found = mount_privately();
	return found;
}

/* A file of tracefs, to be freed, or NULL. */
static char *read_entry(const char *name, size_t *size)
{
	char *path = xasprintf("%s/%s", tracefs(), name), *text = read_file(path, size);

	free(path);
	return text;
}

/* The same for one of the files of the tracepoint "SYSTEM:NAME". */
static char *read_of_tracepoint(const char *tracepoint, const char *file, size_t *size)
{
	char *name = xasprintf("events/%s/%s", tracepoint, file), *text;

	*strchr(name, ':') = '/';
	text = read_entry(name, size);
	free(name);
	return text;
}

const char *tracefs_problem(void)
{
	char *page;

	if (!tracefs())
		return "tracefs is not mounted; try: sudo mount -t tracefs none " USUAL_PLACE;
	page = read_entry("events/header_page", NULL);
	if (!page)
		return errno == ENOENT ? "this kernel has no tracepoints" :
					 "you may not read " USUAL_PLACE "; try sudo";
	free(page);
	return NULL;
}

size_t tracepoints_for_each(const char *pattern, void (*fn)(const char *name, void *context),
			    void *context)
{
	const char *colon = strchr(pattern, ':');
	size_t count, prefix;
	glob_t found = {};
	char *paths;

	if (!colon || strchr(pattern, '/') || !tracefs())
		return 0;
	prefix = strlen(tracefs()) + strlen("/events/");
	paths = xasprintf("%s/events/%.*s/%s/id", tracefs(), (int)(colon - pattern), pattern,
			  colon + 1);
	glob(paths, 0, NULL, &found);
	for (count = 0; count < found.gl_pathc; count++) {
		char *name = found.gl_pathv[count] + prefix;

		*strrchr(name, '/') = '\0';
		*strchr(name, '/') = ':';
		fn(name, context);
	}
	globfree(&found);
	free(paths);
	return count;
}

struct addition {
	struct spec_list *list;
	int status;
};

static void add_spec(const char *name, void *context)
{
	struct addition *addition = context;
	struct spec_list *list = addition->list;
	char *id;

	if (addition->status)
		return;
	id = read_of_tracepoint(name, "id", NULL);
	if (!id) {
		addition->status = fail("cannot read the id of %s in tracefs: %s; try sudo", name,
					strerror(errno));
		return;
	}
	*ARRAY_PUSH(list->specs, list->count, list->capacity) = (struct event_spec){
		.tracepoint = xstrdup(name),
		.attr = { .type = PERF_TYPE_TRACEPOINT, .config = strtoull(id, NULL, 10) },
	};
	free(id);
}

int tracepoints_add(struct spec_list *list, const char *pattern)
{
	struct addition addition = { list };

	tracepoints_for_each(pattern, add_spec, &addition);
	return addition.status;
}

/* Takes over @text, which may be NULL. */
static void add_sized(struct bytes *out, char *text, __u64 size)
{
	if (!text)
		size = 0;
	bytes_add(out, &size, sizeof(size));
	bytes_add(out, text, size);
	free(text);
}

static void add_layout(struct bytes *out, const char *name)
{
	char *path = xasprintf("events/%s", name), *text;
	size_t size = 0;

	text = read_entry(path, &size);
	bytes_add_name(out, name, 1);
	add_sized(out, text, size);
	free(path);
}

/* A system may come any number of times, so each tracepoint gets its own. */
static int add_format(struct bytes *out, const char *tracepoint)
{
	size_t size;
	char *format = read_of_tracepoint(tracepoint, "format", &size);

	if (!format)
		return fail("cannot read the format of %s in tracefs: %s", tracepoint,
			    strerror(errno));
	bytes_add(out, tracepoint, strcspn(tracepoint, ":"));
	bytes_add(out, NULL, 1);
	bytes_add_u32(out, 1);
	add_sized(out, format, size);
	return 0;
}

/* Some tracepoints store the address of a constant string, which this table names. */
static void add_strings(struct bytes *out)
{
	size_t size;
	char *text = read_entry("printk_formats", &size);

	bytes_add_u32(out, text ? size : 0);
	if (text)
		bytes_add(out, text, size);
	free(text);
}

int tracepoints_describe(const struct spec_list *list, struct bytes *out)
{
	__u8 machine[] = { __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, sizeof(long) };
	__u32 count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += !!list->specs[i].tracepoint;
	if (!count)
		return 0;

	bytes_add_name(out, PERFDATA_TRACING_MAGIC, 1);
	bytes_add(out, machine, sizeof(machine));
	bytes_add_u32(out, getpagesize());
	add_layout(out, "header_page");
	add_layout(out, "header_event");
	bytes_add_u32(out, 0);
	bytes_add_u32(out, count);
	for (size_t i = 0; i < list->count; i++)
		if (list->specs[i].tracepoint && add_format(out, list->specs[i].tracepoint))
			return EXIT_FAILURE;
	bytes_add_u32(out, 0);
	add_strings(out);
	add_sized(out, NULL, 0);
	return 0;
}
