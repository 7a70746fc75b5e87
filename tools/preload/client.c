// SPDX-License-Identifier: GPL-2.0-only
/*
 * Access to the client, the program that this library is loaded into: its C library, its
 * memory and its standard error.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "preload.h"

static long (*next_syscall)(long number, ...);

/* dlsym() is not safe in a signal handler, so it is called before there is one. */
static __attribute__((constructor)) void find_syscall(void)
{
	next_syscall = dlsym(RTLD_NEXT, "syscall");
}

/* Unlike the rest, this reports failure as syscall(2) does. */
long real_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	/* Another library's constructor may run before ours. */
	if (!next_syscall)
		find_syscall();
	return next_syscall(number, a, b, c, d, e, f);
}

/* A bad pointer must earn the client EFAULT from the kernel, not a crash in here. */
bool copy_from_client(void *to, const void *from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };
	ssize_t copied = process_vm_readv(gettid(), &local, 1, &remote, 1, 0);

	if (copied >= 0 || errno == EFAULT || !from)
		return copied == (ssize_t)size;

	/* A sandbox forbids the call. */
	memcpy(to, from, size);
	return true;
}

/* One write for each line, so that those of several processes do not mix. */
void say(const char *format, ...)
{
	char text[2 * PMUTAP_REASON_MAX + 256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "pmutap run: %s\n", text);
}

/* Clients retry, and open an event once for each CPU; the user needs telling once. */
void say_once(const char *subject, const char *text)
{
	static __thread char last[PMUTAP_REASON_MAX];

	if (!strncmp(last, text, sizeof(last) - 1))
		return;
	snprintf(last, sizeof(last), "%s", text);
	say("%s: %s", subject, text);
}
