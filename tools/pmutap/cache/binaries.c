// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "cache/binaries.h"
#include "perfdata/record.h"

/* A program can map new names without end.  Beyond this many, we start afresh. */
#define MAX_KNOWN	16384

/* It ends with the name. */
struct binary_key {
	struct build_id id;
	char name[PATH_MAX];
};

struct binary {
	enum {
		UNSEEN,
		ASKED,
		ASKED_AND_MAPPED,	/* again, since the copier was asked */
		NOT_FOUND,		/* look again when it is next mapped */
		BY_NAME,		/* look again as the file ends */
		DEALT_WITH,
	} state;
	/* Its latest mapping. */
	__u32 pid, tid;
	__u64 start, end;
};

static bool is_vdso(const char *name)
{
	return !strcmp(name, PERFDATA_VDSO_NAME);
}

static struct build_id id_in_record(const struct perfdata_mmap2 *map)
{
	struct build_id id = {};

	if (map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		build_id_set(&id, map->build_id, map->build_id_size);
	return id;
}

/* The entry in @dict of the code that @map maps, or NULL if that has no id. */
static void *entry_for(struct dict *dict, const struct perfdata_mmap2 *map)
{
	size_t length = strnlen(map->filename, PATH_MAX - 1);
	struct binary_key key;

	key.id = id_in_record(map);
	if (!key.id.size || !(map->prot & PROT_EXEC))
		return NULL;
	memcpy(key.name, map->filename, length);
	return dict_get(dict, &key, offsetof(struct binary_key, name) + length, NULL);
}

static void ask_for_copy(struct binaries *binaries, struct binary *binary)
{
	const struct binary_key *key = dict_key(&binaries->known, binary);
	struct request request = {
		.kind = REQUEST_COPY,
		.tag = (uint64_t)binaries->saves << 32 | dict_index(binary),
		.even_by_name = binaries->policy == CACHE_EVERYTHING,
		/* Others may share the root of a process that has gone.  That is worth one try. */
		.search = binary->state == UNSEEN,
		.file = { binary->pid, binary->tid, binary->start, binary->end, .id = key->id },
	};

	strcpy(request.file.name, key->name);
	binary->state = ASKED;
	copier_send(&binaries->copier, &request);
}

static void take_answer(const struct answer *answer, void *context)
{
	struct binaries *binaries = context;
	struct binary *binary;

	if (answer->tag >> 32 != binaries->saves)
		return;
	binary = binaries->known.values[(uint32_t)answer->tag];
	if (answer->result == RESULT_NOT_FOUND && binary->state == ASKED_AND_MAPPED)
		ask_for_copy(binaries, binary);
	else if (answer->result == RESULT_NOT_FOUND)
		binary->state = NOT_FOUND;
	else
		binary->state = answer->result == RESULT_BY_NAME ? BY_NAME : DEALT_WITH;
}

int binaries_init(struct binaries *binaries, enum cache_policy policy)
{
	int status;

	*binaries = (struct binaries){
		.known = DICT_OF(struct binary),
		.inodes = DICT_OF(struct build_id),
	};
	status = copier_start(&binaries->copier, take_answer, binaries);
	binaries->policy = binaries->copier.cache.dir ? policy : CACHE_NOTHING;
	return status;
}

static struct build_id id_by_inode(struct binaries *binaries, const struct perfdata_mmap2 *map)
{
	struct inode_key key = { (__u64)map->maj << 32 | map->min, map->ino, map->ino_generation };
	struct inode_key own = { key.device, key.inode, key.generation, map->pid };
	struct build_id id = {}, *seen = dict_find(&binaries->inodes, &key, sizeof(key));
	struct mapped_file file = { map->pid, map->tid, map->start, map->start + map->len, map->ino };

	if (seen || dict_find(&binaries->hung, &key.device, sizeof(key.device)))
		return seen ? *seen : id;
	/* A runtime may map one file of generated code thousands of times over. */
	if (!memcmp(&own, &binaries->last_without_id, sizeof(own)))
		return id;
	snprintf(file.name, sizeof(file.name), "%s", map->filename);
	if (copier_identify(&binaries->copier, &file, &id) == -ETIMEDOUT)
		dict_get(&binaries->hung, &key.device, sizeof(key.device), NULL);
	if (!id.size)
		binaries->last_without_id = own;
	else if (binaries->scanning)
		*(struct build_id *)dict_get(&binaries->inodes, &key, sizeof(key), NULL) = id;
	return id;
}

static void identify(struct binaries *binaries, struct perfdata_mmap2 *map)
{
	static struct build_id vdso;
	struct build_id id = {};

	/* A 32-bit program has a vDSO that is not ours. */
	if (is_vdso(map->filename) && map->start >> 32 && (vdso.size || build_id_of_vdso(&vdso)))
		id = vdso;
	else if (map->ino && map->filename[0] == '/')
		id = id_by_inode(binaries, map);
	if (!id.size)
		return;
	map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	map->build_id_size = id.size;
	memset(map->reserved, 0, sizeof(map->reserved));
	memcpy(map->build_id, id.bytes, sizeof(map->build_id));
}

void binaries_note(struct binaries *binaries, struct perfdata_mmap2 *map)
{
	struct binary *binary;

	if (!(map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		identify(binaries, map);
	binaries->has_vdso |= is_vdso(map->filename);
	if (binaries->policy == CACHE_NOTHING || is_vdso(map->filename))
		return;
	if (binaries->known.count >= MAX_KNOWN)
		binaries_save(binaries);
	binary = entry_for(&binaries->known, map);
	if (!binary)
		return;
	*binary = (struct binary){ binary->state, map->pid, map->tid, map->start,
				   map->start + map->len };
	if (binary->state == ASKED)
		binary->state = ASKED_AND_MAPPED;
	else if (binary->state == UNSEEN || binary->state == NOT_FOUND)
		ask_for_copy(binaries, binary);
}

void binaries_scan(struct binaries *binaries, bool on)
{
	dict_clear(&binaries->inodes);
	binaries->scanning = on;
}

void binaries_save(struct binaries *binaries)
{
	struct binary *binary;

	if (binaries->policy == CACHE_NOTHING)
		return;
	copier_poll(&binaries->copier);
	/* What was there by name may have been replaced since, and still be mapped. */
	dict_for_each(&binaries->known, binary)
		if (binary->state == BY_NAME ||
		    (binary->state == ASKED_AND_MAPPED && binaries->policy == CACHE_UNREACHABLE))
			ask_for_copy(binaries, binary);
	if (binaries->has_vdso)
		copier_send(&binaries->copier,
			    &(struct request){ REQUEST_VDSO, .file.name = PERFDATA_VDSO_NAME });
	copier_send(&binaries->copier, &(struct request){ REQUEST_FLUSH });
	dict_clear(&binaries->known);
	binaries->has_vdso = false;
	binaries->saves++;
}

void binaries_save_kallsyms(struct binaries *binaries, const struct build_id *id,
			    const char *layout)
{
	struct request request = { REQUEST_KALLSYMS, .file.id = *id };

	snprintf(request.file.name, sizeof(request.file.name), "%s", layout);
	if (binaries->policy != CACHE_NOTHING)
		copier_send(&binaries->copier, &request);
}

void binaries_written(struct binaries *binaries, const struct perf_event_header *record)
{
	/* The records have the ids too; the list serves only tools such as `perf archive`. */
	if (record->type == PERF_RECORD_MMAP2 && binaries->listed.count < MAX_KNOWN)
		entry_for(&binaries->listed, (const void *)record);
}

void binaries_list(const struct binaries *binaries, struct bytes *out)
{
	void *entry;

	dict_for_each(&binaries->listed, entry) {
		const struct binary_key *key = dict_key(&binaries->listed, entry);

		add_build_id_record(out, PERF_RECORD_MISC_USER, key->name, key->id.bytes,
				    key->id.size);
	}
}

void binaries_begin_file(struct binaries *binaries)
{
	dict_clear(&binaries->listed);
}
