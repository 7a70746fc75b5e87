/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf.data format, for those who write it and those who read it.
 *
 * A file is
 *
 *	struct perfdata_header
 *	the ids of each event (arrays of __u64)
 *	header.attrs: per event, a perf_event_attr and the section of its ids
 *	header.data: records, each led by a struct perf_event_header
 *	one struct perfdata_section for each bit set in header.features
 *	the features
 *
 * A writer completes the header last.  While data.size is zero or no feature
 * is set, the file is unfinished and its records run to its end.
 *
 * A pipe is a struct perfdata_pipe_header and then records only: one
 * PERFDATA_RECORD_ATTR per event, features as PERFDATA_RECORD_FEATURE, and
 * the data.
 *
 * Numbers are in the writer's byte order.  A "string" below is a __u32 length
 * and that many bytes, padded with at least one NUL to PERFDATA_NAME_ALIGN.
 */
#ifndef PMUTAP_PERFDATA_FORMAT_H
#define PMUTAP_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <linux/pmutap.h>
#include <linux/types.h>
#include <stdbool.h>

#define PERFDATA_MAGIC		0x32454c4946524550ULL	/* "PERFILE2" */
#define PERFDATA_NAME_ALIGN	64
#define PERFDATA_FEATURE_BITS	256

struct perfdata_section {
	__u64 offset;
	__u64 size;
};

struct perfdata_pipe_header {
	__u64 magic;
	__u64 size;			/* of this structure */
};

struct perfdata_header {
	__u64 magic;
	__u64 size;			/* of this structure */
	__u64 attr_size;		/* of an attr and the section after it */
	struct perfdata_section attrs;
	struct perfdata_section data;
	struct perfdata_section unused;
	__u64 features[PERFDATA_FEATURE_BITS / 64];
};

enum perfdata_feature {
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
	PERFDATA_FEAT_TRACING_DATA = 1,
	PERFDATA_FEAT_BUILD_ID = 2,	/* struct perfdata_build_id, repeated */
	PERFDATA_FEAT_HOSTNAME = 3,	/* string */
	PERFDATA_FEAT_OSRELEASE = 4,	/* string: uname -r */
	PERFDATA_FEAT_VERSION = 5,	/* string: the recorder's */
	PERFDATA_FEAT_ARCH = 6,		/* string: uname -m */
	PERFDATA_FEAT_NRCPUS = 7,	/* __u32 available, online */
	PERFDATA_FEAT_CPUDESC = 8,	/* string */
	PERFDATA_FEAT_CPUID = 9,	/* string */
	PERFDATA_FEAT_TOTAL_MEM = 10,	/* __u64 KiB */
	PERFDATA_FEAT_CMDLINE = 11,	/* __u32 count, and that many strings */
	/*
	 * __u32 events, __u32 size of an attr, and then for each event
	 * its attr, __u32 count of ids, its name as a string, and the ids.
	 */
	PERFDATA_FEAT_EVENT_DESC = 12,
	PERFDATA_FEAT_PMU_MAPPINGS = 16,	/* __u32 count; for each a __u32 type and a string */
	PERFDATA_FEAT_GROUP_DESC = 17,	/* __u32 count; for each a string, __u32 leader and size */
	PERFDATA_FEAT_SAMPLE_TIME = 21,	/* __u64 first, last */
	PERFDATA_FEAT_DIR_FORMAT = 24,	/* the records are in other files */
	PERFDATA_FEAT_COMPRESSED = 27,	/* struct perfdata_compression */
	PERFDATA_FEAT_CLOCK_DATA = 29,	/* struct perfdata_clock */
	PERFDATA_FEAT_END,		/* of those that pmutap knows */
};

#define PERFDATA_TRACING_MAGIC	"\027\010\104tracing0.6"
#define PERFDATA_UNNAMED_GROUP	"{anon_group}"

/* One moment, by the time of day and by the clock of the records. */
struct perfdata_clock {
	__u32 version;			/* 1 */
	__u32 clockid;
	__u64 real_ns, clock_ns;
};

#define PERFDATA_ZSTD		1
/* What pmutap states as @room. */
#define PERFDATA_INFLATED_ROOM	(512 << 10)

struct perfdata_compression {
	__u32 version, type, level;
	__u32 ratio;			/* zero if it is not known */
	__u32 room;			/* no compressed record holds more bytes than this */
};

/* Records that the recorder makes itself.  None ends with a sample_id. */
enum perfdata_record_type {
	PERFDATA_RECORD_FIRST = 64,
	PERFDATA_RECORD_ATTR = 64,		/* an attr, then its ids */
	PERFDATA_RECORD_TRACING_DATA = 66,	/* __u32 bytes that follow it */
	PERFDATA_RECORD_BUILD_ID = 67,		/* struct perfdata_build_id */
	/*
	 * A bare header, written after each pass over all the rings.  No later
	 * record is older than the newest one before the previous such mark,
	 * which lets a reader sort by time in bounded memory.
	 */
	PERFDATA_RECORD_FINISHED_ROUND = 68,
	PERFDATA_RECORD_AUXTRACE = 71,		/* __u64 bytes that follow it */
	PERFDATA_RECORD_EVENT_UPDATE = 78,	/* struct perfdata_event_update */
	PERFDATA_RECORD_FEATURE = 80,		/* __u64 feature, then its data */
	PERFDATA_RECORD_COMPRESSED = 81,	/* a piece of one zstd stream */
	PERFDATA_RECORD_FINISHED_INIT = 82,	/* a bare header */
	PERFDATA_RECORD_COMPRESSED2 = 83,	/* __u64 size, then such a piece */
};

/* In a pipe, PERFDATA_FEAT_TRACING_DATA follows this record, padded to eight bytes. */
struct perfdata_tracing_data {
	struct perf_event_header header;
	__u32 size, reserved;
};

#define PERFDATA_BUILD_ID_MAX		20
/* In header.misc, beside the CPU mode: the "size" field is valid. */
#define PERFDATA_MISC_BUILD_ID_SIZE	(1 << 15)

struct perfdata_build_id {
	struct perf_event_header header;
	__s32 pid;			/* -1: the machine that recorded */
	__u8 id[PERFDATA_BUILD_ID_MAX];
	__u8 size;
	__u8 reserved[3];
	char filename[];		/* padded to PERFDATA_NAME_ALIGN */
};

#define PERFDATA_UPDATE_NAME	2

struct perfdata_event_update {
	struct perf_event_header header;
	__u64 type;			/* PERFDATA_UPDATE_NAME */
	__u64 id;			/* any id of the event */
	char name[];
};

/*
 * pmutap adds two types of EVENT_UPDATE record, which say what the recording lacks.  They
 * are updates because perf skips a type of update that it does not know, whereas an unknown
 * type of record stops it.  Later versions may add fields at their ends.
 */
#define PERFDATA_UPDATE_GAPS	0x7370616770617470ULL	/* "ptapgaps" */
#define PERFDATA_UPDATE_STALE	0x6c61747370617470ULL	/* "ptapstal" */
/* A third holds a whole sample after its id; see note.h. */
#define PERFDATA_UPDATE_NOTE	0x65746f6e70617470ULL	/* "ptapnote" */

/* Two more tell of generated code and of Python's: struct perfdata_code and perfdata_python_line. */
#define PERFDATA_UPDATE_CODE	0x65646f6370617470ULL	/* "ptapcode" */
#define PERFDATA_UPDATE_PYTHON	0x6874797070617470ULL	/* "ptappyth" */

static inline bool is_update(const struct perf_event_header *record, __u64 type)
{
	const struct perfdata_event_update *update = (const void *)record;

	return record->type == PERFDATA_RECORD_EVENT_UPDATE && record->size >= sizeof(*update) &&
	       update->type == type;
}

/*
 * A function that the process @pid has generated, and that is at @start from @time on.  The record may
 * come long after its samples.  Each line is a __u32 offset in the function, a __u32 number, and the name
 * of its file with a NUL; an empty name repeats the last.  Nothing there is aligned.
 */
struct perfdata_code {
	struct perf_event_header header;
	__u64 type;			/* PERFDATA_UPDATE_CODE */
	__u64 id;
	__u64 time, start, size;
	__u32 pid, nr_lines;
	char name[];			/* with its NUL; then the lines */
};

/* One line of a Python function.  It comes before the first sample that has its number. */
struct perfdata_python_line {
	struct perf_event_header header;
	__u64 type;			/* PERFDATA_UPDATE_PYTHON */
	__u64 id;
	__u32 number;			/* never zero */
	__u32 line, first_line;		/* zero if not known */
	__u32 reserved;
	char names[];			/* of the function and of its file, each with a NUL */
};

/* Each count is the increase since the event's last such record, so a reader adds them up. */
struct perfdata_gap_counts {
	union {
		struct {
			/* By enum pmutap_outcome; the kernel's perf has only LOST_FULL. */
			__u64 outcomes[PMUTAP_MAX_OUTCOMES];
			__u64 enabled, running;	/* nanoseconds; zero if it needs no counter */
			__u64 throttles;	/* zero if only THROTTLE records tell */
			__u64 inherit_failures;
			/* The rest are for all events together, in the first one's record. */
			__u64 lost_sideband;	/* records of tasks and mappings */
			__u64 no_room, collided;	/* samples that --aggregate lost */
		};
		__u64 all[PMUTAP_MAX_OUTCOMES + 7];
	};
};

#define PERFDATA_GAPS_NO_TOTAL		(1 << 0)	/* outcomes lacks PMUTAP_DELIVERED */
#define PERFDATA_GAPS_RING_AT_LIMIT	(1 << 1)
#define PERFDATA_GAPS_RING_LOCKED	(1 << 2)	/* RLIMIT_MEMLOCK allows no larger */
#define PERFDATA_GAPS_MAP_AT_LIMIT	(1 << 3)
#define PERFDATA_GAPS_NO_LOSSES		(1 << 4)	/* only LOST records tell of a full ring */

/* The recorder's settings, so that a reader can say which one to change. */
struct perfdata_gap_settings {
	__u64 ring_bytes;
	__u32 budget;			/* as in struct pmutap_options; zero for none */
	__u32 flags;
};

struct perfdata_gaps {
	struct perf_event_header header;
	__u64 type;			/* PERFDATA_UPDATE_GAPS */
	__u64 id;
	struct perfdata_gap_settings settings;
	struct perfdata_gap_counts counts;
};

/*
 * A time in which side-band records were lost, so that mappings and threads' names may be
 * wrong.  @until is all ones while the recorder has not yet read them again from /proc.
 */
struct perfdata_stale_span {
	__u64 from, until;
};

struct perfdata_stale {
	struct perf_event_header header;
	__u64 type;			/* PERFDATA_UPDATE_STALE */
	__u64 id;
	struct perfdata_stale_span span;
};

/*
 * The kernel's records, which <linux/perf_event.h> describes only in comments.
 * Names are padded with NULs to eight bytes, and a sample_id follows each.
 */
struct perfdata_mmap {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, len, pgoff;
	char filename[];
};

struct perfdata_mmap2 {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, len, pgoff;
	union {
		struct {
			__u32 maj, min;
			__u64 ino, ino_generation;
		};
		struct {		/* PERF_RECORD_MISC_MMAP_BUILD_ID */
			__u8 build_id_size;
			__u8 reserved[3];
			__u8 build_id[PERFDATA_BUILD_ID_MAX];
		};
	};
	__u32 prot, flags;
	char filename[];
};

struct perfdata_comm {
	struct perf_event_header header;
	__u32 pid, tid;
	char comm[];
};

struct perfdata_task {			/* FORK and EXIT */
	struct perf_event_header header;
	__u32 pid, ppid;
	__u32 tid, ptid;
	__u64 time;
};

struct perfdata_ksymbol {
	struct perf_event_header header;
	__u64 start;
	__u32 len;
	__u16 type, flags;
	char name[];
};

struct perfdata_cgroup {
	struct perf_event_header header;
	__u64 id;
	char path[];
};

struct perfdata_switch {		/* SWITCH_CPU_WIDE; a SWITCH has only the header */
	struct perf_event_header header;
	__u32 other_pid, other_tid;
};

struct perfdata_throttle {		/* and UNTHROTTLE */
	struct perf_event_header header;
	__u64 time, id, stream_id;
};

struct perfdata_lost {
	struct perf_event_header header;
	__u64 id, lost;
};

/*
 * The kernel is a PERF_RECORD_MMAP in kernel mode with pid -1.  Its name is
 * PERFDATA_KERNEL_NAME followed by that of a symbol, usually "_text", whose
 * address is in pgoff.  A module is the same, named by its path or "[name]".
 */
#define PERFDATA_KERNEL_NAME	"[kernel.kallsyms]"
#define PERFDATA_VDSO_NAME	"[vdso]"

/*
 * With `--call-graph fp,defer`, a sample's call chain ends in this marker and a
 * cookie.  The user frames come when the thread leaves the kernel, in a record
 * that holds the cookie, their number, the frames and a sample_id.  Both
 * constants are newer than the oldest headers that pmutap builds with.
 */
#define PERFDATA_CONTEXT_USER_DEFERRED		((__u64)-640)
#define PERFDATA_RECORD_CALLCHAIN_DEFERRED	22

/*
 * `record --aggregate` writes one sample for many that have the same stack, and
 * puts this after the sample's last field.  perf ignores it.
 */
struct perfdata_sum {
	__u64 magic;
	__u64 samples;
	__u64 until;		/* when counting ended; the sample has the time of its first */
};

#define PERFDATA_SUM_MAGIC	0x4d55535041545550ULL	/* "PUTAPSUM" */

/*
 * A sample with Python frames ends with a __u32 for each, innermost first; padding to eight bytes; and
 * this.  perf ignores it all.  A frame is twice the number of a struct perfdata_python_line, or zero for
 * code whose name was lost, plus PERFDATA_PYTHON_ENTERED.
 */
struct perfdata_python {
	__u32 nr_frames;
	__u32 flags;		/* as in struct pmutap_python_stack, and PERFDATA_PYTHON_STARTING */
	__u64 magic;
};

#define PERFDATA_PYTHON_MAGIC	0x5459505041545550ULL	/* "PUTAPPYT" */
/* Like PMUTAP_PYTHON_ENTERED. */
#define PERFDATA_PYTHON_ENTERED	1
/* The innermost frame has not run an instruction yet. */
#define PERFDATA_PYTHON_STARTING (1U << 31)

/*
 * `record --aggregate` sums a thread's rarest stacks into one sample, which has this
 * address.  No code can lie there.
 */
#define PERFDATA_RARE_STACKS_IP	((__u64)PERF_CONTEXT_MAX - 256)

#endif /* PMUTAP_PERFDATA_FORMAT_H */
