// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/quota.h"
#include "util/alloc.h"
#include "util/file.h"

/* What the smallest copy counts as, which bounds their number. */
#define LEAST_CHARGE	(128ULL << 10)

struct copy {
	struct copy_name name;
	enum trust trust;
	uint64_t size, used;
	bool removed;
};

struct inventory {
	int root, dir;
	struct copy *copies;
	size_t count, capacity;
};

struct copy_name linked_copy(int root, const char *hex)
{
	static const char prefix[] = "../../" COPIES_DIR "/";
	struct copy_name name = {};
	char link[64], target[sizeof(prefix) + sizeof(name.text) - 1] = {};

	snprintf(link, sizeof(link), ".build-id/%.2s/%s", hex, hex + 2);
	if (readlinkat(root, link, target, sizeof(target) - 1) > 0 &&
	    !strncmp(target, prefix, strlen(prefix)))
		memcpy(name.text, target + strlen(prefix), sizeof(name.text));
	return name;
}

static DIR *list_directory(int parent, const char *name)
{
	int fd = open_directory(parent, name, false);

	return fd < 0 ? NULL : fdopendir(fd);
}

/* Beside the copy or the table itself, there may be others that are being written, or were abandoned. */
static bool is_our_file(const char *name)
{
	return !strncmp(name, "elf", strlen("elf")) || !strncmp(name, "table", strlen("table"));
}

static void measure(struct inventory *inventory, const char *name)
{
	DIR *dir = copy_trust(name) < 0 ? NULL : list_directory(inventory->dir, name);
	struct copy copy = { .trust = copy_trust(name) };
	struct dirent *entry;
	struct stat st;

	if (!dir)
		return;
	snprintf(copy.name.text, sizeof(copy.name.text), "%.*s", (int)sizeof(copy.name.text) - 1,
		 name);
	if (!fstat(dirfd(dir), &st))
		copy.used = st.st_mtim.tv_sec * NSEC_PER_SEC + st.st_mtim.tv_nsec;
	while ((entry = readdir(dir)))
		if (is_our_file(entry->d_name) &&
		    !fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW))
			copy.size += max((uint64_t)st.st_size, LEAST_CHARGE);
	closedir(dir);
	*ARRAY_PUSH(inventory->copies, inventory->count, inventory->capacity) = copy;
}

static void remove_copy(const struct inventory *inventory, struct copy *copy)
{
	const char *name = copy->name.text;
	char *hex = xstrndup(name, strcspn(name, "-"));
	char *link = xasprintf(".build-id/%.2s/%s", hex, hex + 2);
	DIR *dir = list_directory(inventory->dir, name);
	struct dirent *entry;

	if (!strcmp(linked_copy(inventory->root, hex).text, name))
		unlinkat(inventory->root, link, 0);
	while (dir && (entry = readdir(dir)))
		if (is_our_file(entry->d_name))
			unlinkat(dirfd(dir), entry->d_name, 0);
	if (dir)
		closedir(dir);
	unlinkat(inventory->dir, name, AT_REMOVEDIR);
	copy->removed = true;
	free(link);
	free(hex);
}

static int compare_use(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	return (a->used < b->used) - (a->used > b->used);
}

/* Of the copies with @most trust or less, keep the newest @room bytes. */
static void trim(struct inventory *inventory, enum trust most, uint64_t room)
{
	uint64_t total = 0;

	for (size_t i = 0; i < inventory->count; i++) {
		struct copy *copy = &inventory->copies[i];

		if (copy->removed || copy->trust > most)
			continue;
		total += copy->size;
		if (total > room)
			remove_copy(inventory, copy);
	}
}

void quota_make_room(int root, uint64_t limit, uint64_t size, enum trust trust)
{
	DIR *dir = list_directory(root, COPIES_DIR);
	struct inventory inventory = { .root = root };
	struct dirent *entry;

	if (!dir)
		return;
	inventory.dir = dirfd(dir);
	while ((entry = readdir(dir)))
		measure(&inventory, entry->d_name);
	if (inventory.count)
		qsort(inventory.copies, inventory.count, sizeof(*inventory.copies), compare_use);

	size = min(max(size, LEAST_CHARGE), limit / 2);
	/* However many files other users run, they cannot push out all of ours. */
	if (trust == TRUST_FOREIGN)
		trim(&inventory, TRUST_FOREIGN, limit / 2 - size);
	trim(&inventory, TRUST_HOST, limit - size);
	free(inventory.copies);
	closedir(dir);
}
