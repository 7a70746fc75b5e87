/* SPDX-License-Identifier: GPL-2.0-only */
/* The collector's own side (see collector.h), and the messages on its socket. */
#ifndef PMUTAP_JIT_COLLECTOR_PROCESS_H
#define PMUTAP_JIT_COLLECTOR_PROCESS_H

#include "cache/mapped_file.h"
#include "util/macros.h"

struct collector_settings {
	__u64 event_id;		/* for the records */
	bool has_stacks;	/* the recording has call chains */
	clockid_t clock;	/* of its records; the collector works by CLOCK_MONOTONIC */
};

struct order_to_collector {
	enum { ORDER_WATCH, ORDER_SYNC, ORDER_RESTART } kind;
	uint32_t tag;			/* ORDER_SYNC: its answer has this too */
	uint64_t time;			/* ORDER_WATCH: of the mapping */
	bool ask;			/* a JVM is to be asked for its map */
	bool advise;			/* the user is to be told of flags that the runtime lacks */
	/* The process, and its jitdump file unless the name is empty.  It is sent only that far. */
	struct mapped_file file;
};

struct collected {
	enum { COLLECTED_RECORDS, COLLECTED_NOTE, COLLECTED_SYNC } kind;
	uint32_t tag;			/* of a note: the user is shown only the first of each */
	char data[96 << 10];
};

/* Serve orders until @socket is closed. */
__noreturn void collector_serve(int socket, const struct collector_settings *settings);

#endif
