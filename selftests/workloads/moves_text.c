// SPDX-License-Identifier: GPL-2.0-only
// cflags: -fomit-frame-pointer
/*
 * moves_text MS [wait]: moves one page of its own code to anonymous memory, as programs do for the sake
 * of huge pages, and runs there.  With "wait" it first makes the file "ready", and waits for "go".
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define LARGEST_PAGE	16384

/* The padding keeps all other code out of its page, and leaves some of the file on either side. */
__asm__(".pushsection moved, \"ax\"\n.subsection 1\n.balign 16384\nnop\n.popsection");

static NAMED __attribute__((section("moved"), aligned(LARGEST_PAGE))) void moved_loop(void)
{
	spin_briefly();
}

static NAMED void caller(double ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		moved_loop();
}

int main(int argc, char **argv)
{
	static char copy[LARGEST_PAGE];
	char *page = (char *)moved_loop;

	memcpy(copy, page, sizeof(copy));
	if (mmap(page, sizeof(copy), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page)
		return 1;
	memcpy(page, copy, sizeof(copy));
	__builtin___clear_cache(page, page + sizeof(copy));
	if (mprotect(page, sizeof(copy), PROT_READ | PROT_EXEC))
		return 1;
	if (argc > 2)
		close(creat("ready", 0644));
	while (argc > 2 && access("go", F_OK))
		usleep(10000);
	caller(argument(argc, argv, 1, 20));
	return 0;
}
