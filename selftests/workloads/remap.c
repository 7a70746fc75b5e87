// SPDX-License-Identifier: GPL-2.0-only
/*
 * remap PID COUNT [MS]: map a file as code COUNT times, no faster than the
 * recorder PID can follow, and then spin for MS.  The file's path is so long
 * that each mapping makes a record of nearly 4 KiB.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spin.h"

#define DIRECTORIES	15
/* So few at a time that a recorder's ring holds them, and then time for it to read them. */
#define BURST		16
#define PAUSE_US	10000

static NAMED void afterwards(double ms)
{
	spin_for(ms);
}

static int create_deep_file(void)
{
	char name[256] = "";

	memset(name, 'x', sizeof(name) - 1);
	for (int i = 0; i < DIRECTORIES; i++)
		if (mkdir(name, 0700) || chdir(name))
			err(1, "cannot make a directory");
	return open("code", O_RDWR | O_CREAT, 0600);
}

/* It is not if it has work in hand, or waits for a disk. */
static int is_asleep(int pid)
{
	char path[32], state;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
		errx(1, "cannot read %s", path);
	fclose(file);
	return state == 'S';
}

NAMED int main(int argc, char **argv)
{
	int recorder = argument(argc, argv, 1, getppid()), fd = create_deep_file();

	for (int i = argument(argc, argv, 2, 1); i > 0; i--) {
		if (munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1))
			err(1, "cannot map the file");
		if (i % BURST)
			continue;
		do
			usleep(PAUSE_US);
		while (!is_asleep(recorder));
	}
	afterwards(argument(argc, argv, 3, 20));
	return 0;
}
