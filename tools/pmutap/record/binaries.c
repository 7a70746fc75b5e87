// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/binaries.h"
#include "record/cache.h"
#include "record/proc.h"
#include "util/alloc.h"

struct binary {
	struct build_id id;
	char *name;
	enum {
		UNSEEN,
		UNREACHED,	/* look again when it is next mapped */
		BY_NAME,	/* we can open it whenever we like */
		DEALT_WITH,
	} state;
};

struct inode_id {
	__u64 device, inode;
	struct build_id id;
};

static int compare_binaries(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;

	return memcmp(a->id.bytes, b->id.bytes, sizeof(a->id.bytes)) ?: strcmp(a->name, b->name);
}

static int compare_inodes(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct inode_id, id));
}

static bool is_vdso(const char *name)
{
	return !strcmp(name, PERFDATA_VDSO_NAME);
}

/*
 * Open @path if it is the file that is meant: by @id, or if that is empty by
 * @inode, in which case @id is filled in.  Opening a device can have effects.
 */
static int open_matching(const char *path, struct build_id *id, __u64 inode)
{
	struct build_id found;
	struct stat st;
	int fd;

	if (stat(path, &st) || !S_ISREG(st.st_mode) || (!id->size && st.st_ino != inode))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return -1;
	if (build_id_of_fd(fd, &found) && (!id->size || build_id_equal(id, &found))) {
		*id = found;
		return fd;
	}
	close(fd);
	return -1;
}

static int open_in_root(pid_t task, const char *name, struct build_id *id, __u64 inode)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%d/root%s", task, name);
	return open_matching(path, id, inode);
}

/* The same through the process, which may have another root, or a deleted file. */
static int open_through_process(const struct perfdata_mmap2 *map, struct build_id *id)
{
	int fd = open_in_root(map->tid, map->filename, id, map->ino);
	char path[64];

	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%u/map_files/%llx-%llx", map->pid, map->start,
		 map->start + map->len);
	return open_matching(path, id, map->ino);
}

static struct build_id id_by_inode(struct binaries *binaries, const struct perfdata_mmap2 *map)
{
	struct inode_id key = { .device = (__u64)map->maj << 32 | map->min, .inode = map->ino };
	struct inode_id **seen = tfind(&key, &binaries->inodes, compare_inodes);
	int fd;

	if (seen)
		return (*seen)->id;
	fd = open_through_process(map, &key.id);
	if (fd < 0)
		fd = open_matching(map->filename, &key.id, map->ino);
	if (fd < 0)
		return key.id;
	close(fd);
	if (binaries->scanning)
		tsearch(memcpy(xmalloc(sizeof(key)), &key, sizeof(key)), &binaries->inodes,
			compare_inodes);
	return key.id;
}

static struct build_id identify(struct binaries *binaries, struct perfdata_mmap2 *map)
{
	static struct build_id vdso;
	struct build_id id = {};

	if (map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id_set(&id, map->build_id, map->build_id_size);
		return id;
	}
	/* A 32-bit program has a vDSO that is not ours. */
	if (is_vdso(map->filename) && map->start >> 32 && (vdso.size || build_id_of_vdso(&vdso)))
		id = vdso;
	else if (map->ino && map->filename[0] == '/')
		id = id_by_inode(binaries, map);
	if (id.size) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->build_id_size = id.size;
		memset(map->reserved, 0, sizeof(map->reserved));
		memcpy(map->build_id, id.bytes, sizeof(map->build_id));
	}
	return id;
}

static void copy_and_close(struct binary *binary, int fd)
{
	if (fd < 0)
		return;
	cache_add_elf(&binary->id, binary->name, fd);
	binary->state = DEALT_WITH;
	close(fd);
}

static void copy_from_root(pid_t pid, void *context)
{
	struct binary *binary = context;

	if (binary->state != DEALT_WITH)
		copy_and_close(binary, open_in_root(pid, binary->name, &binary->id, 0));
}

static void copy_now(struct binary *binary, const struct perfdata_mmap2 *map)
{
	copy_and_close(binary, open_through_process(map, &binary->id));
	if (binary->state != UNSEEN)
		return;
	/* The process has gone, but others may share its root.  That search is worth one try. */
	binary->state = UNREACHED;
	proc_for_each("/proc", copy_from_root, binary);
}

/*
 * Copying disturbs the workload, so it waits for the end where it can.  Holding
 * the file open until then would keep its file system from being unmounted.
 */
static void secure(struct binary *binary, const struct perfdata_mmap2 *map)
{
	int fd;

	if (cache_has_elf(&binary->id)) {
		binary->state = DEALT_WITH;
		return;
	}
	fd = open_matching(binary->name, &binary->id, 0);
	if (fd < 0) {
		copy_now(binary, map);
		return;
	}
	binary->state = BY_NAME;
	close(fd);
}

void binaries_note(struct binaries *binaries, struct perfdata_mmap2 *map)
{
	struct binary key = { .id = identify(binaries, map), .name = map->filename };
	struct binary **found, *binary;

	if (!key.id.size || !(map->prot & PROT_EXEC))
		return;
	found = tfind(&key, &binaries->known, compare_binaries);
	binary = found ? *found : xmalloc(sizeof(*binary));
	if (!found) {
		*binary = (struct binary){ .id = key.id, .name = xstrdup(key.name) };
		tsearch(binary, &binaries->known, compare_binaries);
	}
	if (binaries->policy != CACHE_NOTHING && binary->state <= UNREACHED &&
	    !is_vdso(binary->name))
		secure(binary, map);
}

void binaries_scan(struct binaries *binaries, bool on)
{
	tdestroy(binaries->inodes, free);
	binaries->inodes = NULL;
	binaries->scanning = on;
}

/* The binary at a node of the tree, on just one of twalk(3)'s visits to it. */
static struct binary *visited(const void *node, VISIT visit)
{
	return visit == postorder || visit == leaf ? *(struct binary * const *)node : NULL;
}

static void save_one(const void *node, VISIT visit, void *context)
{
	const struct binaries *binaries = context;
	struct binary *binary = visited(node, visit);

	if (binary && is_vdso(binary->name))
		cache_add_vdso(&binary->id);
	else if (binary && binary->state == BY_NAME && binaries->policy == CACHE_EVERYTHING)
		copy_and_close(binary, open_matching(binary->name, &binary->id, 0));
}

void binaries_save(struct binaries *binaries)
{
	if (binaries->policy != CACHE_NOTHING)
		twalk_r(binaries->known, save_one, binaries);
}

void add_build_id_record(struct bytes *out, __u16 cpumode, const char *name,
			 const struct build_id *id)
{
	struct perfdata_build_id record = { .pid = -1, .size = id->size };
	size_t start;

	memcpy(record.id, id->bytes, sizeof(record.id));
	start = record_begin(out, PERFDATA_RECORD_BUILD_ID, cpumode | PERFDATA_MISC_BUILD_ID_SIZE,
			     &record, sizeof(record));
	bytes_add_name(out, name, PERFDATA_NAME_ALIGN);
	record_end(out, start);
}

static void list_one(const void *node, VISIT visit, void *out)
{
	const struct binary *binary = visited(node, visit);

	if (binary)
		add_build_id_record(out, PERF_RECORD_MISC_USER, binary->name, &binary->id);
}

void binaries_list(const struct binaries *binaries, struct bytes *out)
{
	twalk_r(binaries->known, list_one, out);
}
