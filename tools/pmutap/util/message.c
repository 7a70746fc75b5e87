// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/message.h"
#include "util/text.h"

/* Allocates nothing, since it also reports that memory has run out. */
static __printf(2, 0) void say(const char *prefix, const char *format, va_list args)
{
	char text[4096], safe[sizeof(text)];
	char *rest = text, *line;

	vsnprintf(text, sizeof(text), format, args);
	while ((line = strsep(&rest, strchr(format, '\n') ? "\n" : ""))) {
		fprintf(stderr, "%s%s\n", prefix, text_escape(safe, sizeof(safe), line));
		prefix = "        ";
	}
}

#define SAY(prefix, format)			\
	do {					\
		va_list args;			\
						\
		va_start(args, format);		\
		say(prefix, format, args);	\
		va_end(args);			\
	} while (0)

void pr_note(const char *format, ...)
{
	SAY("pmutap: ", format);
}

void pr_warning(const char *format, ...)
{
	SAY("pmutap: warning: ", format);
}

void pr_error(const char *format, ...)
{
	SAY("pmutap: error: ", format);
}

void pr_verror(const char *format, va_list args)
{
	say("pmutap: error: ", format, args);
}

int fail(const char *format, ...)
{
	SAY("pmutap: error: ", format);
	return EXIT_FAILURE;
}

int fail_usage(const char *format, ...)
{
	SAY("pmutap: error: ", format);
	return EXIT_USAGE;
}
