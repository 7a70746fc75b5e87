// SPDX-License-Identifier: GPL-2.0-only
/* embedded LIBPYTHON ARGUMENT...: Python from a shared library, as a program that embeds it has. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	int (*run)(int argc, char **argv) = library ? dlsym(library, "Py_BytesMain") : NULL;

	if (!run) {
		fprintf(stderr, "embedded: %s\n", dlerror());
		return 2;
	}
	argv[1] = argv[0];
	exit(run(argc - 1, argv + 1));
}
