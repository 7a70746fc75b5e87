/* SPDX-License-Identifier: GPL-2.0-only */
/* The part that a native frame plays in running Python code. */
#ifndef PMUTAP_PYTHON_ROLE_H
#define PMUTAP_PYTHON_ROLE_H

#include "symbols/dso.h"

enum python_role {
	ROLE_UNKNOWN,		/* nobody has asked yet */
	ROLE_NONE,
	ROLE_INTERPRETER,	/* any other of the interpreter's own functions */
	ROLE_LOOP,		/* the function that runs Python frames */
};

enum python_role python_role(struct dso *dso, uint64_t address);

#endif
