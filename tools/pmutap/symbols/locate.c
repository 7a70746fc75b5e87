// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "symbols/cache_layout.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_copy.h"
#include "symbols/locate.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"

#define DEBUG_DIR	"/usr/lib/debug"
/* A sparse file can be of any size at no cost to its owner. */
#define MAX_CHECKSUMMED	(4ULL << 30)

/* Paths to try, in order. */
struct candidates {
	char **paths;
	size_t count, capacity;
};

static void propose(struct candidates *list, char *path)
{
	if (path)
		*ARRAY_PUSH(list->paths, list->count, list->capacity) = path;
}

static void candidates_free(struct candidates *list)
{
	while (list->count)
		free(list->paths[--list->count]);
	free(list->paths);
}

static char *by_build_id(const char *root, const char *dir, const struct build_id *id,
			 const char *suffix)
{
	char hex[BUILD_ID_HEX_SIZE] = {};

	build_id_hex(id, hex);
	return xasprintf("%s%s/.build-id/%.2s/%s%s", root, dir, hex, hex + 2, suffix);
}

char *locate_in_cache(const struct build_id *id, const char *leaf)
{
	char *dir = id->size ? build_id_cache_dir() : NULL;
	char *path = dir ? by_build_id("", dir, id, leaf) : NULL;

	free(dir);
	return path;
}

static void propose_binaries(struct candidates *list, const struct wanted_file *wanted, int least)
{
	char *path = xstrndup(wanted->path, undeleted_length(wanted->path));

	propose(list, xasprintf("%s%s", wanted->symfs, path));
	if (*wanted->symfs) {
		propose(list, xasprintf("%s/%s", wanted->symfs, basename(path)));
		propose(list, xstrdup(path));
	}
	for (int trust = TRUST_HOST; trust > TRUST_FOREIGN && trust >= least; trust--)
		propose(list, copy_path(&wanted->id, wanted->path, trust));
	propose(list, locate_in_cache(&wanted->id, "/elf"));
	propose(list, locate_in_cache(&wanted->id, "/vdso"));
	if (wanted->pid > 0)
		propose(list, xasprintf("/proc/%d/root%s", wanted->pid, path));
	if (least == TRUST_FOREIGN)
		propose(list, copy_path(&wanted->id, wanted->path, TRUST_FOREIGN));
	free(path);
}

static void propose_by_id(struct candidates *list, const char *symfs, const struct build_id *id)
{
	propose(list, locate_in_cache(id, "/debug"));
	if (*symfs)
		propose(list, by_build_id(symfs, DEBUG_DIR, id, ".debug"));
	propose(list, by_build_id("", DEBUG_DIR, id, ".debug"));
}

static void propose_by_link(struct candidates *list, const struct wanted_file *wanted,
			    const char *link)
{
	const char *root = wanted->symfs, *path = wanted->path;
	int dir = basename(path) - path;

	propose(list, xasprintf("%s%.*s%s", root, dir, path, link));
	propose(list, xasprintf("%s%.*s.debug/%s", root, dir, path, link));
	propose(list, xasprintf("%s" DEBUG_DIR "%.*s%s", root, dir, path, link));
}

static bool has_id(Elf *elf, const struct build_id *id)
{
	struct build_id found;

	return build_id_of_elf(elf, &found) && build_id_equal(&found, id);
}

static bool has_checksum(Elf *elf, uint32_t checksum)
{
	size_t size;
	const void *bytes = elf_rawfile(elf, &size);

	return bytes && size <= MAX_CHECKSUMMED && crc32_z(0, bytes, size) == checksum;
}

/* The first candidate with @id.  *@other says if the very first had another. */
static Elf *first_with_id(struct candidates *list, const struct build_id *id, bool *other)
{
	Elf *elf = NULL;

	for (size_t i = 0; i < list->count && !elf; i++) {
		elf = open_elf(list->paths[i]);
		if (elf && !has_id(elf, id)) {
			*other |= i == 0;
			elf_end(elf);
			elf = NULL;
		}
	}
	candidates_free(list);
	return elf;
}

static Elf *download(const struct wanted_file *wanted, const struct build_id *id, bool debug)
{
	struct candidates list = {};
	bool other = false;

	if (wanted->download)
		propose(&list, debuginfod_fetch(id, debug, basename(wanted->path)));
	return first_with_id(&list, id, &other);
}

static Elf *open_own_vdso(const struct wanted_file *wanted)
{
	struct build_id id;
	const void *image;
	size_t size;

	if (!build_id_of_vdso(&id) || !build_id_equal(&id, &wanted->id))
		return NULL;
	image = own_vdso(&size);
	return elf_memory((char *)image, size);
}

/* Without an id, only the time of its last change can give a rebuilt file away. */
FILE *locate_unidentified(const struct wanted_file *wanted, bool *rebuilt)
{
	char *path = xasprintf("%s%s", wanted->symfs, wanted->path);
	struct stat status;
	FILE *file;

	*rebuilt = !*wanted->symfs && wanted->recorded && !stat(path, &status) &&
		   status.st_mtime > wanted->recorded && status.st_mtime <= time(NULL) + 1;
	file = *rebuilt || wanted->path[0] != '/' ? NULL : open_regular(path);
	free(path);
	return file;
}

Elf *locate_binary(const struct wanted_file *wanted, bool *rebuilt)
{
	struct candidates list = {};

	*rebuilt = false;
	if (!wanted->id.size)
		return open_elf_in(locate_unidentified(wanted, rebuilt));
	propose_binaries(&list, wanted, TRUST_FOREIGN);
	return first_with_id(&list, &wanted->id, rebuilt) ?: open_own_vdso(wanted) ?:
	       download(wanted, &wanted->id, false);
}

enum detail { STRIPPED, HAS_SYMBOLS, HAS_DWARF };

static enum detail detail_of(Elf *elf)
{
	if (elf_has_section(elf, ".debug_info") || elf_has_section(elf, ".zdebug_info"))
		return HAS_DWARF;
	return elf_has_section(elf, ".symtab") ? HAS_SYMBOLS : STRIPPED;
}

Elf *locate_debug(const struct wanted_file *wanted, Elf *binary)
{
	enum detail best_detail = detail_of(binary);
	struct candidates list = {};
	GElf_Word checksum = 0;
	const char *link = dwelf_elf_gnu_debuglink(binary, &checksum);
	struct build_id id;
	Elf *best = NULL, *fetched = NULL;

	if (build_id_of_elf(binary, &id)) {
		propose_by_id(&list, wanted->symfs, &id);
		/* Stripping keeps the id, so another copy may have more in it. */
		propose_binaries(&list, wanted, TRUST_HOST);
	}
	if (link)
		propose_by_link(&list, wanted, link);

	for (size_t i = 0; i < list.count && best_detail < HAS_DWARF; i++) {
		Elf *elf = open_elf(list.paths[i]);

		if (detail_of(elf) > best_detail &&
		    (id.size ? has_id(elf, &id) : has_checksum(elf, checksum))) {
			elf_end(best);
			best = elf;
			best_detail = detail_of(elf);
		} else {
			elf_end(elf);
		}
	}
	candidates_free(&list);

	if (best_detail < (wanted->download == DOWNLOAD_DWARF ? HAS_DWARF : HAS_SYMBOLS))
		fetched = download(wanted, &id, true);
	if (detail_of(fetched) > best_detail) {
		elf_end(best);
		return fetched;
	}
	elf_end(fetched);
	return best_detail == STRIPPED ? elf_unpack_mini_debug(binary) : best;
}

Elf *locate_shared_debug(const struct wanted_file *wanted, Dwarf *dwarf)
{
	struct candidates list = {};
	struct build_id id;
	const void *bytes;
	const char *name;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes);
	bool other = false;

	if (size <= 0)
		return NULL;
	build_id_set(&id, bytes, size);
	if (*name == '/')
		propose(&list, xasprintf("%s%s", wanted->symfs, name));
	else
		propose_by_link(&list, wanted, name);
	propose_by_id(&list, wanted->symfs, &id);
	return first_with_id(&list, &id, &other) ?: download(wanted, &id, true);
}

char *locate_package(const struct wanted_file *wanted)
{
	return xasprintf("%s%.*s.dwp", wanted->symfs, (int)undeleted_length(wanted->path), wanted->path);
}
