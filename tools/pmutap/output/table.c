// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/table.h"
#include "profile/place.h"
#include "util/alloc.h"
#include "util/message.h"

#define DEFAULT_QUANTUM	(100 * NSEC_PER_MSEC)

static const struct {
	const char *title;
	const char *keys[3];	/* ours, and perf's */
} columns[NR_COLUMNS] = {
	[COLUMN_COMM] = { "Command", { "command", "comm" } },
	[COLUMN_PROCESS] = { "Process", { "process", "tgid" } },
	[COLUMN_THREAD] = { "Thread", { "thread", "tid", "pid" } },
	[COLUMN_CPU] = { "CPU", { "cpu" } },
	[COLUMN_CGROUP] = { "Cgroup", { "cgroup" } },
	[COLUMN_TIME] = { "Time", { "time" } },
	[COLUMN_STATE] = { "State", { "state" } },
	[COLUMN_DSO] = { "File", { "file", "dso" } },
	[COLUMN_SYMBOL] = { "Function", { "function", "symbol", "sym" } },
	[COLUMN_ADDRESS] = { "Address", { "address", "addr", "symoff" } },
	[COLUMN_SRCFILE] = { "Source", { "source", "srcfile" } },
	[COLUMN_SRCLINE] = { "Line", { "line", "srcline" } },
};

const char *column_title(enum column column)
{
	return columns[column].title;
}

/* NR_COLUMNS if there is none. */
static enum column column_of_key(const char *key)
{
	for (int column = 0; column < NR_COLUMNS; column++)
		for (size_t i = 0; i < ARRAY_SIZE(columns->keys) && columns[column].keys[i]; i++)
			if (!strcmp(key, columns[column].keys[i]))
				return column;
	return NR_COLUMNS;
}

bool table_layout_has(const struct table_layout *layout, enum column column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] == column)
			return true;
	return false;
}

void table_layout_needs(const struct table_layout *layout, struct profile_options *options)
{
	options->by_cpu = table_layout_has(layout, COLUMN_CPU);
	options->time_quantum = table_layout_has(layout, COLUMN_TIME) ? options->time_quantum ?: DEFAULT_QUANTUM : 0;
	options->symbols.lines = table_layout_has(layout, COLUMN_SRCLINE) || table_layout_has(layout, COLUMN_SRCFILE);
}

int table_layout_parse(struct table_layout *layout, const char *keys)
{
	char *copy = xstrdup(keys), *rest = copy, *key;
	int status = 0;

	layout->count = 0;
	while (!status && (key = strsep(&rest, ","))) {
		enum column column = column_of_key(key);

		if (column == NR_COLUMNS)
			status = fail_usage("--sort has no key '%s'; use function, file, thread, command, process, cpu, cgroup, time, state, address, source or line",
					    key);
		else if (!table_layout_has(layout, column))
			layout->columns[layout->count++] = column;
	}
	free(copy);
	return status;
}

static const char *name_of_entry(enum column column, const struct entry_key *key)
{
	switch (column) {
	case COLUMN_COMM:
		return key->thread->comm;
	case COLUMN_PROCESS:
		return intern_printf("%d", key->thread->pid);
	case COLUMN_THREAD:
		return intern_printf("%d:%s", key->thread->tid, key->thread->comm);
	case COLUMN_CPU:
		return intern_printf("%d", key->cpu);
	case COLUMN_CGROUP:
		return key->thread->cgroup ?: intern("[unknown]");
	case COLUMN_TIME:
		return intern_printf("%llu.%06llu", key->time / NSEC_PER_SEC, key->time % NSEC_PER_SEC / NSEC_PER_USEC);
	case COLUMN_STATE:
		return intern(state_name(key->state));
	default:
		return NULL;
	}
}

/* As objdump shows it for a file, and as it was in memory for other code. */
static const char *address_of(const struct frame *frame)
{
	uint64_t address = frame->address;

	if (frame->dso->kind == DSO_LABEL || frame->dso->kind == DSO_UNMAPPED || frame->dso->kind == DSO_SCRIPT)
		return frame->function;
	if (frame->dso->kind == DSO_FILE)
		dso_image(frame->dso, &address);
	if (frame->unknown || frame->inlined || !frame->has_offset)
		return intern_printf("%#" PRIx64 " %s", address, frame->function);
	return intern_printf("%#" PRIx64 " %s+0x%" PRIx64, address, frame->function, frame->offset);
}

static const char *name_of_frame(enum column column, const struct frame *frame)
{
	switch (column) {
	case COLUMN_DSO:
		return frame->dso->kind == DSO_LABEL ? intern("") : frame->dso->name;
	case COLUMN_SYMBOL:
		return frame->function;
	case COLUMN_ADDRESS:
		return address_of(frame);
	case COLUMN_SRCFILE:
		return frame->file ?: frame->dso->name;
	default:
		return frame->file ? intern_printf("%s:%u", basename(frame->file), frame->line) :
				     frame->function;
	}
}

void table_add_alias(struct dict *aliases, enum column column, const char *name, const char *alias)
{
	uintptr_t key[] = { column, (uintptr_t)name };

	*(const char **)dict_get(aliases, key, sizeof(key), NULL) = alias;
}

const char *table_alias(const struct dict *aliases, enum column column, const char *name)
{
	uintptr_t key[] = { column, (uintptr_t)name };
	const char **alias = aliases ? dict_find(aliases, key, sizeof(key)) : NULL;

	return alias ? *alias : name;
}

static void name_entry(const struct table_layout *layout, const struct entry_key *key, const char **names)
{
	for (size_t i = 0; i < layout->count; i++)
		names[i] = table_alias(layout->aliases, layout->columns[i], name_of_entry(layout->columns[i], key));
}

static void name_frame(const struct table_layout *layout, const struct frame *frame, const char **names)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] >= COLUMN_DSO)
			names[i] = table_alias(layout->aliases, layout->columns[i],
					       name_of_frame(layout->columns[i], frame));
}

const struct row *table_row_of(const struct table *table, const struct entry_key *key, const struct frame *frame)
{
	const char *names[NR_COLUMNS];

	name_entry(&table->layout, key, names);
	name_frame(&table->layout, frame, names);
	return table_find(table, &(struct row){ names });
}

static void add_entry(struct table *table, const struct entry *entry, const struct entry_key *key,
		      const struct frame_list *stack)
{
	const struct table_layout *layout = &table->layout;
	size_t self = self_frame(stack, key->waiting);
	const char *names[NR_COLUMNS];

	name_entry(layout, key, names);
	for (size_t depth = 0; depth < stack->count; depth++) {
		struct row *row;

		name_frame(layout, stack->frames[depth], names);
		row = dict_get(&table->by_names, names, layout->count * sizeof(*names), NULL);
		if (depth == self) {
			row->self += entry->weight;
			row->samples += entry->samples;
		}
		/* A stack counts once, however often it passes through the row. */
		if (row->last_entry != entry) {
			row->total += entry->weight;
			row->state_total[key->state] += entry->weight;
			row->last_entry = entry;
		}
	}
}

int compare_row_names(const struct row *a, const struct row *b, const struct table_layout *layout)
{
	int order = 0;

	for (size_t i = 0; i < layout->count && !order; i++)
		order = strverscmp(a->names[i], b->names[i]);
	return order;
}

static int heaviest_first(const void *left, const void *right, void *context)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	const struct table_layout *layout = context;
	int self = (a->self < b->self) - (a->self > b->self);
	int total = (a->total < b->total) - (a->total > b->total);

	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] == COLUMN_TIME && a->names[i] != b->names[i])
			return ORDER(strtod(a->names[i], NULL), strtod(b->names[i], NULL));
	return (layout->by_total ? total ?: self : self ?: total) ?: compare_row_names(a, b, layout);
}

struct table *table_build(struct profile *profile, const struct event *event,
			  const struct table_layout *layout)
{
	struct table *table = xcalloc(1, sizeof(*table));
	struct stack_walk walk = { .profile = profile, .event = event };
	struct row *row;

	table->layout = *layout;
	table->weight = event->weight;
	table->by_names = DICT_OF(struct row);
	while (stack_walk_next(&walk))
		add_entry(table, walk.entry, walk.key, &walk.stack);

	table->rows = xcalloc(table->by_names.count + 1, sizeof(*table->rows));
	dict_for_each(&table->by_names, row) {
		row->names = dict_key(&table->by_names, row);
		table->rows[table->count++] = row;
	}
	qsort_r(table->rows, table->count, sizeof(*table->rows), heaviest_first, &table->layout);
	return table;
}

const struct row *table_find(const struct table *table, const struct row *like)
{
	return dict_find(&table->by_names, like->names, table->layout.count * sizeof(*like->names));
}

void table_free(struct table *table)
{
	dict_clear(&table->by_names);
	free(table->rows);
	free(table);
}
