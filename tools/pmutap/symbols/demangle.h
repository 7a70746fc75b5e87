/* SPDX-License-Identifier: GPL-2.0-only */
/* From the linker's names for functions to those that people read. */
#ifndef PMUTAP_SYMBOLS_DEMANGLE_H
#define PMUTAP_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Ends the name of the stub through which a shared library's function is called. */
#define PLT_SUFFIX	"@plt"

/* @symbol without its version, interned.  With @demangle it is spelled as in C++ or Rust source. */
const char *symbol_display_name(const char *symbol, bool demangle);
/* The same with its parameters, or NULL if it is not C++. */
const char *symbol_signature(const char *symbol);

#endif
