/* SPDX-License-Identifier: GPL-2.0-only */
/* The features of perf.data that only the recorder handles; profile/ has the rest. */
#ifndef PMUTAP_RECORD_FEATURES_H
#define PMUTAP_RECORD_FEATURES_H

#include <linux/perf_event.h>
#include <time.h>

#include "profile/extensions.h"

enum written_feature {
	/*
	 * PERFDATA_TRACING_MAGIC and a NUL; __u8 big-endian, __u8 size of a long,
	 * __u32 size of a page.  Then, where a "text" is a __u64 size and the bytes:
	 *
	 *	"header_page", a NUL and a text; "header_event" likewise
	 *	__u32 count of ftrace's own formats, and a text for each
	 *	__u32 count of systems; for each its name and a NUL, a __u32
	 *		count of formats, and a text for each
	 *	__u32 size of kallsyms, and the bytes; printk_formats likewise
	 *	a text of the names of tasks
	 */
	FEATURE_TRACING_DATA = 1,
	FEATURE_CPUID = 9,		/* string */
	FEATURE_PMU_MAPPINGS = 16,	/* __u32 count; for each a __u32 type and a string */
	FEATURE_GROUP_DESC = 17,	/* __u32 count; for each a string, __u32 leader and size */
	FEATURE_END = FEATURE_CLOCK_DATA + 1,
};

#define PERFDATA_TRACING_MAGIC	"\027\010\104tracing0.6"
#define PERFDATA_UNNAMED_GROUP	"{anon_group}"

/* In a pipe.  The feature follows the record, padded to eight bytes. */
struct tracing_data_record {
	struct perf_event_header header;
	__u32 size, reserved;
};

/* FEATURE_CLOCK_DATA: one moment, by the time of day and by the clock of the records. */
struct clock_feature {
	__u32 version;			/* 1 */
	__u32 clockid;
	__u64 real_ns, clock_ns;
};

/* Unlike perf's default, user space can read it, and it keeps pace with the time of day. */
#define RECORDING_CLOCK		CLOCK_MONOTONIC

#endif
