// SPDX-License-Identifier: GPL-2.0-only
/*
 * Paths here are made only from build ids and constants, never from a name that a recorded
 * program chose.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "cache/quota.h"
#include "cache/store.h"
#include "util/alloc.h"
#include "util/file.h"

/* The directory PARENT/NAME of the cache, and a file in it that is being written. */
struct entry {
	const char *parent, *name;
	char hex[BUILD_ID_HEX_SIZE];
	int root, dir, draft;
	char draft_name[32];
};

static int open_root(const struct cache *cache, bool create)
{
	char *path = xasprintf("%s/", cache->dir);
	int fd;

	for (char *slash = path; create && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	fd = fd < 0 ? -errno : fd;
	free(path);
	return fd;
}

static int entry_init(struct entry *entry, const struct cache *cache, const struct build_id *id,
		      const char *parent, const char *name)
{
	*entry = (struct entry){ .parent = parent, .name = name ?: entry->hex, .dir = -1, .draft = -1 };
	build_id_hex(id, entry->hex);
	entry->root = open_root(cache, true);
	return min(entry->root, 0);
}

static void entry_close(struct entry *entry)
{
	if (entry->draft >= 0) {
		unlinkat(entry->dir, entry->draft_name, 0);
		close(entry->draft);
	}
	if (entry->dir >= 0)
		close(entry->dir);
	if (entry->root >= 0)
		close(entry->root);
}

/* Make and open @parent/@name under @root, following no link. */
static int open_two_deep(int root, const char *parent, const char *name)
{
	int above = open_directory(root, parent, true), dir;

	if (above < 0)
		return above;
	dir = open_directory(above, name, true);
	close(above);
	return dir;
}

/* Only its owner can read it, whoever could read the original. */
static int begin_draft(struct entry *entry, const char *leaf)
{
	if (entry->dir < 0)
		entry->dir = open_two_deep(entry->root, entry->parent, entry->name);
	if (entry->dir < 0)
		return entry->dir;
	snprintf(entry->draft_name, sizeof(entry->draft_name), "%s.%08x", leaf, arc4random());
	entry->draft = openat(entry->dir, entry->draft_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			      0600);
	return entry->draft < 0 ? -errno : 0;
}

/* The file appears whole or not at all. */
static int end_draft(struct entry *entry, const char *leaf)
{
	int err = close(entry->draft) ? -errno : 0;

	if (!err && renameat(entry->dir, entry->draft_name, entry->dir, leaf))
		err = -errno;
	if (err)
		unlinkat(entry->dir, entry->draft_name, 0);
	entry->draft = -1;
	return err;
}

/* Have the link for the id lead to @entry, unless it leads to something as good. */
static int link_entry(const struct entry *entry, enum trust trust)
{
	char *target, first[3] = { entry->hex[0], entry->hex[1] };
	const char *rest = entry->hex + 2;
	int dir = open_two_deep(entry->root, ".build-id", first), rival, err;

	if (dir < 0)
		return dir;
	flock(entry->root, LOCK_EX);
	rival = copy_trust(linked_copy(entry->root, entry->hex).text);
	if ((rival >= 0 && rival < (int)trust) || (faccessat(dir, rest, F_OK, 0) && errno == ENOENT))
		unlinkat(dir, rest, 0);
	target = xasprintf("../../%s/%s", entry->parent, entry->name);
	err = symlinkat(target, dir, rest) && errno != EEXIST ? -errno : 0;
	flock(entry->root, LOCK_UN);
	free(target);
	close(dir);
	return err;
}

/* Open @leaf as a reader would: through the link for the id. */
static int open_linked(const struct entry *entry, const char *leaf)
{
	char path[80];

	snprintf(path, sizeof(path), ".build-id/%.2s/%s/%s", entry->hex, entry->hex + 2, leaf);
	return openat(entry->root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool same_bytes(int a, int b, off_t size)
{
	char left[16 << 10], right[sizeof(left)];

	for (off_t at = 0; at < size; at += sizeof(left)) {
		ssize_t got = pread(a, left, sizeof(left), at);

		if (got <= 0 || pread(b, right, got, at) != got || memcmp(left, right, got))
			return false;
	}
	return true;
}

/* Whether our copy called @name exists.  If so, it now counts as just used. */
static bool use_copy(int root, const char *name)
{
	char *dir = xasprintf(COPIES_DIR "/%s", name), *file = xasprintf("%s/elf", dir);
	bool found = !faccessat(root, file, F_OK, 0);

	if (found)
		utimensat(root, dir, NULL, AT_SYMLINK_NOFOLLOW);
	free(file);
	free(dir);
	return found;
}

/* Whether the link already leads to what @file holds: perf's copy, or ours under another name. */
static bool linked_will_do(const struct entry *entry, const struct opened_file *file)
{
	struct copy_name ours = linked_copy(entry->root, entry->hex);
	int fd = open_linked(entry, "elf");
	struct stat st;
	bool same;

	if (fd < 0)
		return false;
	same = !fstat(fd, &st) && st.st_size == file->status.st_size;
	if (same && *ours.text)
		same = copy_trust(ours.text) >= (int)file->trust &&
		       same_bytes(fd, file->fd, st.st_size) && use_copy(entry->root, ours.text);
	close(fd);
	return same;
}

/* The draft has its full size before the lock is dropped, so that others count it. */
static int reserve(struct entry *entry, const struct cache *cache, const char *leaf, uint64_t size,
		   enum trust trust)
{
	int err;

	if (size > cache->limit / CACHE_COPY_FRACTION)
		return -E2BIG;
	flock(entry->root, LOCK_EX);
	quota_make_room(entry->root, cache->limit, size, trust);
	err = begin_draft(entry, leaf);
	if (!err && ftruncate(entry->draft, size))
		err = -errno;
	flock(entry->root, LOCK_UN);
	return err;
}

/* The owner may be writing to the file, so it is the copy whose id is checked. */
static int fill_draft(int draft, const struct opened_file *file)
{
	off_t at = 0, size = file->status.st_size;
	struct build_id id;

	while (at < size) {
		ssize_t sent = sendfile(draft, file->fd, &at, size - at);

		if (sent <= 0)
			return sent ? -errno : -ESTALE;
	}
	return build_id_of_fd(draft, &id) && build_id_equal(&id, &file->id) ? 0 : -ESTALE;
}

static int add_elf(struct entry *entry, const struct cache *cache, const struct opened_file *file)
{
	int err = 0;

	if (!use_copy(entry->root, entry->name)) {
		if (linked_will_do(entry, file))
			return 0;
		err = reserve(entry, cache, "elf", file->status.st_size, file->trust) ?:
		      fill_draft(entry->draft, file) ?: end_draft(entry, "elf");
	}
	/* perf prefers what a link leads to over the real file.  An id of one byte names none. */
	if (err || file->trust == TRUST_FOREIGN || file->id.size < 2)
		return err;
	return link_entry(entry, file->trust);
}

int cache_add_elf(const struct cache *cache, const char *name, const struct opened_file *file)
{
	struct copy_name copy = copy_name(&file->id, name, file->trust);
	struct entry entry;
	int err = entry_init(&entry, cache, &file->id, COPIES_DIR, copy.text);

	err = err ?: add_elf(&entry, cache, file);
	entry_close(&entry);
	return err;
}

/* Stripping a file keeps its id, and can change its table.  So its size is part of the name. */
static struct copy_name table_name(const char *name, const struct opened_file *file)
{
	char *sized = xasprintf("%lld %s", (long long)file->status.st_size, name);
	struct copy_name result = copy_name(&file->id, sized, file->trust);

	free(sized);
	return result;
}

int cache_add_table(const struct cache *cache, const char *name, const struct opened_file *file,
		    const struct bytes *table)
{
	struct copy_name directory = table_name(name, file);
	struct entry entry;
	int err = entry_init(&entry, cache, &file->id, COPIES_DIR, directory.text);

	err = err ?: reserve(&entry, cache, "table", table->size, file->trust) ?:
	      write_all(entry.draft, table->data, table->size) ?: end_draft(&entry, "table");
	entry_close(&entry);
	return err;
}

bool cache_read_table(const struct cache *cache, const char *name, const struct opened_file *file,
		      struct bytes *table)
{
	char *directory = xasprintf("%s/" COPIES_DIR "/%s", cache->dir, table_name(name, file).text);
	char *path = xasprintf("%s/table", directory);

	table->data = read_file(path, &table->size);
	table->size = table->data ? table->size : 0;
	table->capacity = table->size;
	if (table->data)
		utimensat(AT_FDCWD, directory, NULL, AT_SYMLINK_NOFOLLOW);
	free(path);
	free(directory);
	return table->data;
}

bool cache_is_doubtful(const struct cache *cache, const struct opened_file *file)
{
	int root = open_root(cache, false), trust;
	char hex[BUILD_ID_HEX_SIZE] = {};

	if (root < 0)
		return false;
	trust = copy_trust(linked_copy(root, build_id_hex(&file->id, hex)).text);
	close(root);
	return trust >= 0 && trust < (int)file->trust;
}

static int store(struct entry *entry, const char *leaf, const void *data, size_t size)
{
	return begin_draft(entry, leaf) ?: write_all(entry->draft, data, size) ?:
	       end_draft(entry, leaf);
}

static char *path_in(const struct cache *cache, const struct entry *entry, const char *leaf)
{
	return xasprintf("%s/%s/%s/%s", cache->dir, entry->parent, entry->name, leaf);
}

static bool has(const struct cache *cache, const struct entry *entry, const char *leaf)
{
	char *path = path_in(cache, entry, leaf);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

int cache_add_vdso(const struct cache *cache)
{
	struct entry entry;
	struct build_id id;
	const void *image;
	size_t size;
	int err;

	if (!build_id_of_vdso(&id))
		return 0;
	image = own_vdso(&size);
	err = entry_init(&entry, cache, &id, PERFDATA_VDSO_NAME, NULL);
	if (!err && !has(cache, &entry, "vdso"))
		err = store(&entry, "vdso", image, size);
	err = err ?: link_entry(&entry, TRUST_HOST);
	entry_close(&entry);
	return err;
}

static int store_kallsyms(struct entry *entry, const char *layout, bool perfs_is_there)
{
	size_t size;
	char *text = read_file("/proc/kallsyms", &size);
	int err = text ? begin_draft(entry, "kallsyms") : -errno;

	/* Modules move at each boot, so perf's list will not do for us; but it stays. */
	if (!err && perfs_is_there)
		linkat(entry->dir, "kallsyms", entry->dir, "kallsyms.old", 0);
	err = err ?: write_all(entry->draft, text, size) ?: end_draft(entry, "kallsyms");
	free(text);
	return err ?: store(entry, "layout", layout, strlen(layout));
}

int cache_add_kallsyms(const struct cache *cache, const struct build_id *id, const char *layout)
{
	struct entry entry;
	int err = entry_init(&entry, cache, id, PERFDATA_KERNEL_NAME, NULL);
	char *path = path_in(cache, &entry, "layout"), *stored = read_file(path, NULL);

	if (!err && (!stored || strcmp(stored, layout) || !has(cache, &entry, "kallsyms")))
		err = store_kallsyms(&entry, layout, !stored);
	err = err ?: link_entry(&entry, TRUST_HOST);
	entry_close(&entry);
	free(stored);
	free(path);
	return err;
}
