// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbols/build_id.h"

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	memset(id, 0, sizeof(*id));
	id->size = size < sizeof(id->bytes) ? size : sizeof(id->bytes);
	memcpy(id->bytes, bytes, id->size);
}

/* Sizes are not compared: old versions of perf stored every id as 20 bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

char *build_id_hex(const struct build_id *id, char hex[BUILD_ID_HEX_SIZE])
{
	hex[0] = '\0';
	for (int i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);
	return hex;
}

bool build_id_of_elf(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	memset(id, 0, sizeof(*id));
	if (size > 0)
		build_id_set(id, bytes, size);
	return id->size;
}

bool build_id_of_fd(int fd, struct build_id *id)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	build_id_of_elf(elf, id);
	elf_end(elf);
	return id->size;
}

static bool find_in_notes(const char *notes, size_t size, struct build_id *id)
{
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), desc;

		memcpy(&note, notes + at, sizeof(note));
		desc = name + ((note.n_namesz + 3UL) & ~3UL);
		at = desc + ((note.n_descsz + 3UL) & ~3UL);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			build_id_set(id, notes + desc, note.n_descsz);
			break;
		}
	}
	return id->size;
}

bool build_id_of_kernel(const char *module, struct build_id *id)
{
	char path[PATH_MAX] = "/sys/kernel/notes", notes[4096];
	ssize_t size;
	int fd;

	memset(id, 0, sizeof(*id));
	if (module)
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size = read(fd, notes, sizeof(notes));
	close(fd);
	return size > 0 && find_in_notes(notes, size, id);
}

const void *own_vdso(size_t *size)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The section headers are the last thing in the image. */
	if (image)
		*size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	return image;
}

bool build_id_of_vdso(struct build_id *id)
{
	size_t size;
	const void *image = own_vdso(&size);
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = image ? elf_memory((char *)image, size) : NULL;
	build_id_of_elf(elf, id);
	elf_end(elf);
	return id->size;
}

char *build_id_cache_dir(void)
{
	const char *dir = getenv(PERFDATA_CACHE_ENV), *home = getenv("HOME");
	char *path;

	if (dir && *dir)
		return strdup(dir);
	if (!home || !*home || asprintf(&path, "%s/" PERFDATA_CACHE_HOME, home) < 0)
		return NULL;
	return path;
}
