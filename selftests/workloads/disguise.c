// SPDX-License-Identifier: GPL-2.0-only
/* disguise NAME PROGRAM [ARGUMENT...]: run a copy of PROGRAM from a memfd called NAME. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int copy;

	if (argc < 3)
		errx(2, "usage: disguise NAME PROGRAM [ARGUMENT...]");
	copy = memfd_create(argv[1], MFD_CLOEXEC);
	if (sendfile(copy, open(argv[2], O_RDONLY | O_CLOEXEC), NULL, 1 << 30) <= 0)
		err(1, "cannot copy %s", argv[2]);
	fexecve(copy, argv + 2, environ);
	err(1, "cannot run the copy");
}
