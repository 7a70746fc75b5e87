// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw's own searches need .debug_aranges, which Clang leaves out, and walk a
 * whole unit for each address.  So units are indexed here, and the functions of
 * a unit when it is first hit.
 */
#include <dwarf.h>

#include "symbols/die_name.h"
#include "symbols/source.h"
#include "symbols/untrusted.h"

/* Bounds the recursion over a corrupt file. */
#define MAX_NESTING	256

struct source_unit {
	Dwarf_Die die;
	bool indexed;
	struct range_table functions;
};

static void add_ranges(struct range_table *table, Dwarf_Die *die, void *data)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker discarded stays behind at address zero. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			range_table_add(table, start, end)->data = data;
}

/* The units that `perf inject --jit` writes state no ranges. */
static void add_extent_of_lines(struct range_table *table, Dwarf_Die *unit, void *data)
{
	Dwarf_Lines *lines;
	Dwarf_Addr start;
	size_t count;

	if (!dwarf_getsrclines(unit, &lines, &count) && count &&
	    !dwarf_lineaddr(dwarf_onesrcline(lines, 0), &start) && start)
		range_table_add(table, start, UINT64_MAX)->data = data;
}

void source_index_init(struct source_index *index, Dwarf *dwarf)
{
	Dwarf_Die die;
	Dwarf_CU *cu = NULL;
	uint8_t type;

	*index = (struct source_index){
		.units = DICT_OF(struct source_unit),
		.functions = DICT_OF(Dwarf_Die),
		.names = DICT_OF(const char *),
	};
	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL)) {
		struct source_unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = dict_get(&index->units, &cu, sizeof(cu), NULL);
		unit->die = die;
		add_ranges(&index->by_address, &die, unit);
	}
	if (index->units.count == 1 && !index->by_address.count)
		add_extent_of_lines(&index->by_address, &((struct source_unit *)*index->units.values)->die,
				    *index->units.values);
	range_table_sort(&index->by_address);
}

void source_index_free(struct source_index *index)
{
	struct source_unit *unit;

	dict_for_each(&index->units, unit)
		range_table_free(&unit->functions);
	dict_clear(&index->units);
	dict_clear(&index->functions);
	dict_clear(&index->names);
	range_table_free(&index->by_address);
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Functions hide in namespaces, in classes and in other functions. */
static void index_functions(struct source_index *index, struct source_unit *unit,
			    Dwarf_Die *parent, int depth)
{
	Dwarf_Die die, *copy;

	for_each_child(&die, parent) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && has_code(&die)) {
			copy = dict_get(&index->functions, &die.addr, sizeof(die.addr), NULL);
			*copy = die;
			add_ranges(&unit->functions, &die, copy);
		}
		if (tag != DW_TAG_inlined_subroutine && depth < MAX_NESTING)
			index_functions(index, unit, &die, depth + 1);
	}
}

static const char *string_of(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/*
 * With split DWARF the entries are in a .dwo file.  libdw opens that itself, by its path, so
 * it is asked to only if no other user can put something else there.
 */
static Dwarf_Die content_of(struct source_index *index, Dwarf_Die *unit)
{
	const char *name = string_of(unit, DW_AT_dwo_name) ?: string_of(unit, DW_AT_GNU_dwo_name);
	const char *directory = string_of(unit, DW_AT_comp_dir), *path;
	Dwarf_Die split = {};

	if (!name)
		return *unit;
	path = *name != '/' && directory ? intern_printf("%s/%s", directory, name) : name;
	if (index->directory ? is_settled_or_absent(path) &&
			       is_settled_or_absent(intern_printf("%s%s", index->directory, name)) :
			       is_settled_file(path))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	index->lacks_split_unit |= !split.addr;
	return split.addr ? split : *unit;
}

/* Find the call inlined directly in @scope that covers @address. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, Dwarf_Die *found, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
			*found = die;
			return true;
		}
		if (tag == DW_TAG_lexical_block && depth < MAX_NESTING &&
		    (!has_code(&die) || dwarf_haspc(&die, address) > 0) &&
		    find_inlined(&die, address, found, depth + 1))
			return true;
	}
	return false;
}

static const char *function_name(struct source_index *index, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin = *call;
	const char **name;

	dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &origin);
	name = dict_get(&index->names, &origin.addr, sizeof(origin.addr), NULL);
	if (!*name)
		*name = die_name(&origin);
	return *name;
}

static void set_call_site(struct source_position *position, struct source_unit *unit,
			  Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number))
		position->line = number;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		position->file = dwarf_filesrc(files, number, NULL, NULL);
}

static void set_line(struct source_position *position, struct source_unit *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	int number;

	if (line && !dwarf_lineno(line, &number)) {
		position->file = dwarf_linesrc(line, NULL, NULL);
		position->directory = string_of(&unit->die, DW_AT_comp_dir);
		position->line = number;
	}
}

static unsigned int start_line(Dwarf_Die *function)
{
	int line;

	return dwarf_decl_line(function, &line) ? 0 : line;
}

size_t source_find(struct source_index *index, uint64_t address,
		   struct source_position positions[MAX_INLINE_DEPTH + 1])
{
	const struct range *range = range_table_find(&index->by_address, address);
	Dwarf_Die scopes[MAX_INLINE_DEPTH + 1];
	struct source_unit *unit;
	size_t depth = 0;

	positions[0] = (struct source_position){};
	if (!range)
		return 1;
	unit = range->data;
	if (!unit->indexed) {
		Dwarf_Die content = content_of(index, &unit->die);

		index_functions(index, unit, &content, 0);
		range_table_sort(&unit->functions);
		unit->indexed = true;
	}
	set_line(&positions[0], unit, address);

	range = range_table_find(&unit->functions, address);
	if (!range)
		return 1;
	scopes[0] = *(Dwarf_Die *)range->data;
	while (depth < MAX_INLINE_DEPTH &&
	       find_inlined(&scopes[depth], address, &scopes[depth + 1], 0))
		depth++;
	for (size_t i = 0; i < depth; i++) {
		positions[i].function = function_name(index, &scopes[depth - i]);
		positions[i + 1] = (struct source_position){};
		set_call_site(&positions[i + 1], unit, &scopes[depth - i]);
	}
	for (size_t i = 0; i <= depth; i++)
		positions[i].start_line = start_line(&scopes[depth - i]);
	return depth + 1;
}
