/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of functions that fit on a line. */
#ifndef PMUTAP_OUTPUT_SHORT_NAME_H
#define PMUTAP_OUTPUT_SHORT_NAME_H

/* Interned: @name, with "<...>" for each list of template arguments if it is long. */
const char *short_name(const char *name);

#endif
