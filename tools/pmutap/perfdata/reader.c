// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "perfdata/metadata.h"
#include "perfdata/parts.h"
#include "perfdata/reader.h"
#include "perfdata/record_reader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define MAX_EVENTS	65536

struct reader {
	const struct perfdata_sink *sink;
	FILE *file;
	const char *name;
	const char *directory;		/* that it is the head of, or NULL */
	uint64_t size;
	struct perfdata_header header;
};

static const char *describe_foreign(const char *start, size_t size)
{
	static const struct {
		const char *magic, *description;
	} kinds[] = {
		{ "2ELIFREP", "it is from a machine of the other byte order; read it there" },
		{ "PERFFILE", "it has the format of perf before Linux 3.4; use that perf" },
		{ "\177ELF", "it is an ELF binary; record it with `pmutap record -- PROGRAM`" },
		{ "\x1f\x8b", "it is compressed with gzip; pipe it through zcat to `-i -`" },
		{ "\3757zXZ", "it is compressed with xz; pipe it through xzcat to `-i -`" },
		{ "\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe it through zstdcat to `-i -`" },
		{ "BZh", "it is compressed with bzip2; pipe it through bzcat to `-i -`" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (size >= strlen(kinds[i].magic) &&
		    !memcmp(start, kinds[i].magic, strlen(kinds[i].magic)))
			return kinds[i].description;
	return "it does not start with PERFILE2; give the output of `pmutap record` or `perf record`";
}

/* Read what the two forms have in common. */
static bool read_magic(struct reader *r)
{
	const uint64_t magic = PERFDATA_MAGIC;
	size_t got = fread(&r->header, 1, sizeof(struct perfdata_pipe_header), r->file);

	if (ferror(r->file))
		pr_error("cannot read %s: %s", r->name, strerror(errno));
	else if (!got)
		pr_error("%s is empty: the recorder wrote nothing; record again", r->name);
	else if (memcmp(&r->header, &magic, min(got, sizeof(magic))))
		pr_error("%s is not a perf.data file that can be read here: %s", r->name,
			 describe_foreign((const char *)&r->header, got));
	else if (got < sizeof(struct perfdata_pipe_header))
		pr_error("%s is cut short within its header; copy or record it again", r->name);
	else
		return true;
	return false;
}

static bool within_file(const struct reader *r, struct perfdata_section section)
{
	return section.offset <= r->size && section.size <= r->size - section.offset;
}

static bool read_at(struct reader *r, uint64_t offset, void *to, size_t size)
{
	return within_file(r, (struct perfdata_section){ offset, size }) &&
	       !fseeko(r->file, offset, SEEK_SET) && fread(to, 1, size, r->file) == size;
}

/* To be freed, or NULL if it is not all there. */
static void *read_section(struct reader *r, struct perfdata_section section)
{
	void *data = within_file(r, section) ? xmalloc(section.size + 1) : NULL;

	if (data && read_at(r, section.offset, data, section.size))
		return data;
	free(data);
	return NULL;
}

static bool read_events(struct reader *r)
{
	uint64_t stride = r->header.attr_size, size = r->header.attrs.size, ids_size = 0;
	struct perfdata_section section;
	char *attrs = NULL;
	bool good;

	if (stride >= PERF_ATTR_SIZE_VER0 + sizeof(section) && size && !(size % stride) &&
	    size / stride <= MAX_EVENTS)
		attrs = read_section(r, r->header.attrs);
	good = attrs;
	for (uint64_t at = 0; good && at < size; at += stride) {
		void *ids;

		memcpy(&section, attrs + at + stride - sizeof(section), sizeof(section));
		ids = read_section(r, section);
		/* Sections that overlap could make a small file take very long. */
		ids_size += section.size;
		good = ids && ids_size <= r->size;
		if (good)
			event_list_add(r->sink->events, attrs + at, stride - sizeof(section), ids,
				       section.size / sizeof(uint64_t));
		free(ids);
	}
	free(attrs);
	return good;
}

static bool has_feature(const struct reader *r, unsigned int feature)
{
	return r->header.features[feature / 64] >> feature % 64 & 1;
}

static void warn_of_another(const struct reader *r, uint64_t offset)
{
	if (!r->sink->quiet)
		pr_warning("%s has a second recording at byte %" PRIu64 ", which was not read; give each file with its own -i",
			   r->name, offset);
}

/* As `cat` leaves two files: the second after the first's @end, or after its padding. */
static void look_beyond(struct reader *r, uint64_t end)
{
	for (uint64_t magic, at = end; at < end + PERFDATA_NAME_ALIGN; at++)
		if (read_at(r, at, &magic, sizeof(magic)) && magic == PERFDATA_MAGIC)
			warn_of_another(r, at);
}

static void read_features(struct reader *r)
{
	uint64_t at = r->header.data.offset + r->header.data.size, end = at;
	struct perfdata_section section;
	bool good = true;

	for (unsigned int feature = 0; feature < PERFDATA_FEATURE_BITS; feature++) {
		void *data;

		if (!has_feature(r, feature))
			continue;
		data = read_at(r, at, &section, sizeof(section)) ? read_section(r, section) : NULL;
		good &= data && feature_read(r->sink, feature, data, section.size);
		if (data)
			end = max(end, section.offset + section.size);
		free(data);
		at += sizeof(section);
	}
	look_beyond(r, end);
	if (!good && !r->sink->quiet)
		pr_warning("%s is cut short or corrupt after its records; names of events and build ids may be missing",
			   r->name);
}

static void read_records(struct reader *r, uint64_t offset, uint64_t size, bool unfinished)
{
	const struct read_totals *totals = r->sink->totals, before = *totals;
	enum records_end end = records_read(r->sink, r->file, size, &offset);
	struct short_text count;

	if (r->directory)
		parts_read(r->sink, r->directory);
	r->sink->on_end(r->sink->context);
	count = format_count(totals->samples - before.samples);
	if (r->sink->quiet)
		return;
	if (ferror(r->file))
		pr_warning("cannot read %s beyond byte %" PRIu64 ": %s; using the %s samples before that",
			   r->name, offset, strerror(errno), count.text);
	else if (end == RECORDS_ANOTHER)
		warn_of_another(r, offset);
	else if (unfinished)
		pr_warning("%s is unfinished: its recorder was killed, ran out of space or still runs; recovered %s samples",
			   r->name, count.text);
	else if (end == RECORDS_CUT)
		pr_warning("%s is cut short after byte %" PRIu64 "; recovered %s samples",
			   r->name, offset, count.text);
	else if (end != RECORDS_COMPLETE)
		pr_warning("%s is corrupt at byte %" PRIu64 " (%s); recovered the %s samples before that",
			   r->name, offset,
			   end == RECORDS_CORRUPT ? "a record of impossible size" :
						    "bad compressed data",
			   count.text);
	if (totals->malformed > before.malformed)
		pr_warning("%s is corrupt in places; skipped %s malformed records", r->name,
			   format_count(totals->malformed - before.malformed).text);
}

static bool is_finished(const struct perfdata_header *header)
{
	uint64_t features = 0;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		features |= header->features[i];
	return features && header->data.size;
}

static bool read_file_form(struct reader *r)
{
	struct perfdata_section *data = &r->header.data;
	bool finished;

	if (!read_at(r, 0, &r->header, sizeof(r->header))) {
		pr_error("%s is cut short within its header; copy or record it again", r->name);
		return false;
	}
	if (r->header.size < sizeof(r->header) || !read_events(r) || data->offset > r->size) {
		pr_error("%s is cut short or corrupt before its records, so its events are unknown; copy or record it again",
			 r->name);
		return false;
	}
	if (has_feature(r, PERFDATA_FEAT_DIR_FORMAT) && !r->directory) {
		pr_error("%s is part of a directory from `perf record --threads`; name that directory", r->name);
		return false;
	}
	finished = is_finished(&r->header);
	if (finished && within_file(r, *data))
		read_features(r);
	if (finished && r->sink->header_only)
		return true;
	fseeko(r->file, data->offset, SEEK_SET);
	read_records(r, data->offset, finished ? data->size : RECORDS_TO_EOF, !finished);
	return true;
}

/* The form for files has to be read out of order, so one from a pipe is stored first. */
static FILE *spool(struct reader *r)
{
	size_t size = sizeof(struct perfdata_pipe_header);
	FILE *copy = tmpfile();
	char buffer[BUFSIZ];

	memcpy(buffer, &r->header, size);
	while (copy && size && fwrite(buffer, size, 1, copy))
		size = fread(buffer, 1, sizeof(buffer), r->file);
	if (copy && !size && !fflush(copy))
		return copy;
	pr_error("cannot keep %s in /tmp: %s; save it to a file and name that with -i",
		 r->name, strerror(errno));
	if (copy)
		fclose(copy);
	return NULL;
}

static int read_recording(struct reader r)
{
	bool seekable = ftello(r.file) == 0, good;

	if (!read_magic(&r))
		return EXIT_FAILURE;
	if (r.header.size == sizeof(struct perfdata_pipe_header)) {
		read_records(&r, r.header.size, RECORDS_TO_EOF, false);
		return 0;
	}
	if (!seekable)
		r.file = spool(&r);
	if (!r.file)
		return EXIT_FAILURE;
	fseeko(r.file, 0, SEEK_END);
	r.size = ftello(r.file);
	good = read_file_form(&r);
	if (!seekable)
		fclose(r.file);
	return good ? 0 : EXIT_FAILURE;
}

int perfdata_read(const struct perfdata_sink *sink, FILE *file, const char *name)
{
	return read_recording((struct reader){ sink, file, name });
}

int perfdata_read_directory(const struct perfdata_sink *sink, const char *path)
{
	const char *name = intern_printf("%s/data", path);
	FILE *file = fopen(name, "re");
	int status;

	if (!file && errno == ENOENT)
		return fail("%s is a directory, but not one from `perf record --threads`; name the recordings in it", path);
	if (!file)
		return fail("cannot open %s: %s", name, strerror(errno));
	status = read_recording((struct reader){ sink, file, name, path });
	fclose(file);
	return status;
}
