// SPDX-License-Identifier: GPL-2.0-only
/*
 * GCC gives no mangled name to what is local to a file, lambdas and all that
 * is instantiated with them.  Bare, each would be one more "operator()".
 */
#include <dwarf.h>
#include <string.h>

#include "symbols/die_name.h"
#include "util/dict.h"

/* Bounds the work on a corrupt file. */
#define MAX_STEPS	64

#define LAMBDA_BODY	"operator()"

static const char *string_of(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *mangled_name(Dwarf_Die *die)
{
	return string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
}

/* Only a declaration is sure to lie within its scopes. */
static void go_to_declaration(Dwarf_Die *die, int *steps)
{
	Dwarf_Attribute attribute;

	while (++*steps < MAX_STEPS &&
	       dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute) ?:
				 dwarf_attr(die, DW_AT_specification, &attribute), die))
		;
}

/* Entries have no link upwards, but each lies after its parent and before that one's sibling. */
static bool go_to_parent(Dwarf_Die *die)
{
	Dwarf_Die parent, child, ancestor;

	if (!dwarf_diecu(die, &ancestor, NULL, NULL))
		return false;
	do {
		parent = ancestor;
		for_each_child(&child, &parent) {
			if (child.addr == die->addr) {
				*die = parent;
				return true;
			}
			if (child.addr > die->addr)
				break;
			ancestor = child;
		}
	} while (ancestor.addr != parent.addr);
	return false;
}

/* NULL for what adds nothing to a name, such as a block. */
static const char *scope_name(Dwarf_Die *scope, const char *member)
{
	const char *name = string_of(scope, DW_AT_name);
	int line;

	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
		return name ?: "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		if (!name && !strncmp(member, LAMBDA_BODY, strlen(LAMBDA_BODY)) &&
		    !dwarf_decl_line(scope, &line))
			return intern_printf("{lambda at line %d}", line);
		return name ?: "{unnamed}";
	case DW_TAG_subprogram:
		return name;
	default:
		return NULL;
	}
}

static bool has_scopes(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11;
}

const char *die_name(Dwarf_Die *function)
{
	const char *name = mangled_name(function), *outer;
	Dwarf_Die scope = *function;
	int steps = 0;

	if (name)
		return name;
	name = string_of(function, DW_AT_name) ?: "[inlined]";
	go_to_declaration(&scope, &steps);
	if (!has_scopes(&scope))
		return name;
	while (steps < MAX_STEPS && go_to_parent(&scope)) {
		go_to_declaration(&scope, &steps);
		outer = scope_name(&scope, name);
		if (outer)
			name = intern_printf("%s::%s", outer, name);
	}
	return name;
}
