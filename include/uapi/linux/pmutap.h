/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The pmutap ABI.  PMUTAP_IOC_OPEN on PMUTAP_DEVICE stands in for
 * perf_event_open(2) and returns a descriptor that behaves as that page
 * describes.  This header holds only what pmutap adds.
 *
 * Every structure starts with its own size and only ever grows at the end.
 * The module takes missing fields as zero, answers E2BIG to non-zero fields
 * that it does not know, and sets "size" to the number of bytes it filled in.
 */
#ifndef _UAPI_LINUX_PMUTAP_H
#define _UAPI_LINUX_PMUTAP_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define PMUTAP_DEVICE		"/dev/pmutap"

/* Which source serves a PERF_COUNT_SW_CPU_CLOCK event. */
enum pmutap_clock {
	PMUTAP_CLOCK_TIMER,	/* a timer interrupt, as in perf */
	PMUTAP_CLOCK_NMI,	/* x86: NMIs sent by other CPUs, the pacers */
	PMUTAP_CLOCK_WALL,	/* every thread, on a CPU or not */
};

/* Who programs the hardware for a hardware event.  Other events ignore it. */
enum pmutap_counters {
	PMUTAP_COUNTERS_AUTO,	/* direct where that can serve the event, else shared */
	PMUTAP_COUNTERS_DIRECT,	/* the module, with its own overflow handler */
	PMUTAP_COUNTERS_SHARED,	/* the kernel's driver, whose overflows call the module */
};

/* Vary each period by up to a half either way; samples carry the true one. */
#define PMUTAP_F_JITTER		(1ULL << 0)
/* Cover every thread that the target's process has or comes to have. */
#define PMUTAP_F_PROCESS	(1ULL << 1)
/* Accept an offline CPU, and run whenever that CPU is online. */
#define PMUTAP_F_HOTPLUG	(1ULL << 2)
/* End an incomplete call chain with a PMUTAP_FRAME_CUT_* entry. */
#define PMUTAP_F_MARK_CUT	(1ULL << 3)
/* Finish a user call chain that met an absent page where it may fault. */
#define PMUTAP_F_FINISH_STACKS	(1ULL << 4)
/* Wall clock: do not scan off-CPU threads; a wait is sampled when it ends. */
#define PMUTAP_F_WALL_LIGHT	(1ULL << 5)
/* NMI clock: interrupt nohz_full CPUs too, which are otherwise left in peace. */
#define PMUTAP_F_NOHZ_FULL	(1ULL << 6)
/* Walk user stacks by the session's unwind tables. */
#define PMUTAP_F_TABLES		(1ULL << 7)
/* Where such a walk lacks a table, write a PMUTAP_RECORD_PARTIAL_SAMPLE. */
#define PMUTAP_F_COPY_STACKS	(1ULL << 8)
/* Wall clock: describe each wait and its waker, in PERF_SAMPLE_RAW; see struct pmutap_wait_info. */
#define PMUTAP_F_WAITS		(1ULL << 9)
/* With PMUTAP_F_TABLES: read Python's frames too; see struct pmutap_python_stack. */
#define PMUTAP_F_PYTHON		(1ULL << 10)

/**
 * struct pmutap_options - what an event can do beyond perf; zeroes give perf
 * @size: of this structure
 * @clock: enum pmutap_clock; only a cpu-clock event may leave the default
 * @flags: PMUTAP_F_*
 * @idle_period: wall clock: a thread that stays off the CPU gets one sample,
 *	as heavy as all that it stands for, in this many nanoseconds; zero for
 *	one each period
 * @min_wait: PMUTAP_F_WALL_LIGHT: drop waits shorter than this, in nanoseconds
 * @pacers: NMI clock: address of a CPU bitmap, as for sched_setaffinity(2),
 *	that names at least two pacers; zero lets the module choose
 * @pacers_size: bytes at @pacers
 * @budget: the share of each CPU, in millionths, that the session's samples
 *	may take before this event is throttled; zero for the default.  The
 *	events opened through one descriptor of the device are a session.
 * @counters: enum pmutap_counters
 * @reserved: zero
 */
struct pmutap_options {
	__u32 size;
	__u32 clock;
	__aligned_u64 flags;
	__aligned_u64 idle_period;
	__aligned_u64 min_wait;
	__aligned_u64 pacers;
	__u32 pacers_size;
	__u32 budget;
	__u32 counters;
	__u32 reserved;
};

#define PMUTAP_BUDGET_DEFAULT	250000
#define PMUTAP_BUDGET_MIN	1000
#define PMUTAP_BUDGET_MAX	500000

/* No reason for a refusal is longer than this, with its NUL. */
#define PMUTAP_REASON_MAX	256

/**
 * struct pmutap_open - the argument of PMUTAP_IOC_OPEN
 * @size: of this structure
 * @pid: as for perf_event_open(2)
 * @cpu: likewise
 * @group_fd: likewise
 * @flags: likewise, PERF_FLAG_*
 * @attr: address of a struct perf_event_attr
 * @options: address of a struct pmutap_options, or zero
 * @reason: address of PMUTAP_REASON_MAX bytes, or zero.  A failed open leaves
 *	a sentence for the user there, or an empty string if errno says it all.
 */
struct pmutap_open {
	__u32 size;
	__s32 pid;
	__s32 cpu;
	__s32 group_fd;
	__aligned_u64 flags;
	__aligned_u64 attr;
	__aligned_u64 options;
	__aligned_u64 reason;
};

/* What a wall-clock sample's PERF_SAMPLE_WEIGHT holds; zero in other samples. */
enum pmutap_thread_state {
	PMUTAP_THREAD_RUNNING = 1,
	PMUTAP_THREAD_RUNNABLE,		/* waiting for a CPU */
	PMUTAP_THREAD_BLOCKED,
	PMUTAP_THREAD_WAKING,		/* only with PMUTAP_F_WAITS; see struct pmutap_waker */
};

/* In the misc field of a sample that has no period and is no trigger, but only tells of a wait. */
#define PMUTAP_RECORD_MISC_NOTE		(1U << 13)

/* The thread was off the CPU already when it was first watched, which is then its start. */
#define PMUTAP_WAIT_BEGAN_EARLIER	(1U << 0)

/**
 * struct pmutap_wait_info - the raw data of a sample of a blocked or runnable thread
 * @size: bytes that are present; those from @inode on only if a descriptor could be looked up
 * @flags: PMUTAP_WAIT_*
 * @start: when it left the CPU, by CLOCK_MONOTONIC.  With the thread, this identifies the wait.
 * @woken: when it became runnable, or zero if it has not yet; @start if it was preempted
 * @end: when it ran again, or zero if it has not yet
 * @argument: the system call's first, such as a futex's address or a descriptor
 * @syscall: the number of the call that it is in, or -1
 * @arch: the AUDIT_ARCH_* by which that is numbered
 * @inode: the descriptor's inode number
 * @mode: its S_IFMT bits
 * @name: the start of the last part of its path, or what the kernel calls it, as in "[eventfd]"
 *
 * If scans have taken all the samples that a wait earned, a note gives its end.
 */
struct pmutap_wait_info {
	__u32 size;
	__u32 flags;
	__aligned_u64 start;
	__aligned_u64 woken;
	__aligned_u64 end;
	__aligned_u64 argument;
	__s32 syscall;
	__u32 arch;
	__aligned_u64 inode;
	__u32 mode;
	char name[44];
};

enum pmutap_waker_context {
	PMUTAP_WAKER_THREAD,
	PMUTAP_WAKER_KERNEL_THREAD,
	PMUTAP_WAKER_SOFTIRQ,		/* its thread is a bystander, unless that raised it */
	PMUTAP_WAKER_INTERRUPT,		/* it has no thread */
};

/**
 * struct pmutap_waker - the raw data of a PMUTAP_THREAD_WAKING sample
 * @size: of this structure
 * @context: enum pmutap_waker_context
 * @start: of the wait that is being ended
 * @woken: the present time, likewise
 * @sleeper: the pid and tid of the thread that is woken
 * @syscall: the call that the waker is in, or -1
 * @arch: the AUDIT_ARCH_* by which that is numbered
 * @comm: the waker's name; empty if the event may not know it, and then the sample's tid is zero
 *
 * Such a sample is a note, of the waker.  A wait gets one if its blocked time has earned a sample;
 * Documentation/waits.md has the exceptions.  It has a user side only if the session samples the
 * waker too.
 */
struct pmutap_waker {
	__u32 size;
	__u32 context;
	__aligned_u64 start;
	__aligned_u64 woken;
	__s32 sleeper[2];
	__s32 syscall;
	__u32 arch;
	char comm[16];
};

/*
 * The last entry of an incomplete call chain.  These lie just below perf's
 * context markers, so that other tools show one more unknown frame.
 */
#define PMUTAP_FRAME_CUT_DEPTH	((__u64)PERF_CONTEXT_MAX - 1)
#define PMUTAP_FRAME_CUT_FAULT	((__u64)PERF_CONTEXT_MAX - 2)
/* A table was not loaded.  Any callers of that frame were found by frame pointers. */
#define PMUTAP_FRAME_CUT_TABLE	((__u64)PERF_CONTEXT_MAX - 3)
/* Neither a rule nor the frame pointer led to a caller. */
#define PMUTAP_FRAME_CUT_LOST	((__u64)PERF_CONTEXT_MAX - 4)
/* The caller lies beyond PMUTAP_TABLE_REACH. */
#define PMUTAP_FRAME_CUT_REACH	((__u64)PERF_CONTEXT_MAX - 5)
/* Never from the module: the caller lay beyond the copy that a reader finished. */
#define PMUTAP_FRAME_CUT_COPY	((__u64)PERF_CONTEXT_MAX - 6)

/* The bytes above the stack pointer that tables may read, if the opener may not ptrace the task. */
#define PMUTAP_TABLE_REACH	65536

/* Registers have DWARF's numbers: 0 to 15 on x86-64, and 0 to 31 on arm64. */
#define PMUTAP_MAX_REGISTERS	32

enum pmutap_rule_kind {
	PMUTAP_RULE_FRAME_POINTER,	/* nothing better is known */
	PMUTAP_RULE_CFA,		/* the rule's fields lead to the caller */
	PMUTAP_RULE_SIGNAL,		/* the stack pointer is at the kernel's signal frame */
	PMUTAP_RULE_OUTERMOST,		/* there is no caller */
	PMUTAP_RULE_UNKNOWN,		/* there is one, but no rule can say where */
	PMUTAP_NR_RULE_KINDS,
};

/* The CFA is stored at the sum, and @cfa_addend is added to what is read there. */
#define PMUTAP_RULE_INDIRECT	(1U << 0)
/* The sum also has eight times @other_register. */
#define PMUTAP_RULE_INDEXED	(1U << 1)
/* The return address is in @other_register. */
#define PMUTAP_RULE_RA_HELD	(1U << 2)
/* The caller's frame pointer is saved at @fp_offset, and its %rbx at @bx_offset. */
#define PMUTAP_RULE_FP_SAVED	(1U << 3)
#define PMUTAP_RULE_BX_SAVED	(1U << 4)
/* Those two offsets are from the frame pointer, as in a realigned stack. */
#define PMUTAP_RULE_FROM_FP	(1U << 5)
/* After clone(2): if register 0 is zero, this is the new thread, which has no caller. */
#define PMUTAP_RULE_CLONE	(1U << 6)
/* PMUTAP_RULE_FRAME_POINTER: it may lead to another stack. */
#define PMUTAP_RULE_SWITCHES	(1U << 7)

/**
 * struct pmutap_rule - how to find a frame's caller
 * @kind: enum pmutap_rule_kind
 * @flags: PMUTAP_RULE_*
 * @cfa_register: this plus @cfa_offset is the CFA, which is the caller's stack pointer
 * @other_register: see the flags
 * @cfa_offset: bytes, like all that follow
 * @ra_offset: from the CFA to the saved return address
 * @fp_offset: from the CFA to the saved frame pointer
 * @bx_offset: x86-64: from the CFA to the saved %rbx, by which the dynamic linker finds its frame
 * @cfa_addend: see the flags
 */
struct pmutap_rule {
	__u8 kind;
	__u8 flags;
	__u8 cfa_register;
	__u8 other_register;
	__s32 cfa_offset;
	__s32 ra_offset;
	__s32 fp_offset;
	__s16 bx_offset;
	__s16 cfa_addend;
};

#define PMUTAP_MAX_RULES	65536
#define PMUTAP_MAX_TABLES	4096

/**
 * struct pmutap_table - the argument of PMUTAP_IOC_TABLE_LOAD: one file's unwind table
 * @size: of this structure
 * @rule_size: of struct pmutap_rule
 * @key: which file it is for, from struct pmutap_wanted
 * @nr_rows: zero says that no table can be had, which stops the module asking
 * @nr_rules: at most PMUTAP_MAX_RULES
 * @offsets: address of a __u32 for each row, rising: the place in the file from which it holds
 * @choices: address of a __u16 for each row: the index of its rule
 * @rules: address of the rules
 */
struct pmutap_table {
	__u32 size;
	__u32 rule_size;
	__aligned_u64 key;
	__u32 nr_rows;
	__u32 nr_rules;
	__aligned_u64 offsets;
	__aligned_u64 choices;
	__aligned_u64 rules;
};

/* The vDSO of 64-bit processes, which is no file. */
#define PMUTAP_KEY_VDSO		1

/**
 * struct pmutap_wanted - from PMUTAP_IOC_TABLE_WANTED: a file whose table a walk has lacked
 * @size: of this structure
 * @tid: a thread that had it mapped
 * @key: stands for the file with its present contents, until the module is unloaded
 * @address: lies in that thread's mapping of it
 * @inode: its number, as /proc/PID/maps shows it
 * @major: its device, likewise
 * @minor: likewise
 */
struct pmutap_wanted {
	__u32 size;
	__s32 tid;
	__aligned_u64 key;
	__aligned_u64 address;
	__aligned_u64 inode;
	__u32 major;
	__u32 minor;
};

/*
 * A sample whose walk stopped for want of a table.  It has the fields of a
 * PERF_RECORD_SAMPLE, then the rest of the stack, and last a struct pmutap_stack_copy.
 */
#define PMUTAP_RECORD_PARTIAL_SAMPLE	0x7074

/* The frame was interrupted and made no call, so all of its registers are known. */
#define PMUTAP_COPY_INTERRUPTED	(1U << 0)
/* The frame was found by its frame pointer.  On arm64 its stack pointer is then a lower bound. */
#define PMUTAP_COPY_BY_FP	(1U << 1)

/**
 * struct pmutap_stack_copy - the frame at which a walk stopped, the last in its call chain
 * @size: of this structure.  It comes last, so that it is the record's last field too.
 * @registers: the stack pointer, the frame pointer and %rbx are always among those known
 * @stack_size: bytes from the stack pointer up, a multiple of eight; 0xff where a page is absent
 * @flags: PMUTAP_COPY_*
 * @reserved: zero
 */
struct pmutap_stack_copy {
	__aligned_u64 registers[PMUTAP_MAX_REGISTERS];
	__u32 stack_size;
	__u32 flags;
	__u32 reserved;
	__u32 size;
};

/* The thread state leads to its frame through a struct _PyCFrame. */
#define PMUTAP_LAYOUT_CFRAME	(1U << 0)
/* A marked frame is a shim, which runs no code.  Otherwise it is the one that was entered. */
#define PMUTAP_LAYOUT_SHIMS	(1U << 1)
/* The GIL lies at @gil in the runtime.  Otherwise each interpreter has its address there. */
#define PMUTAP_LAYOUT_ONE_GIL	(1U << 2)

#define PMUTAP_MAX_PYTHONS		32
/* A thread is looked for among so many of its process's. */
#define PMUTAP_PYTHON_MAX_THREADS	8192

/**
 * struct pmutap_python_layout - the argument of PMUTAP_IOC_PYTHON_LOAD: one build of CPython
 * @size: of this structure
 * @version: anything; the descriptions of its code objects repeat it
 * @key: the file that has the interpreter, from struct pmutap_wanted
 * @anchor: the place in that file of any of its code
 * @runtime: how far above that code _PyRuntime is mapped
 * @code_type: likewise PyCode_Type
 * @flags: PMUTAP_LAYOUT_*
 * @runtime_interpreters: the first interpreter.  From here on, X_Y is the offset of Y in an X.
 * @interpreter_next: the next
 * @interpreter_threads: its first thread state
 * @gil: see the flags
 * @gil_holder: the thread state that took it last
 * @gil_locked: an int
 * @gil_size: no offset: the bytes that hold its futexes
 * @thread_next: the next thread state
 * @thread_id: pthread_self()
 * @thread_frame: the innermost frame
 * @cframe_frame: see the flags
 * @frame_previous: its caller
 * @frame_code: its code object
 * @frame_position: its instruction
 * @frame_mark: a byte.  A frame is marked where C has called the interpreter's loop.
 * @least_mark: no offset: the least value of that byte in a marked frame
 * @code_name: a str
 * @code_file: a str
 * @code_first_line: an int
 * @code_lines: a bytes object
 * @code_instructions: where @frame_position is an address, the first; zero where it is an int
 * @object_type: its type
 * @object_size: the length of a str or a bytes object
 * @bytes_data: the bytes
 * @string_hash: its hash
 * @string_state: its bit fields
 * @string_kind: no offset: the number of the first bit of "kind" among those
 * @string_ascii: the characters, if they are all ASCII
 * @string_wide: the characters otherwise
 */
struct pmutap_python_layout {
	__u32 size;
	__u32 version;
	__aligned_u64 key;
	__aligned_u64 anchor;
	__aligned_u64 runtime;
	__aligned_u64 code_type;
	__u32 flags;
	__u32 runtime_interpreters, interpreter_next, interpreter_threads;
	__u32 gil, gil_holder, gil_locked, gil_size;
	__u32 thread_next, thread_id, thread_frame, cframe_frame;
	__u32 frame_previous, frame_code, frame_position, frame_mark, least_mark;
	__u32 code_name, code_file, code_first_line, code_lines, code_instructions;
	__u32 object_type, object_size, bytes_data;
	__u32 string_hash, string_state, string_kind, string_ascii, string_wide;
};

/* The frame is the outermost of those that one call of the interpreter's loop runs. */
#define PMUTAP_PYTHON_ENTERED	(1U << 0)

/**
 * struct pmutap_python_frame - one frame of Python code
 * @code: the id of its code object; see struct pmutap_python_code
 * @position: of its instruction: bytes from the first, or the frame's own int
 * @flags: PMUTAP_PYTHON_ENTERED
 */
struct pmutap_python_frame {
	__aligned_u64 code;
	__s32 position;
	__u32 flags;
};

/*
 * In the misc field of a sample whose fields are followed by Python frames, innermost first, and
 * then a struct pmutap_python_stack.  In a partial sample the rest of the stack comes after those.
 */
#define PMUTAP_RECORD_MISC_PYTHON	(1U << 12)

/* Outer frames are missing, for one of two reasons. */
#define PMUTAP_PYTHON_TOO_DEEP		(1U << 0)
#define PMUTAP_PYTHON_UNREADABLE	(1U << 1)
#define PMUTAP_PYTHON_HOLDS_GIL		(1U << 2)
/* The thread is in a system call on one of the GIL's futexes. */
#define PMUTAP_PYTHON_AWAITS_GIL	(1U << 3)

/**
 * struct pmutap_python_stack - what follows a sample's Python frames
 * @nr_frames: at least one, and at most the event's depth
 * @flags: PMUTAP_PYTHON_*, as above
 * @frame_size: of each
 * @size: of this structure.  It comes last, so that this can be found from its end.
 */
struct pmutap_python_stack {
	__u32 nr_frames;
	__u32 flags;
	__u32 frame_size;
	__u32 size;
};

/* Longer names, and longer tables of lines, are cut to so many bytes. */
#define PMUTAP_PYTHON_MAX_TEXT	4096
#define PMUTAP_PYTHON_MAX_LINES	32768

/* A str: @size bytes, of characters that have @width bytes each. */
struct pmutap_python_text {
	__u16 size;
	__u16 width;
};

/**
 * struct pmutap_python_code - the description of a code object
 * @size: of this structure.  The name, the file's name and the table of lines follow it.
 * @total_size: with those, padded to a multiple of eight
 * @id: as in struct pmutap_python_frame; the same in all processes that a fork has given it to
 * @version: from the layout
 * @first_line: of the function
 * @name: of the function
 * @file: its source
 * @lines_size: bytes of the table, which is as Python has it; zero if that could not be read
 * @reserved: zero
 */
struct pmutap_python_code {
	__u32 size;
	__u32 total_size;
	__aligned_u64 id;
	__u32 version;
	__s32 first_line;
	struct pmutap_python_text name;
	struct pmutap_python_text file;
	__u32 lines_size;
	__u32 reserved;
};

#define PMUTAP_PYTHON_QUEUE	(512 * 1024)

/**
 * struct pmutap_python_read - the argument of PMUTAP_IOC_PYTHON_READ
 * @size: of this structure
 * @room: bytes at @buffer; at least PMUTAP_PYTHON_QUEUE
 * @buffer: address of the room for descriptions
 */
struct pmutap_python_read {
	__u32 size;
	__u32 room;
	__aligned_u64 buffer;
};

/* A trigger is the end of a sampling period.  Each has exactly one of these outcomes. */
enum pmutap_outcome {
	PMUTAP_DELIVERED,
	PMUTAP_LOST_FULL,		/* no room in the ring */
	PMUTAP_LOST_PAUSED,		/* PERF_EVENT_IOC_PAUSE_OUTPUT */
	PMUTAP_LOST_NO_RING,		/* nothing is mapped */
	PMUTAP_FILTERED_MODE,		/* exclude_user, exclude_kernel */
	PMUTAP_FILTERED_IDLE,		/* exclude_idle */
	PMUTAP_FILTERED_GUEST,		/* exclude_guest */
	PMUTAP_FILTERED_TASK,		/* a task that the event may not see */
	PMUTAP_FILTERED_BPF,		/* the program returned zero */
	PMUTAP_FILTERED_SHORT,		/* a wait below min_wait */
	PMUTAP_SKIPPED_BUSY,		/* the CPU was rescheduling events */
	PMUTAP_SKIPPED_IDLE,		/* the CPU was left asleep */
	PMUTAP_SKIPPED_LATE,		/* served only after the next was due */
	PMUTAP_SKIPPED_THROTTLED,	/* over the budget */
	PMUTAP_SKIPPED_BPF,		/* the program could not run safely */
	PMUTAP_NR_OUTCOMES,
};

#define PMUTAP_MAX_OUTCOMES	32

/* A counter of the kernel's feeds the event. */
#define PMUTAP_STATS_SHARED	(1ULL << 0)
/* The event writes to a ring: its own, or another event's. */
#define PMUTAP_STATS_MAPPED	(1ULL << 1)

/**
 * struct pmutap_stats - an event's statistics, summed over its inherited counters
 * @size: of this structure
 * @reserved: zero
 * @triggers: periods that ended; the sum of @outcomes once the event is stopped
 * @outcomes: indexed by enum pmutap_outcome
 * @hits_user: triggers that interrupted user code
 * @hits_kernel: kernel code, other than the idle task
 * @hits_idle: the idle task
 * @cut_depth: call chains that were deeper than the limit
 * @cut_fault: call chains that ended at memory that could not be read
 * @throttles: times that the event went over its budget, or over perf's rate
 * @records_lost: records other than samples that found no room
 * @inherit_failures: new tasks that go unobserved for want of memory
 * @flags: PMUTAP_STATS_*
 * @cut_table: call chains that lacked a table
 * @cut_lost: call chains in which a walk by tables lost its way
 * @cut_reach: call chains that went beyond PMUTAP_TABLE_REACH
 * @stacks_copied: of @cut_table, those that went into partial samples
 * @wakers: samples of wakers that were delivered.  These are no triggers.
 * @wakers_missed: those that were over the budget, or found no room
 */
struct pmutap_stats {
	__u32 size;
	__u32 reserved;
	__aligned_u64 triggers;
	__aligned_u64 outcomes[PMUTAP_MAX_OUTCOMES];
	__aligned_u64 hits_user;
	__aligned_u64 hits_kernel;
	__aligned_u64 hits_idle;
	__aligned_u64 cut_depth;
	__aligned_u64 cut_fault;
	__aligned_u64 throttles;
	__aligned_u64 records_lost;
	__aligned_u64 inherit_failures;
	__aligned_u64 flags;
	__aligned_u64 cut_table;
	__aligned_u64 cut_lost;
	__aligned_u64 cut_reach;
	__aligned_u64 stacks_copied;
	__aligned_u64 wakers;
	__aligned_u64 wakers_missed;
};

/* PMUTAP_COUNTERS_SHARED, tracepoints and sampled page faults. */
#define PMUTAP_FEATURE_SHARED		(1ULL << 0)
/* PMUTAP_F_FINISH_STACKS; without this the flag gets EOPNOTSUPP. */
#define PMUTAP_FEATURE_FINISH_STACKS	(1ULL << 1)
/* PMUTAP_CLOCK_NMI */
#define PMUTAP_FEATURE_NMI_CLOCK	(1ULL << 2)
/* PERF_RECORD_MMAP2 can carry a build id. */
#define PMUTAP_FEATURE_BUILD_ID		(1ULL << 3)
/* Records can be timed by CLOCK_TAI. */
#define PMUTAP_FEATURE_CLOCK_TAI	(1ULL << 4)
/* PERF_SAMPLE_CGROUP and PERF_RECORD_CGROUP */
#define PMUTAP_FEATURE_CGROUP_RECORDS	(1ULL << 5)
/* PERF_RECORD_KSYMBOL, for BPF programs. */
#define PMUTAP_FEATURE_KSYMBOLS		(1ULL << 6)
/* PMUTAP_F_TABLES and PMUTAP_IOC_TABLE_* */
#define PMUTAP_FEATURE_TABLES		(1ULL << 7)
/* PMUTAP_F_WAITS */
#define PMUTAP_FEATURE_WAITS		(1ULL << 8)
/* PMUTAP_F_PYTHON and PMUTAP_IOC_PYTHON_* */
#define PMUTAP_FEATURE_PYTHON		(1ULL << 9)
/* PMUTAP_IOC_READ. */
#define PMUTAP_FEATURE_READ		(1ULL << 10)

/**
 * struct pmutap_info - the module's limits, and its counts since it was loaded
 * @size: of this structure
 * @max_stack: entries in a call chain
 * @max_group: events in a group
 * @max_events: counters that one user without privilege may hold.  An event has
 *	one for each task or CPU that it observes.
 * @max_ring_bytes: data in one ring
 * @max_freq: samples a second in frequency mode
 * @min_hw_period: the smallest period of the cycle counter
 * @min_timer_period: of cpu-clock and task-clock, in nanoseconds
 * @min_nmi_period: of the NMI clock
 * @min_wall_period: of the wall clock
 * @events_opened: successful opens
 * @events_alive: counters that exist now
 * @commands_local: commands that their caller ran, being on the right CPU
 * @commands_queued: commands given to another CPU's thread
 * @commands_waited: of those, the ones that found the queue full
 * @commands_forced: times that an IPI drained a queue for a starved thread
 * @features: PMUTAP_FEATURE_*, what this build of the module can do
 * @max_table_bytes: the memory that one user's unwind tables may take
 * @table_bytes: what the calling user's take now
 */
struct pmutap_info {
	__u32 size;
	__u32 max_stack;
	__u32 max_group;
	__u32 max_events;
	__aligned_u64 max_ring_bytes;
	__aligned_u64 max_freq;
	__aligned_u64 min_hw_period;
	__aligned_u64 min_timer_period;
	__aligned_u64 min_nmi_period;
	__aligned_u64 min_wall_period;
	__aligned_u64 events_opened;
	__aligned_u64 events_alive;
	__aligned_u64 commands_local;
	__aligned_u64 commands_queued;
	__aligned_u64 commands_waited;
	__aligned_u64 commands_forced;
	__aligned_u64 features;
	__aligned_u64 max_table_bytes;
	__aligned_u64 table_bytes;
};

/* The event is pinned and has lost its counter, so read(2) would give nothing. */
#define PMUTAP_READING_FAILED	(1U << 0)

/**
 * struct pmutap_reading - what read(2) gives of one event, whatever its read_format
 * @size: of this structure
 * @flags: PMUTAP_READING_*
 * @value: the count
 * @enabled: PERF_FORMAT_TOTAL_TIME_ENABLED
 * @running: PERF_FORMAT_TOTAL_TIME_RUNNING
 * @lost: PERF_FORMAT_LOST; zero unless read_format has that
 */
struct pmutap_reading {
	__u32 size;
	__u32 flags;
	__aligned_u64 value;
	__aligned_u64 enabled;
	__aligned_u64 running;
	__aligned_u64 lost;
};

#define PMUTAP_MAX_READ		1024

/**
 * struct pmutap_read - the argument of PMUTAP_IOC_READ
 * @size: of this structure
 * @nr: events to read, at most PMUTAP_MAX_READ
 * @reading_size: the caller's size of a struct pmutap_reading
 * @reserved: zero
 * @fds: address of the events' descriptors, each a __s32.  Neighbours on the same
 *	CPU or task are read at one moment, by one command.
 * @readings: address of the room for as many struct pmutap_reading
 */
struct pmutap_read {
	__u32 size;
	__u32 nr;
	__u32 reading_size;
	__u32 reserved;
	__aligned_u64 fds;
	__aligned_u64 readings;
};

/* The numbers hold no size, so they stay the same as the structures grow. */
#define PMUTAP_IOC_MAGIC	0xB9

/* On the device. */
#define PMUTAP_IOC_OPEN		_IO(PMUTAP_IOC_MAGIC, 0) /* struct pmutap_open */
#define PMUTAP_IOC_INFO		_IO(PMUTAP_IOC_MAGIC, 1) /* struct pmutap_info */
/* prctl(PR_TASK_PERF_EVENTS_*): the events that the calling thread opened. */
#define PMUTAP_IOC_TASK_ENABLE	_IO(PMUTAP_IOC_MAGIC, 2)
#define PMUTAP_IOC_TASK_DISABLE	_IO(PMUTAP_IOC_MAGIC, 3)
/* The device polls readable while a table is wanted; this gives EAGAIN if none is. */
#define PMUTAP_IOC_TABLE_WANTED	_IO(PMUTAP_IOC_MAGIC, 4) /* struct pmutap_wanted */
#define PMUTAP_IOC_TABLE_LOAD	_IO(PMUTAP_IOC_MAGIC, 5) /* struct pmutap_table */
/* Drop the tables that are empty, or unused since the last call; returns how many. */
#define PMUTAP_IOC_TABLE_PRUNE	_IO(PMUTAP_IOC_MAGIC, 6)
#define PMUTAP_IOC_PYTHON_LOAD	_IO(PMUTAP_IOC_MAGIC, 7) /* struct pmutap_python_layout */
/* Take the descriptions that wait; returns their bytes.  The device polls readable if many do. */
#define PMUTAP_IOC_PYTHON_READ	_IO(PMUTAP_IOC_MAGIC, 8) /* struct pmutap_python_read */

/* On an event, beside PERF_EVENT_IOC_*. */
#define PMUTAP_IOC_STATS	_IO(PMUTAP_IOC_MAGIC, 16) /* struct pmutap_stats */
/* Read the events that the argument lists; this one need not be among them. */
#define PMUTAP_IOC_READ		_IO(PMUTAP_IOC_MAGIC, 17) /* struct pmutap_read */

#endif /* _UAPI_LINUX_PMUTAP_H */
