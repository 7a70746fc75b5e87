/* SPDX-License-Identifier: GPL-2.0-only */
/* Recognising CPython in an ELF file, and knowing the layout of its structures. */
#ifndef PMUTAP_PYTHON_BUILD_H
#define PMUTAP_PYTHON_BUILD_H

#include <linux/pmutap.h>

#include "symbols/elf_file.h"

#define PYTHON_VERSIONS	"3.9 to 3.14"
#define PYTHON_LOOP	"_PyEval_EvalFrameDefault"

/* As Python's own PY_VERSION_HEX, less the micro version and the release. */
#define PYTHON_3(minor)	(0x03000000U | (minor) << 16)

enum python_build {
	NOT_PYTHON,
	PYTHON_KNOWN,
	PYTHON_OTHER_VERSION,
	PYTHON_OTHER_BUILD,	/* of a known version: an alpha or beta, 32-bit, or --with-trace-refs */
};

/* The layout of a version that is listed here, without what depends on its file; or NULL. */
const struct pmutap_python_layout *python_listed_layout(unsigned int minor);
/* For PYTHON_KNOWN this fills in all of @layout but the key.  @elf may be hostile. */
enum python_build python_build_of(Elf *elf, struct pmutap_python_layout *layout);

#endif
