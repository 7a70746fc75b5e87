/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module's description of a code object says: its names, and the line of each instruction. */
#ifndef PMUTAP_PYTHON_CODE_H
#define PMUTAP_PYTHON_CODE_H

#include <linux/pmutap.h>

#include "perfdata/cursor.h"
#include "util/bytes.h"

/* The next description in @in, or NULL if there is none or it is malformed. */
const struct pmutap_python_code *python_code_take(struct cursor *in);

/* Append the function's name and then its file's, each in UTF-8 and with a NUL. */
void python_code_names(const struct pmutap_python_code *code, struct bytes *out);
/* The line for the @position of a struct pmutap_python_frame, or zero if it has none. */
unsigned int python_code_line(const struct pmutap_python_code *code, int32_t position);

#endif
