// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/archive.h"
#include "symbols/dso.h"
#include "symbols/elf_file.h"
#include "symbols/symtab.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"

void dso_set_init(struct dso_set *set, const struct symbol_options *options)
{
	*set = (struct dso_set){
		.options = *options, .dsos = DICT_OF(struct dso), .names = DICT_OF(struct dso *),
		.histories = DICT_OF(struct jit_history),
	};
	set->kernel.given_list = options->kallsyms;
	if (!options->kallsyms && options->symfs)
		set->kernel.given_list = intern_printf("%s/proc/kallsyms", options->symfs);
}

void dso_set_free(struct dso_set *set)
{
	struct jit_history *history;
	struct dso *dso;

	dict_for_each(&set->dsos, dso) {
		image_free(dso->image);
		jit_map_free(&dso->jit);
		dict_clear(&dso->lines);
		range_table_free(&dso->members);
	}
	dict_for_each(&set->histories, history)
		jit_history_free(history);
	dict_clear(&set->histories);
	dict_clear(&set->dsos);
	dict_clear(&set->names);
	kernel_free(&set->kernel);
}

void dso_set_refresh(struct dso_set *set)
{
	struct dso *dso;

	dict_for_each(&set->dsos, dso)
		if (dso->kind == DSO_JIT)
			dso->opened = false;
}

void dso_set_restart(struct dso_set *set)
{
	struct dso *kernel = dso_get(set, DSO_KERNEL, PERFDATA_KERNEL_NAME, NULL);

	image_free(kernel->image);
	kernel->image = NULL;
	kernel_restart(&set->kernel);
	set->recording++;
	set->recorded = 0;
}

/* From "[name]" or "/lib/modules/.../na-me.ko.xz" to the kernel's name for it. */
static const char *module_name(const char *path)
{
	char *name = xstrdup(basename(path) + (*path == '[' && !strchr(path, '/')));
	const char *result;

	name[strcspn(name, ".]")] = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	result = intern(name);
	free(name);
	return result;
}

struct dso *dso_get(struct dso_set *set, enum dso_kind kind, const char *path,
		    const struct build_id *id)
{
	bool may_differ = kind == DSO_KERNEL || kind == DSO_MODULE || kind == DSO_JIT ||
			  (kind == DSO_FILE && !id);
	struct {
		const char *path;
		uint64_t recording;
		uint32_t kind;
		uint8_t id[PERFDATA_BUILD_ID_MAX];
	} key = { intern(path), may_differ ? set->recording : 0, kind, {} };
	struct dso *dso;
	bool added;

	if (id)
		memcpy(key.id, id->bytes, sizeof(key.id));
	dso = dict_get(&set->dsos, &key, sizeof(key), &added);
	if (!added)
		return dso;

	dso->set = set;
	dso->kind = kind;
	dso->name = intern(basename(path));
	dso->file.path = key.path;
	dso->file.symfs = set->options.symfs ?: "";
	dso->recording = set->recording;
	/* A kernel's debug file runs to gigabytes. */
	if (kind == DSO_FILE && set->options.downloads)
		dso->file.download = set->options.inlines || set->options.lines ? DOWNLOAD_DWARF : DOWNLOAD_SYMBOLS;
	if (id)
		dso->file.id = *id;
	if (kind == DSO_MODULE) {
		dso->module.name = module_name(path);
		dso->name = intern_printf("[%s]", dso->module.name);
	}
	return dso;
}

struct dso *dso_get_jit(struct dso_set *set, int pid)
{
	struct dso *dso = dso_get(set, DSO_JIT, intern_printf("/tmp/perf-%d.map", pid), NULL);

	dso->name = intern("[JIT]");
	dso->pid = pid;
	return dso;
}

static void list_members(struct dso *dso)
{
	FILE *file;

	dso->listed = true;
	dso->file.recorded = dso->set->recorded;
	file = locate_unidentified(&dso->file, &(bool){ false });
	if (!file)
		return;
	archive_list(fileno(file), &dso->members);
	fclose(file);
}

static struct dso *open_member(struct dso *archive, const struct range *place)
{
	struct dso *dso = dso_get(archive->set, DSO_FILE,
				  intern_printf("%s@%#" PRIx64, archive->file.path, place->start), NULL);
	FILE *file = locate_unidentified(&archive->file, &dso->rebuilt);
	Elf *elf = file && !dso->opened ? archive_open(fileno(file), place) : NULL;

	if (elf) {
		build_id_of_elf(elf, &dso->file.id);
		dso->image = image_new(elf, &dso->file);
	}
	dso->opened = true;
	dso->missing = !dso->image;
	if (file)
		fclose(file);
	return dso;
}

struct dso *dso_member(struct dso *dso, uint64_t *address)
{
	struct range *place;

	if (dso->kind != DSO_FILE || dso->file.id.size)
		return dso;
	if (!dso->listed)
		list_members(dso);
	place = (struct range *)range_table_find(&dso->members, *address);
	if (!place)
		return dso;
	place->data = place->data ?: open_member(dso, place);
	*address -= place->start;
	return place->data;
}

uint64_t dso_script_address(struct dso *script, const struct script_line *line)
{
	return dict_index(dict_get(&script->lines, line, sizeof(*line), NULL));
}

const struct script_line *dso_script_line(const struct dso *script, uint64_t address)
{
	return dict_key(&script->lines, script->lines.values[address]);
}

void dso_use(struct dso *dso)
{
	struct dso **first;

	if (dso->used || (dso->kind != DSO_FILE && dso->kind != DSO_SCRIPT))
		return;
	dso->used = true;
	first = dict_get(&dso->set->names, &dso->name, sizeof(dso->name), NULL);
	if (!*first)
		*first = dso;
	if (dso->file.path != (*first)->file.path &&
	    !(dso->file.id.size && build_id_equal(&dso->file.id, &(*first)->file.id))) {
		dso->name = dso->file.path;
		(*first)->name = (*first)->file.path;
	} else {
		dso->name = (*first)->name;
	}
}

static void open_jit_map(struct dso *dso)
{
	char *path = xasprintf("%s%s", dso->file.symfs, dso->file.path);
	FILE *file = open_unless_planted(path, &dso->planted);

	dso->missing = !file;
	if (file) {
		jit_map_read(&dso->jit, file);
		fclose(file);
	}
	free(path);
}

static void open_file(struct dso *dso)
{
	struct dso_set *set = dso->set;
	Elf *elf;

	/* The vDSO is part of the kernel, so the same kernel has the same one. */
	if (!dso->file.id.size && !strcmp(dso->file.path, PERFDATA_VDSO_NAME) &&
	    !set->options.symfs && kernel_is_running(&set->kernel) &&
	    (set->kernel.id.size || set->kernel.release))
		build_id_of_vdso(&dso->file.id);
	dso->file.recorded = set->recorded;
	elf = locate_binary(&dso->file, &dso->rebuilt);
	dso->missing = !elf;
	dso->rebuilt &= dso->missing;
	if (elf)
		dso->image = image_new(elf, &dso->file);
}

static void open_vmlinux(struct dso *dso)
{
	const struct kernel *kernel = &dso->set->kernel;
	const char *given = dso->set->options.vmlinux;
	struct wanted_file *file = &dso->file;
	Elf *elf = NULL;

	file->id = kernel->id;
	if (given) {
		file->symfs = "";
		file->path = given;
	} else {
		file->path = intern_printf("/usr/lib/debug/boot/vmlinux-%s", kernel->release ?: "");
	}
	if (file->id.size)
		elf = locate_binary(file, &dso->rebuilt);
	else if (given)
		elf = open_elf(given);
	dso->rebuilt &= given && !elf;
	if (!elf)
		return;
	dso->image = image_new(elf, file);
	if (kernel->anchor_address)
		dso->image_bias = symtab_value(dso->image->debug ?: elf, kernel->anchor) -
				  kernel->anchor_address;
}

static void open_once(struct dso *dso)
{
	if (dso->opened)
		return;
	dso->opened = true;
	if (dso->kind == DSO_FILE)
		open_file(dso);
	else if (dso->kind == DSO_JIT)
		open_jit_map(dso);
	else if (dso->kind == DSO_KERNEL)
		open_vmlinux(dso);
}

struct image *dso_image(struct dso *dso, uint64_t *address)
{
	open_once(dso);
	if (!dso->image)
		return NULL;
	if (dso->kind == DSO_FILE)
		return elf_address_of(dso->image->elf, *address, address) ? dso->image : NULL;
	*address += dso->image_bias;
	return dso->image;
}

struct jit_history *dso_set_history(struct dso_set *set, int pid, bool add)
{
	uint32_t key[] = { set->recording, pid };

	return add ? dict_get(&set->histories, key, sizeof(key), NULL) :
		     dict_find(&set->histories, key, sizeof(key));
}

static const struct jit_history *history_of(const struct dso *dso)
{
	uint32_t key[] = { dso->recording, dso->pid };

	return dict_find(&dso->set->histories, key, sizeof(key));
}

static const struct jit_code *kept_code(const struct dso *dso, uint64_t address)
{
	const struct jit_history *history = dso ? history_of(dso) : NULL;

	return history ? jit_history_last(history, address) : NULL;
}

/* Code from before a fork is the parent's. */
const struct jit_code *dso_jit_code(const struct dso *dso, uint64_t address)
{
	return kept_code(dso, address) ?: kept_code(dso->parent, address);
}

static const char *own_function(struct dso *dso, uint64_t address)
{
	const struct jit_code *code = kept_code(dso, address);

	dso->kept = history_of(dso);
	if (dso->kept)
		return code ? code->name : NULL;
	open_once(dso);
	return jit_map_find(&dso->jit, address);
}

const char *dso_jit_function(struct dso *dso, uint64_t address)
{
	return own_function(dso, address) ?: dso->parent ? own_function(dso->parent, address) : NULL;
}
