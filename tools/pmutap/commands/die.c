// SPDX-License-Identifier: GPL-2.0-only
#include "commands/die.h"

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pr_verror(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pr_verror(format, args);
	va_end(args);
	exit(EXIT_USAGE);
}
