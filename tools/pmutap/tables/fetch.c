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

static Elf *copy_of_vdso(void)
{
	struct bytes copy = {};
	const void *image;
	size_t size = 0;

	image = own_vdso(&size);
	bytes_add(&copy, image, size);
	return elf_memory(copy.data, copy.size);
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

bool fetch_file(const struct table_subject *subject, struct fetched_file *file)
{
	elf_version(EV_CURRENT);
	if (!strcmp(subject->file.name, PERFDATA_VDSO_NAME))
		file->elf = copy_of_vdso();
	else if (open_subject(subject, &file->opened))
		file->elf = elf_begin(file->opened.fd, ELF_C_READ_MMAP, NULL);
	return elf_rawfile(file->elf, NULL);
}

void fetch_table(const struct table_subject *subject, const struct fetched_file *file,
		 const struct cache *cache, bool keep, struct bytes *table)
{
	const struct opened_file *opened = &file->opened;
	bool has_place = cache->dir && opened->id.size;

	if (has_place && cache_read_table(cache, subject->file.name, opened, table) && is_sound(table))
		return;
	table->size = 0;
	if (elf_kind(file->elf) == ELF_K_ELF)
		table_build(file->elf, table);
	else
		table_build_for_archive(opened->fd, table);
	/* If that fails it is only built again. */
	if (has_place && keep)
		cache_add_table(cache, subject->file.name, opened, table);
}
