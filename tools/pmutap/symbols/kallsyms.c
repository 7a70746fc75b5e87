// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "symbols/kallsyms.h"

/* The list gives no sizes.  This is assumed where no neighbour bounds a function. */
#define LAST_FUNCTION_SIZE	8192

static void add_function(struct kallsyms *table, uint64_t address, const char *name,
			 const char *module)
{
	uint64_t *lowest = dict_get(&table->modules, module, strlen(module), NULL);
	struct range *symbol = range_table_add(&table->symbols, address, address);

	if (!*lowest || address < *lowest)
		*lowest = address;
	symbol->name = dict_key(&table->names, dict_get(&table->names, name, strlen(name), NULL));
	symbol->tag = dict_index(lowest);
	/* Of several names for one address perf shows the last, even if that only marks a section. */
	symbol->rank = strstr(name, "text_start") || strstr(name, "text_end") ? 0 :
		       table->symbols.count;
}

/* "ADDRESS TYPE NAME", and then "\t[MODULE]" if it has one. */
static void parse_line(struct kallsyms *table, char *line, const char *anchor)
{
	uint64_t address = strtoull(line, &line, 16);
	char type, *name, *module;

	if (!address || line[0] != ' ' || !line[1] || line[2] != ' ')
		return;
	type = line[1];
	line += 3;
	name = strsep(&line, " \t\r\n");
	module = line ? strchr(line, '[') : NULL;
	if (module)
		module[strcspn(module, "]")] = '\0';
	else if (anchor && !strcmp(name, anchor))
		table->anchor = address;
	if (strchr("tTwW", type) && *name && *name != '$')
		add_function(table, address, name, module ? module + 1 : "");
}

static void set_ends(struct range_table *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		struct range *symbol = &symbols->ranges[i], *next = symbol + 1;

		if (!strcmp(symbol->name, "_etext") || !strcmp(symbol->name, "_einittext"))
			continue;
		symbol->end = symbol->start + LAST_FUNCTION_SIZE;
		if (i + 1 < symbols->count && (next->tag == symbol->tag || next->start < symbol->end))
			symbol->end = next->start;
	}
}

void kallsyms_read(struct kallsyms *table, FILE *file, const char *anchor)
{
	size_t capacity = 0;
	char *line = NULL;

	*table = (struct kallsyms){ .modules = DICT_OF(uint64_t) };
	while (file && getline(&line, &capacity, file) > 0)
		parse_line(table, line, anchor);
	free(line);
	range_table_sort(&table->symbols);
	set_ends(&table->symbols);
}

const char *kallsyms_find(const struct kallsyms *table, uint64_t address, const char **module,
			  uint64_t *offset)
{
	const struct range *symbol = range_table_find(&table->symbols, address);

	if (!symbol)
		return NULL;
	*module = dict_key(&table->modules, table->modules.values[symbol->tag]);
	*offset = address - symbol->start;
	return symbol->name;
}

uint64_t kallsyms_module_start(const struct kallsyms *table, const char *module)
{
	const uint64_t *lowest = dict_find(&table->modules, module, strlen(module));

	return lowest ? *lowest : 0;
}

void kallsyms_free(struct kallsyms *table)
{
	range_table_free(&table->symbols);
	dict_clear(&table->names);
	dict_clear(&table->modules);
}
