// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/counterparts.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* The kernel keeps this much of a program's name as that of its command. */
#define COMM_LENGTH	15

struct file {
	const char *name;
	size_t nr_functions;
	bool matched;
};

/* What a profile's samples have met. */
struct inventory {
	struct dict files;		/* by name */
	struct dict functions;		/* a set of struct membership */
};

struct membership {
	struct file *file;
	const char *function;
};

struct pair {
	struct file *before, *after;
	size_t shared;			/* functions */
};

/* @name without what a compiler adds to a copy or a part of a function. */
static const char *without_clone_suffix(const char *name)
{
	static const char * const marks[] = {
		".isra.", ".constprop.", ".part.", ".cold", ".lto_priv.", ".llvm.", ".localalias",
	};
	const char *first = name + strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		first = min(first, (const char *)(strstr(name + !!*name, marks[i]) ?: first));
	return *first ? intern_printf("%.*s%s", (int)(first - name), name, strchrnul(first, ' ')) :
			name;
}

/* Unrelated programs share these: the entry points, stubs, and what the toolchain and its runtime bring. */
static bool is_commonplace(const char *function)
{
	static const char * const names[] = {
		"main", "main.main", "_start", "_init", "_fini", "frame_dummy", "register_tm_clones",
		"deregister_tm_clones", "call_weak_fn",
	};
	static const char * const prefixes[] = {
		"__libc_", "__do_global_", "__gnu_cxx::", "__cxa_", "_dl_", "_IO_", "std::", "core::", "alloc::",
		"<std::", "<core::", "<alloc::", "runtime.", "runtime/", "internal/", "syscall.", NULL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(function, names[i]))
			return true;
	return has_prefix(function, prefixes) || strstr(function, "@plt");
}

static void add_frame(struct inventory *inventory, struct dict *aliases, const struct frame *frame)
{
	struct membership member = { .function = frame->function };
	const char *file = frame->dso->name;
	bool added;

	/* An edit moves the lines that tell a script's functions of one name apart. */
	if (frame->dso->kind == DSO_SCRIPT)
		member.function = frame->name;
	else if (!frame->unknown && frame->dso->kind != DSO_JIT)
		member.function = without_clone_suffix(frame->function);
	if (member.function != frame->function)
		table_add_alias(aliases, COLUMN_SYMBOL, frame->function, member.function);
	if (frame->dso->kind != DSO_FILE)
		return;
	member.file = dict_get(&inventory->files, &file, sizeof(file), NULL);
	member.file->name = file;
	if (frame->unknown || is_commonplace(without_clone_suffix(frame->name)))
		return;
	dict_get(&inventory->functions, &member, sizeof(member), &added);
	member.file->nr_functions += added;
}

static struct inventory take_inventory(struct profile *profile, struct dict *aliases)
{
	struct inventory inventory = { .files = DICT_OF(struct file) };
	const struct location *location;

	dict_for_each(&profile->stream.stacks.locations, location)
		for (size_t i = 0; i < location->nr_frames; i++)
			add_frame(&inventory, aliases, &location->frames[i]);
	return inventory;
}

static void match_by_name(struct inventory *before, struct inventory *after)
{
	struct file *file, *other;

	dict_for_each(&before->files, file) {
		other = dict_find(&after->files, &file->name, sizeof(file->name));
		if (other) {
			file->matched = true;
			other->matched = true;
		}
	}
}

/* For each function, the unmatched file that has it; NULL if several do. */
static struct dict find_owners(const struct inventory *inventory)
{
	struct dict owners = DICT_OF(struct file *);
	const void *each;

	dict_for_each(&inventory->functions, each) {
		const struct membership *member = dict_key(&inventory->functions, each);
		struct file **owner;
		bool added;

		if (member->file->matched)
			continue;
		owner = dict_get(&owners, &member->function, sizeof(member->function), &added);
		*owner = added ? member->file : NULL;
	}
	return owners;
}

static struct dict find_pairs(const struct inventory *before, const struct inventory *after)
{
	struct dict owners = find_owners(before), pairs = DICT_OF(struct pair);
	const void *each;

	dict_for_each(&after->functions, each) {
		const struct membership *member = dict_key(&after->functions, each);
		struct file **owner = dict_find(&owners, &member->function, sizeof(member->function));
		struct file *key[] = { owner ? *owner : NULL, member->file };
		struct pair *pair;

		if (!key[0] || member->file->matched)
			continue;
		pair = dict_get(&pairs, key, sizeof(key), NULL);
		*pair = (struct pair){ key[0], key[1], pair->shared + 1 };
	}
	dict_clear(&owners);
	return pairs;
}

static int most_shared_first(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return (a->shared < b->shared) - (a->shared > b->shared);
}

static const char *comm_of(const char *file)
{
	return intern_printf("%.*s", COMM_LENGTH, basename(file));
}

/* A short recording meets few of a file's functions, so half of the fewer will do; but one name may be chance. */
static bool are_alike(const struct pair *pair)
{
	size_t before = pair->before->nr_functions, after = pair->after->nr_functions;

	return 2 * pair->shared >= (pair->shared > 1 ? min(before, after) : max(before, after));
}

static void match_pair(struct dict *aliases, const struct pair *pair)
{
	struct file *old = pair->before, *new = pair->after;

	if (old->matched || new->matched || !are_alike(pair))
		return;
	old->matched = true;
	new->matched = true;
	table_add_alias(aliases, COLUMN_DSO, old->name, new->name);
	table_add_alias(aliases, COLUMN_COMM, comm_of(old->name), comm_of(new->name));
	pr_note("taking %s for an earlier build of %s, by the functions that they share", old->name,
		new->name);
}

static void match_by_functions(struct dict *aliases, const struct inventory *before,
			       const struct inventory *after)
{
	struct dict pairs = find_pairs(before, after);
	struct pair *sorted = xcalloc(pairs.count, sizeof(*sorted)), *pair;

	dict_for_each(&pairs, pair)
		sorted[dict_index(pair)] = *pair;
	qsort(sorted, pairs.count, sizeof(*sorted), most_shared_first);
	for (size_t i = 0; i < pairs.count; i++)
		match_pair(aliases, &sorted[i]);
	free(sorted);
	dict_clear(&pairs);
}

void find_counterparts(struct dict *aliases, struct profile *before, struct profile *after)
{
	struct stack_table *tables[] = { &before->stream.stacks, &after->stream.stacks };
	struct inventory old, new;

	stack_tables_name(tables, 2);
	old = take_inventory(before, aliases);
	new = take_inventory(after, aliases);
	match_by_name(&old, &new);
	match_by_functions(aliases, &old, &new);
	dict_clear(&old.files);
	dict_clear(&old.functions);
	dict_clear(&new.files);
	dict_clear(&new.functions);
}
