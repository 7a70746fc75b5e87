/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An unwind table as one block of bytes, which is how it is passed around and cached: a header,
 * the rules, the rows' offsets, and the rows' choices of rule.
 */
#ifndef PMUTAP_UNWIND_TABLE_H
#define PMUTAP_UNWIND_TABLE_H

#include <pmutap/rows.h>

#include "util/bytes.h"

/* Append the block for @rows. */
void table_pack(const struct pmutap_rows *rows, struct bytes *out);
/*
 * Point @rows into the block, which must be aligned as malloc() does.  False if it is not
 * a whole table of this version.  Its contents are for pmutap_rows_valid() to check.
 */
bool table_unpack(struct pmutap_rows *rows, const void *block, size_t size);

#endif
