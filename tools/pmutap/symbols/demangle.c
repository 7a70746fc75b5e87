// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "util/alloc.h"
#include "util/dict.h"

/* libiberty brings its own. */
#undef ARRAY_SIZE
#include <demangle.h>

/* Without parameters, as perf shows them.  Rust's older names are valid C++, so it goes first. */
static char *demangled(const char *symbol)
{
	return rust_demangle(symbol, DMGL_NO_OPTS) ?: cplus_demangle_v3(symbol, DMGL_NO_OPTS);
}

const char *symbol_display_name(const char *symbol, bool demangle)
{
	const char *suffix = strchrnul(symbol + !!*symbol, '@'), *name;
	char *bare = xstrndup(symbol, suffix - symbol);
	char *plain = demangle ? demangled(bare) : NULL;

	name = intern_printf("%s%s", plain ?: bare, strcmp(suffix, PLT_SUFFIX) ? "" : PLT_SUFFIX);
	free(plain);
	free(bare);
	return name;
}

const char *symbol_signature(const char *symbol)
{
	/* What follows a dot marks a part or a copy that the compiler made, as in f.cold. */
	char *bare = xstrndup(symbol, strcspn(symbol, ".@"));
	char *rust = rust_demangle(symbol, DMGL_NO_OPTS), *full = NULL;
	const char *signature = NULL, *suffix = strchrnul(symbol, '@');

	if (!rust)
		full = cplus_demangle_v3(bare, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	if (full)
		signature = intern_printf("%s%s", full, strcmp(suffix, PLT_SUFFIX) ? "" : PLT_SUFFIX);
	free(full);
	free(rust);
	free(bare);
	return signature;
}
