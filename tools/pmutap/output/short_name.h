/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of functions that fit on a line. */
#ifndef PMUTAP_OUTPUT_SHORT_NAME_H
#define PMUTAP_OUTPUT_SHORT_NAME_H

/*
 * Returns @name, interned.  If it is long, each list of template arguments is replaced by
 * "<...>".
 */
const char *short_name(const char *name);
/*
 * Where a function's own name starts in @name: after its return type, its namespaces and its class.
 * That is what to keep if the whole does not fit.
 */
const char *own_name(const char *name);

#endif
