// SPDX-License-Identifier: GPL-2.0-only
#include <stdint.h>
#include <stdlib.h>
#include <zstd.h>

#include "perfdata/compressor.h"
#include "perfdata/format.h"
#include "util/alloc.h"

/* Each slice is flushed by itself.  perf needs room for it, and for the start of a record before it. */
#define SLICE_BYTES	(PERFDATA_INFLATED_ROOM / 2)

struct compressor {
	ZSTD_CCtx *zstd;
	struct bytes records;
	char piece[UINT16_MAX - sizeof(struct perf_event_header)];
};

struct compressor *compressor_new(int level)
{
	struct compressor *compressor = xcalloc(1, sizeof(*compressor));

	compressor->zstd = ZSTD_createCCtx();
	if (!compressor->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, level);
	return compressor;
}

void compressor_free(struct compressor *compressor)
{
	if (!compressor)
		return;
	ZSTD_freeCCtx(compressor->zstd);
	free(compressor->records.data);
	free(compressor);
}

/* These records are not padded, since a reader would take that for more of the stream. */
static void add_slice(struct compressor *compressor, const char *data, size_t size)
{
	struct perf_event_header header = { PERFDATA_RECORD_COMPRESSED };
	ZSTD_inBuffer in = { data, size };
	size_t unflushed;

	do {
		ZSTD_outBuffer out = { compressor->piece, sizeof(compressor->piece) };

		unflushed = ZSTD_compressStream2(compressor->zstd, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(unflushed))
			out_of_memory();
		header.size = sizeof(header) + out.pos;
		bytes_add(&compressor->records, &header, sizeof(header));
		bytes_add(&compressor->records, out.dst, out.pos);
	} while (unflushed || in.pos < in.size);
}

const struct bytes *compressor_run(struct compressor *compressor, const struct iovec span[2])
{
	compressor->records.size = 0;
	for (const struct iovec *part = span; part < span + 2; part++)
		for (size_t at = 0; at < part->iov_len; at += SLICE_BYTES)
			add_slice(compressor, (const char *)part->iov_base + at,
				  min(part->iov_len - at, (size_t)SLICE_BYTES));
	return &compressor->records;
}
