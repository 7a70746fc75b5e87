// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "process/proc.h"
#include "tables/fetch.h"
#include "unwind/sources.h"

static void build_for_vdso(struct bytes *table)
{
	struct bytes copy = {};
	const void *image;
	size_t size = 0;

	image = own_vdso(&size);
	bytes_add(&copy, image, size);
	table_build(elf_memory(copy.data, copy.size), table);
}

/* The copier has saved a file whose process and root are both gone, if it was quick enough. */
static bool open_copy(const struct mapped_file *file, struct opened_file *found)
{
	for (int trust = NR_TRUSTS - 1; file->id.size && trust >= 0; trust--) {
		char *path = copy_path(&file->id, file->name, trust);

		*found = (struct opened_file){
			.fd = path ? open(path, O_RDONLY) : -1, .id = file->id, .trust = trust,
		};
		free(path);
		if (found->fd >= 0)
			return !fstat(found->fd, &found->status);
	}
	return false;
}

struct comparison {
	const struct table_subject *subject;
	const void *address;
	bool same;
};

static void compare_mapping(const struct proc_mapping *mapping, void *context)
{
	struct comparison *comparison = context;

	if (mapping->start == (uintptr_t)comparison->address)
		comparison->same = mapping->inode == comparison->subject->file.inode &&
				   makedev(mapping->major, mapping->minor) == comparison->subject->device;
}

/*
 * The table will serve every process that maps the file, so none may pass another off for it.
 * stat() shows other numbers on some file systems; a mapping of our own shows the same.
 */
static bool is_the_subject(const struct table_subject *subject, int fd)
{
	struct comparison comparison = { subject };

	if (!subject->device)
		return true;
	comparison.address = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	proc_read_mappings(getpid(), getpid(), compare_mapping, &comparison);
	return comparison.same;
}

static bool open_subject(const struct table_subject *subject, struct opened_file *found)
{
	static bool (*const ways[])(const struct mapped_file *, struct opened_file *) = {
		open_by_name, open_through_process, open_copy, open_in_any_root,
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if (ways[i](&subject->file, found) && is_the_subject(subject, found->fd))
			return true;
	return false;
}

static bool is_sound(const struct bytes *table)
{
	struct pmutap_rows rows;

	return table_unpack(&rows, table->data, table->size) && rows.nr_rows &&
	       pmutap_rows_valid(&rows);
}

bool fetch_table(const struct table_subject *subject, const struct cache *cache, bool keep,
		 struct bytes *table)
{
	const struct mapped_file *file = &subject->file;
	struct opened_file found;
	bool has_place;
	Elf *elf;

	elf_version(EV_CURRENT);
	if (!strcmp(file->name, PERFDATA_VDSO_NAME)) {
		build_for_vdso(table);
		return true;
	}
	if (!open_subject(subject, &found))
		return false;

	has_place = cache->dir && found.id.size;
	if (has_place && cache_read_table(cache, file->name, &found, table) && is_sound(table))
		return true;
	elf = elf_begin(found.fd, ELF_C_READ_MMAP, NULL);
	if (!elf_rawfile(elf, NULL))
		return false;
	table->size = 0;
	table_build(elf, table);
	/* If that fails it is only built again. */
	if (has_place && keep)
		cache_add_table(cache, file->name, &found, table);
	return true;
}
