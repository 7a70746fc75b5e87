// SPDX-License-Identifier: GPL-2.0-only
/*
 * generates map|dump|none MS: a small runtime.  It runs "first" for MS at one address.  With a map, that is
 * all.  With a jitdump file it then moves that, puts "second" in its old place, and runs each as long.
 * Like V8, it writes that file out only as it ends.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

/* Counts its argument down to zero. */
#ifdef __aarch64__
static const uint32_t code[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
static const unsigned char code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

/* The magic number, the version and the size. */
static const uint32_t header[10] = { 0x4a695444, 1, 40 };
static FILE *dump;

static void put_record(uint32_t kind, const uint64_t *words, size_t count, const char *text)
{
	size_t length = text ? strlen(text) + 1 : 0;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite((uint64_t[]){ kind | ((2 + count) * 8 + length) << 32, now.tv_sec * 1000000000ULL + now.tv_nsec }, 8, 2, dump);
	fwrite(words, 8, count, dump);
	fwrite(text ?: "", 1, length, dump);
}

static void load(char *at, uint64_t index, const char *name, uint64_t line)
{
	uint64_t start = (uintptr_t)at;

	put_record(2, (uint64_t[]){ start, 1, start + 0x40, line }, 4, "source.js");
	put_record(0, (uint64_t[]){ 0, start, start, sizeof(code), index }, 5, name);
}

static void run(char *at, double ms)
{
	double end = cpu_ms() + ms;

	memcpy(at, code, sizeof(code));
	__builtin___clear_cache(at, at + sizeof(code));
	while (cpu_ms() < end)
		((void (*)(long))at)(200000);
}

int main(int argc, char **argv)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool with_dump = argc > 1 && !strcmp(argv[1], "dump");
	double ms = argument(argc, argv, 2, 20);
	char path[64];

	snprintf(path, sizeof(path), with_dump ? "/tmp/jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	dump = fopen(argc > 1 && !strcmp(argv[1], "none") ? "/dev/null" : path, "w+");
	if (with_dump) {
		mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
		fwrite(header, sizeof(header), 1, dump);
		load(page, 1, "first", 10);
	} else {
		fprintf(dump, "%lx %zx first\n", (long)page, sizeof(code));
		fflush(dump);
	}
	/* No real runtime is gone before the recorder has heard of it. */
	usleep(200000);
	run(page, ms);
	if (with_dump) {
		put_record(1, (uint64_t[]){ 0, 0, (uintptr_t)page, (uintptr_t)page + 64, sizeof(code), 1 }, 6, NULL);
		load(page, 2, "second", 20);
		run(page + 64, ms);
		run(page, ms);
	}
	return fclose(dump);
}
