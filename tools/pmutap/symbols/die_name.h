/* SPDX-License-Identifier: GPL-2.0-only */
/* The name of a function that has an entry in DWARF, but no symbol. */
#ifndef PMUTAP_SYMBOLS_DIE_NAME_H
#define PMUTAP_SYMBOLS_DIE_NAME_H

#include <elfutils/libdw.h>

#define for_each_child(child, parent) \
	for (int end_ = dwarf_child(parent, child); !end_; end_ = dwarf_siblingof(child, child))

/*
 * The mangled name if DWARF has one, and otherwise the name with its namespaces and classes
 * before it.  It lasts as long as the file is open.
 */
const char *die_name(Dwarf_Die *function);

#endif
