// SPDX-License-Identifier: GPL-2.0-only
/*
 * quarters MILLIONS [FIFO]: run that many instructions, three quarters of them in
 * spin_a() and then, after a sleep, one quarter in spin_b() on a second thread.
 * With a FIFO, wait first until it is written to.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/load.h"
#include "lib/system.h"

static __u64 quarter;

static void *second_thread(void *unused)
{
	spin_b(quarter);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	char byte;

	if (argc < 2)
		die("how many million instructions?");
	quarter = atoll(argv[1]) * 1000000 / 4;
	if (argc > 2)
		must(read(must(open(argv[2], O_RDONLY)), &byte, 1));

	spin_a(3 * quarter);
	sleep_ns(MSEC);
	return pthread_create(&thread, NULL, second_thread, NULL) || pthread_join(thread, NULL);
}
