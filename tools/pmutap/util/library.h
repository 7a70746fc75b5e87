/* SPDX-License-Identifier: GPL-2.0-only */
/* Libraries that few commands need are loaded by those, so that the others start quickly and do without them. */
#ifndef PMUTAP_UTIL_LIBRARY_H
#define PMUTAP_UTIL_LIBRARY_H

#include <dlfcn.h>

/* Call @function, which a header declares, in @library from dlopen().  Each place looks it up once. */
#define LIBRARY_CALL(library, function, ...) ({			\
	static typeof(&function) found_;			\
								\
	if (!found_)						\
		found_ = dlsym(library, #function);		\
	found_(__VA_ARGS__);					\
})

#endif
