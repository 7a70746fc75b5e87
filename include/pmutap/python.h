/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading a thread's Python frames out of CPython's own structures, by a
 * struct pmutap_python_layout.  Like walker.h, this is compiled into the module and into
 * the tools, where it is fuzzed.
 *
 * Neither the layout nor the memory is trusted.  Both only ever give addresses in the thread's
 * own memory, every loop has a bound, and a walk ends after a few faults.
 */
#ifndef PMUTAP_PYTHON_H
#define PMUTAP_PYTHON_H

#include <pmutap/walker.h>

/* Faults are slow. */
#define PMUTAP_PYTHON_FAULTS		4
/* pthread_self() is the thread pointer on x86-64, and less than this below it on arm64. */
#define PMUTAP_PYTHON_THREAD_BLOCK	4096
/* glibc has a thread's first keyed values within so many bytes of pthread_self(). */
#define PMUTAP_PYTHON_KEYED_VALUES	2304
/* A search through more threads than this is worth a short cut. */
#define PMUTAP_PYTHON_SHORT_SEARCH	16
/* Since 3.14 a reference has flags in these bits. */
#define PMUTAP_PYTHON_TAGS		3

#define PMUTAP_PYTHON_MAX_CODE \
	(sizeof(struct pmutap_python_code) + 2 * PMUTAP_PYTHON_MAX_TEXT + PMUTAP_PYTHON_MAX_LINES)

/**
 * struct pmutap_python_ops - what a walk needs to know of its thread
 * @read: one word; false if that faults
 * @meet: told of each frame's code object, at @address
 * @copy: for pmutap_python_describe(): @size bytes; false if that faults
 */
struct pmutap_python_ops {
	bool (*read)(void *thread, __u64 address, __u64 *word);
	void (*meet)(void *thread, __u64 id, __u64 address);
	bool (*copy)(void *thread, void *to, __u64 address, __u32 size);
};

/**
 * struct pmutap_python_walk - a walk's subject and its state
 * @layout: of the interpreter
 * @thread: for the operations
 * @anchor: the address at which the process has pmutap_python_layout::anchor
 * @seed: goes into the ids of code objects
 * @thread_pointer: the thread's
 * @argument: the first of the system call that it is in, or zero
 * @hint: how far above @thread_pointer the C library keeps the address of Python's thread state;
 *	or zero.  It is checked before it is believed, and a walk may change it.
 * @max_steps: how many interpreters and threads it may look at
 * @steps: how many it has
 * @faults: so far
 */
struct pmutap_python_walk {
	const struct pmutap_python_layout *layout;
	void *thread;
	__u64 anchor, seed;
	__u64 thread_pointer, argument;
	__s32 hint;
	unsigned int max_steps, steps, faults;
};

/* Zero after a fault, which no caller follows. */
static __always_inline __u64 pmutap_python_word(struct pmutap_python_walk *walk, __u64 address,
						const struct pmutap_python_ops *ops)
{
	__u64 word;

	if (walk->faults >= PMUTAP_PYTHON_FAULTS)
		return 0;
	if (ops->read(walk->thread, address, &word))
		return word;
	walk->faults++;
	return 0;
}

#define PMUTAP_PYTHON_FIELD(object, field) \
	pmutap_python_word(walk, (object) + walk->layout->field, ops)

static __always_inline __u64 pmutap_python_mix(__u64 id, __u64 word)
{
	id = (id ^ word) * 0x9e3779b97f4a7c15ULL;
	return id ^ id >> 32;
}

/*
 * A code object can be freed, and another made at its address with all of its parts at theirs.
 * So the id also takes in the hash of the name, the end of the file's name, and the size of the
 * table of lines.  It is never zero.
 */
static __always_inline __u64 pmutap_python_id(struct pmutap_python_walk *walk, __u64 code,
					      const struct pmutap_python_ops *ops)
{
	__u64 name = PMUTAP_PYTHON_FIELD(code, code_name), file = PMUTAP_PYTHON_FIELD(code, code_file);
	__u64 lines = PMUTAP_PYTHON_FIELD(code, code_lines), id = pmutap_python_mix(walk->seed, code);
	__u64 length = PMUTAP_PYTHON_FIELD(file, object_size);

	id = pmutap_python_mix(id, name + PMUTAP_PYTHON_FIELD(name, string_hash));
	id = pmutap_python_mix(id, file + PMUTAP_PYTHON_FIELD(file + length - sizeof(__u64), string_ascii));
	id = pmutap_python_mix(id, lines + (PMUTAP_PYTHON_FIELD(lines, object_size) << 48));
	return pmutap_python_mix(id, length << 32 | (__u32)PMUTAP_PYTHON_FIELD(code, code_first_line)) | 1;
}

/* The innermost frame of the thread state @state, if that is this thread's; or zero. */
static __always_inline __u64 pmutap_python_top(struct pmutap_python_walk *walk, __u64 state,
					       const struct pmutap_python_ops *ops)
{
	__u64 frame;

	if (walk->thread_pointer - PMUTAP_PYTHON_FIELD(state, thread_id) >= PMUTAP_PYTHON_THREAD_BLOCK)
		return 0;
	frame = PMUTAP_PYTHON_FIELD(state, thread_frame);
	if (frame && walk->layout->flags & PMUTAP_LAYOUT_CFRAME)
		frame = PMUTAP_PYTHON_FIELD(frame, cframe_frame);
	return frame;
}

struct pmutap_python_thread {
	__u64 interpreter, state, frame;
};

/*
 * A thread can have a state in each interpreter.  The list has the newest interpreter first, whose
 * frames are the innermost.
 */
static __always_inline bool pmutap_python_find(struct pmutap_python_walk *walk,
					       struct pmutap_python_thread *at,
					       const struct pmutap_python_ops *ops)
{
	at->interpreter = PMUTAP_PYTHON_FIELD(walk->anchor + walk->layout->runtime, runtime_interpreters);
	if (walk->hint && at->interpreter && !PMUTAP_PYTHON_FIELD(at->interpreter, interpreter_next)) {
		at->state = pmutap_python_word(walk, walk->thread_pointer + walk->hint, ops);
		at->frame = at->state ? pmutap_python_top(walk, at->state, ops) : 0;
		if (at->frame)
			return true;
	}
	while (at->interpreter && walk->steps++ < walk->max_steps) {
		at->state = PMUTAP_PYTHON_FIELD(at->interpreter, interpreter_threads);
		for (; at->state && walk->steps < walk->max_steps; walk->steps++) {
			at->frame = pmutap_python_top(walk, at->state, ops);
			if (at->frame)
				return true;
			at->state = PMUTAP_PYTHON_FIELD(at->state, thread_next);
		}
		at->interpreter = PMUTAP_PYTHON_FIELD(at->interpreter, interpreter_next);
	}
	return false;
}

/* Python keeps each thread's state under a pthread key, whose place is the same in all threads. */
static __always_inline void pmutap_python_learn(struct pmutap_python_walk *walk, __u64 state,
						const struct pmutap_python_ops *ops)
{
	__u64 self = PMUTAP_PYTHON_FIELD(state, thread_id);

	for (unsigned int offset = 0; offset < PMUTAP_PYTHON_KEYED_VALUES; offset += sizeof(__u64)) {
		if (pmutap_python_word(walk, self + offset, ops) == state) {
			walk->hint = self + offset - walk->thread_pointer;
			return;
		}
	}
}

static __always_inline __u32 pmutap_python_gil(struct pmutap_python_walk *walk,
					       const struct pmutap_python_thread *at,
					       const struct pmutap_python_ops *ops)
{
	const struct pmutap_python_layout *layout = walk->layout;
	__u64 gil = layout->flags & PMUTAP_LAYOUT_ONE_GIL ? walk->anchor + layout->runtime + layout->gil :
							    PMUTAP_PYTHON_FIELD(at->interpreter, gil);

	if (!gil)
		return 0;
	if ((__s32)PMUTAP_PYTHON_FIELD(gil, gil_locked) > 0 && PMUTAP_PYTHON_FIELD(gil, gil_holder) == at->state)
		return PMUTAP_PYTHON_HOLDS_GIL;
	return walk->argument - gil < layout->gil_size ? PMUTAP_PYTHON_AWAITS_GIL : 0;
}

/* False if @frame does not lead to a code object. */
static __always_inline bool pmutap_python_frame(struct pmutap_python_walk *walk, __u64 frame,
						struct pmutap_python_frame *out,
						const struct pmutap_python_ops *ops)
{
	const struct pmutap_python_layout *layout = walk->layout;
	__u64 code = PMUTAP_PYTHON_FIELD(frame, frame_code) & ~(__u64)PMUTAP_PYTHON_TAGS, position;

	if (!code || PMUTAP_PYTHON_FIELD(code, object_type) != walk->anchor + layout->code_type)
		return false;
	position = PMUTAP_PYTHON_FIELD(frame, frame_position);
	if (layout->code_instructions) {
		position -= code + layout->code_instructions;
		position = position == (__u64)(__s32)position ? position : ~0U >> 1;
	}
	out->code = pmutap_python_id(walk, code, ops);
	out->position = position;
	out->flags = 0;
	ops->meet(walk->thread, out->code, code);
	return true;
}

/* Stores up to @room @frames, and sets the count and the flags of @stack. */
static __always_inline void pmutap_python_walk(struct pmutap_python_walk *walk,
					       struct pmutap_python_frame *frames, __u32 room,
					       struct pmutap_python_stack *stack,
					       const struct pmutap_python_ops *ops)
{
	const struct pmutap_python_layout *layout = walk->layout;
	struct pmutap_python_frame *next = frames;
	struct pmutap_python_thread at;
	bool marked = false;
	__u64 frame;

	stack->nr_frames = 0;
	if (!pmutap_python_find(walk, &at, ops))
		return;
	stack->flags = pmutap_python_gil(walk, &at, ops);

	/* There is at most one shim for each real frame, and one to begin with. */
	frame = at.frame;
	for (__u32 steps = 0; frame && steps <= 2 * room; steps++) {
		marked = (__u8)PMUTAP_PYTHON_FIELD(frame, frame_mark) >= layout->least_mark;
		if (!marked || !(layout->flags & PMUTAP_LAYOUT_SHIMS)) {
			if (next == frames + room || !pmutap_python_frame(walk, frame, next, ops))
				break;
			next++;
		}
		if (marked && next != frames)
			next[-1].flags = PMUTAP_PYTHON_ENTERED;
		frame = PMUTAP_PYTHON_FIELD(frame, frame_previous);
	}
	stack->nr_frames = next - frames;
	/* The outermost is always marked.  A generator that yields is unlinked a moment before it is left. */
	if (frame || !marked || walk->faults >= PMUTAP_PYTHON_FAULTS)
		stack->flags |= next == frames + room ? PMUTAP_PYTHON_TOO_DEEP : PMUTAP_PYTHON_UNREADABLE;
	if (walk->steps > PMUTAP_PYTHON_SHORT_SEARCH)
		pmutap_python_learn(walk, at.state, ops);
}

/* The start of the str at @string goes to @to.  An instance of a subclass counts as empty. */
static __always_inline bool pmutap_python_text(struct pmutap_python_walk *walk, __u64 string,
					       struct pmutap_python_text *text, void *to,
					       const struct pmutap_python_ops *ops)
{
	/* Three bits for the size of a character, then one each for "compact" and "ASCII". */
	__u32 state = PMUTAP_PYTHON_FIELD(string, string_state) >> (walk->layout->string_kind & 31);
	__u64 size = PMUTAP_PYTHON_FIELD(string, object_size) * (state & 7);

	text->width = state & 7;
	text->size = !(state & 8) ? 0 : size < PMUTAP_PYTHON_MAX_TEXT ? size : PMUTAP_PYTHON_MAX_TEXT;
	return (text->width == 1 || text->width == 2 || text->width == 4) &&
	       ops->copy(walk->thread, to, string + (state & 16 ? walk->layout->string_ascii :
								  walk->layout->string_wide), text->size);
}

/*
 * Describes the code object at @code, whose id was @id, in the PMUTAP_PYTHON_MAX_CODE bytes at @to.
 * False if it cannot be read, or has meanwhile become another.
 */
static __always_inline bool pmutap_python_describe(struct pmutap_python_walk *walk, __u64 code,
						   __u64 id, struct pmutap_python_code *to,
						   const struct pmutap_python_ops *ops)
{
	__u64 lines = PMUTAP_PYTHON_FIELD(code, code_lines), size = PMUTAP_PYTHON_FIELD(lines, object_size);
	char *end = (char *)(to + 1);

	if (!pmutap_python_text(walk, PMUTAP_PYTHON_FIELD(code, code_name), &to->name, end, ops))
		return false;
	end += to->name.size;
	if (!pmutap_python_text(walk, PMUTAP_PYTHON_FIELD(code, code_file), &to->file, end, ops))
		return false;
	end += to->file.size;
	size = size < PMUTAP_PYTHON_MAX_LINES ? size : PMUTAP_PYTHON_MAX_LINES;
	to->lines_size = ops->copy(walk->thread, end, lines + walk->layout->bytes_data, size) ? size : 0;
	for (end += to->lines_size; (end - (char *)to) % sizeof(__u64); end++)
		*end = 0;

	to->size = sizeof(*to);
	to->total_size = end - (char *)to;
	to->id = id;
	to->version = walk->layout->version;
	to->first_line = PMUTAP_PYTHON_FIELD(code, code_first_line);
	to->reserved = 0;
	return pmutap_python_id(walk, code, ops) == id;
}

#undef PMUTAP_PYTHON_FIELD

#endif /* PMUTAP_PYTHON_H */
