// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/cache.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

/* What a cached file is made from: a descriptor, or else memory. */
struct content {
	int fd;
	const void *data;
	size_t size;
};

static const char *cache_dir(void)
{
	static char *dir;

	if (!dir)
		dir = build_id_cache_dir();
	return dir;
}

/* The path of @leaf through the link for @id, or of the link for "". */
static char *link_path(const struct build_id *id, const char *leaf)
{
	char hex[BUILD_ID_HEX_SIZE];

	build_id_hex(id, hex);
	return xasprintf("%s/.build-id/%.2s/%s%s%s", cache_dir(), hex, hex + 2,
			 *leaf ? "/" : "", leaf);
}

static bool has(const struct build_id *id, const char *leaf)
{
	char *path = link_path(id, leaf);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static int make_entry(const struct build_id *id, const char *name)
{
	char hex[BUILD_ID_HEX_SIZE], *link = link_path(id, "");
	char *entry = xasprintf("../../%s/%s", name + (*name == '/'), build_id_hex(id, hex));
	char *dir = xasprintf("%s/%s/", cache_dir(), entry + strlen("../../"));
	int err;

	make_parents(dir);
	make_parents(link);
	unlink(link);
	err = symlink(entry, link) && errno != EEXIST ? -errno : 0;
	free(dir);
	free(entry);
	free(link);
	return err;
}

static int write_content(int out, const struct content *content)
{
	off_t offset = 0;
	ssize_t sent;

	if (content->data)
		return write_all(out, content->data, content->size);
	do
		sent = sendfile(out, content->fd, &offset, 1 << 30);
	while (sent > 0);
	return sent ? -errno : 0;
}

/* The file appears whole or not at all, and only its owner can read it. */
static int replace_file(const char *path, const struct content *content)
{
	char *temporary = xasprintf("%s.XXXXXX", path);
	int out = mkostemp(temporary, O_CLOEXEC);
	int err = out < 0 ? -errno : write_content(out, content);

	if (out >= 0 && close(out) && !err)
		err = -errno;
	if (!err && rename(temporary, path))
		err = -errno;
	if (err && out >= 0)
		unlink(temporary);
	free(temporary);
	return err;
}

static bool store(const struct build_id *id, const char *name, const char *leaf,
		  const struct content *content)
{
	char *path = link_path(id, leaf);
	int err = has(id, "") ? 0 : make_entry(id, name);
	static bool warned;

	err = err ?: replace_file(path, content);
	if (err && !warned)
		pr_warning("cannot keep a copy of %s in %s: %s\n%s", name, cache_dir(),
			   strerror(-err), "set " PERFDATA_CACHE_ENV " to another place, or give -N");
	warned |= !!err;
	free(path);
	return !err;
}

bool cache_has_elf(const struct build_id *id)
{
	return cache_dir() && has(id, "elf");
}

void cache_add_elf(const struct build_id *id, const char *name, int fd)
{
	if (cache_dir())
		store(id, name, "elf", &(struct content){ .fd = fd });
}

void cache_add_vdso(const struct build_id *id)
{
	struct content image = {};

	image.data = own_vdso(&image.size);
	if (cache_dir() && image.data && !has(id, "vdso"))
		store(id, PERFDATA_VDSO_NAME, "vdso", &image);
}

static bool kallsyms_is_current(const struct build_id *id, const char *layout)
{
	char *path = link_path(id, "layout"), *stored = read_file(path, NULL);
	bool current = stored && !strcmp(stored, layout) && has(id, "kallsyms");

	free(stored);
	free(path);
	return current;
}

void cache_add_kallsyms(const struct build_id *id, const char *layout)
{
	struct content symbols = {}, stamp = { .data = layout, .size = strlen(layout) };
	char *text;

	if (!cache_dir() || kallsyms_is_current(id, layout))
		return;
	text = read_file("/proc/kallsyms", &symbols.size);
	symbols.data = text;
	if (text && store(id, PERFDATA_KERNEL_NAME, "kallsyms", &symbols))
		store(id, PERFDATA_KERNEL_NAME, "layout", &stamp);
	free(text);
}
