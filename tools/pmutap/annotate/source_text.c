// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "annotate/source_text.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define MAX_SOURCE_BYTES	(64 << 20)
#define BYTE_ORDER_MARK		"\xef\xbb\xbf"

struct source_file {
	char *text;
	const char **lines;
	size_t count, capacity;
};

static const char *place_of(const struct source_texts *texts, const char *path)
{
	if (!texts->prefix)
		return path;
	for (size_t i = 0; i < texts->strip && strchr(path + 1, '/'); i++)
		path = strchr(path + 1, '/');
	return intern_printf("%s/%s", texts->prefix, path + (*path == '/'));
}

static bool lies_in(int fd, const char *directory)
{
	char *file = realpath(intern_printf("/proc/self/fd/%d", fd), NULL), *top = realpath(directory, NULL);
	bool inside = file && top && strcmp(top, "/") && starts_with(file, top) && file[strlen(top)] == '/';

	free(file);
	free(top);
	return inside;
}

/* A program could name /etc/shadow as its source, and root could paste the listing into a bug report. */
static bool may_show(const struct source_texts *texts, FILE *file, const struct stat *status)
{
	return status->st_mode & 0004 || lies_in(fileno(file), texts->prefix ?: ".");
}

/* As for a compiler, a line ends with LF, CR LF or CR. */
static void split_lines(struct source_file *source, size_t size)
{
	char *end = source->text + size, *at = source->text;

	if (starts_with(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (at < end) {
		*ARRAY_PUSH(source->lines, source->count, source->capacity) = at;
		while (at < end && *at != '\n' && *at != '\r')
			at++;
		if (at[0] == '\r' && at[1] == '\n')
			*at++ = '\0';
		*at++ = '\0';
	}
}

static void read_source(struct source_texts *texts, struct source_file *source, const char *path)
{
	FILE *file = open_regular(path);
	struct stat status;

	if (!file || fstat(fileno(file), &status)) {
		if (!texts->said_missing)
			pr_note("cannot read the source %s; if it is elsewhere, give --prefix DIR and --prefix-strip N", path);
		texts->said_missing = true;
	} else if (!may_show(texts, file, &status)) {
		pr_note("the source %s is private; to see it, run this in its directory, or name that with --prefix", path);
	} else if (status.st_size > MAX_SOURCE_BYTES) {
		pr_note("the source %s is not shown, as it is larger than %s", path, format_size(MAX_SOURCE_BYTES).text);
	} else {
		if (texts->recorded && status.st_mtime > texts->recorded)
			pr_warning("%s is newer than the recording, so its lines may have moved", path);
		source->text = xcalloc(status.st_size + 2, 1);
		split_lines(source, fread(source->text, 1, status.st_size, file));
	}
	if (file)
		fclose(file);
}

const char *source_line(struct source_texts *texts, const char *path, unsigned int number)
{
	struct source_file *source;
	bool added;

	if (!texts->files.value_size)
		texts->files = DICT_OF(struct source_file);
	source = dict_get(&texts->files, path, strlen(path), &added);
	if (added)
		read_source(texts, source, place_of(texts, path));
	return number && number <= source->count ? source->lines[number - 1] : NULL;
}

void source_texts_free(struct source_texts *texts)
{
	struct source_file *source;

	dict_for_each(&texts->files, source) {
		free(source->text);
		free(source->lines);
	}
	dict_clear(&texts->files);
}
