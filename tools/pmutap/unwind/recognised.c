// SPDX-License-Identifier: GPL-2.0-only
/*
 * Code that every program has, and for which unwind rules are missing or mislead.  A short
 * process spends much of its life there, taking page faults.
 */
#include "unwind/sources.h"
#include "unwind/stubs.h"

/* Searching a file's code reads all of it.  A C library, or a static program, is less than this. */
#define MAX_SEARCHED		(8 << 20)

/* Bytes between two functions that have rules. */
#define MAX_PADDING		(PMUTAP_ON_ARM64 ? 64 : 15)
#define MAX_CRT_CODE		512
#define MAX_LOADER_ENTRY	128

/* The bytes of crtbegin.o on either side of its one frame. */
#define CRT_BEFORE_FRAME	0x7e
#define CRT_AFTER_FRAME		0x18

static const struct pmutap_rule outermost = { .kind = PMUTAP_RULE_OUTERMOST };

static bool begins_with(struct cursor code, const char *bytes)
{
	return code.left >= strlen(bytes) && !memcmp(code.at, bytes, strlen(bytes));
}

static const char *search(const char *start, const char *end, const char *bytes)
{
	return memmem(start, end - start, bytes, strlen(bytes));
}

static void add_stubs(struct draft *draft, const GElf_Shdr *section)
{
	struct cursor code = draft_bytes(draft, section->sh_offset, section->sh_size);
	struct stub_frame before, after = {};

	while (code.left) {
		uint64_t start = code.at - draft->file;
		struct pmutap_rule rule;

		stub_step(PMUTAP_ON_ARM64 ? EM_AARCH64 : EM_X86_64, &code, &before, &after);
		rule = frameless_rule(before.depth);
		if (before.has_record)
			rule = with_frame_record(rule, -before.depth);
		draft_add_at(draft, LAYER_KNOWN, start, code.at - draft->file, &rule);
	}
}

/*
 * A handler returns to the very start of the code that calls rt_sigreturn(2), and a return
 * address is looked up one byte early.
 */
static void add_signal_returns(struct draft *draft, struct cursor code)
{
	static const char x86[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";	/* mov $15, %rax; syscall */
	static const char arm64[] = "\x68\x11\x80\xd2\x01\0\0\xd4";	/* mov x8, #139; svc #0 */
	const size_t size = (PMUTAP_ON_ARM64 ? sizeof(arm64) : sizeof(x86)) - 1;
	const char *found;

	while ((found = memmem(code.at, code.left, PMUTAP_ON_ARM64 ? arm64 : x86, size))) {
		cursor_take(&code, found + size - code.at, 1);
		/* In the call itself, the pc is just past the end. */
		draft_add_at(draft, LAYER_SPECIAL, found - draft->file - 1, code.at - draft->file + 1,
			     &(struct pmutap_rule){ .kind = PMUTAP_RULE_SIGNAL });
	}
}

/* So does a coroutine of makecontext(), to a stub that takes the next context from a register. */
static void add_context_stub(struct draft *draft, const struct span *span)
{
	struct cursor code = draft_bytes(draft, span->start, span->end - span->start);
	const struct pmutap_rule *rule = draft_rule(draft, span), entry = frameless_rule(0);

	if (rule->kind != PMUTAP_RULE_OUTERMOST && memcmp(rule, &entry, sizeof(entry)))
		return;
	if (begins_with(code, "\xf3\x0f\x1e\xfa") ||	/* endbr64 */
	    begins_with(code, "\x1f\x20\x03\xd5") ||	/* nop */
	    begins_with(code, "\x5f\x24\x03\xd5"))	/* bti c */
		cursor_take(&code, 4, 1);
	if (PMUTAP_ON_ARM64 ? begins_with(code, "\xe0\x03\x13\xaa") :	/* mov x0, x19 */
			      begins_with(code, "\x48\x89\xdc"))		/* mov %rbx, %rsp */
		draft_add_at(draft, LAYER_SPECIAL, span->start - 1, span->end, &outermost);
}

/* The rules of glibc's resolver on arm64 begin only after its first instruction, a landing pad. */
static void add_resolver_entry(struct draft *draft, const struct span *pad, const struct span *next)
{
	/* stp x8, x9, [sp, #-208]! */
	if (pad->end - pad->start == 4 && pad->end == next->start &&
	    begins_with(draft_bytes(draft, next->start, 4), "\xe8\x27\xb3\xa9"))
		draft_add_at(draft, LAYER_SPECIAL, pad->start, pad->end, draft_rule(draft, next));
}

/* GCC's x86 crtbegin.o.  Only the function that runs destructors has a frame. */
static bool add_crt_code(struct draft *draft, struct cursor code)
{
	/* push %rbp; cmpq $0, n(%rip)   and   pop %rbp; ret */
	const char *end = code.at + code.left, *push = search(code.at, end, "\x55\x48\x83\x3d");
	const char *pop = push ? search(push, end, "\x5d\xc3") : NULL;
	struct pmutap_rule leaf = frameless_rule(0), framed = with_frame_record(frameless_rule(8), -16);
	uint64_t from, to;

	if (!pop)
		return false;
	from = push + 1 - draft->file;
	to = pop + 1 - draft->file;
	draft_add_at(draft, LAYER_GUESS, from - min(push + 1 - code.at, CRT_BEFORE_FRAME), from, &leaf);
	draft_add_at(draft, LAYER_GUESS, from, to, &framed);
	draft_add_at(draft, LAYER_GUESS, to, to + min(end - pop - 1, CRT_AFTER_FRAME), &leaf);
	return true;
}

/* The code from the end of @last to @end has no rules. */
static void fill_gap(struct draft *draft, const struct span *last, uint64_t end, bool searched)
{
	uint64_t start = last->end, entry = draft_offset_of(draft, draft->entry);
	struct cursor code = draft_bytes(draft, start, end - start);
	struct pmutap_rule rule = frameless_rule(0);

	if (!PMUTAP_ON_ARM64 && searched && begins_with(code, "\x0f\x05")) {
		/* glibc ends its rules before clone(2), as they would be wrong for the new thread. */
		rule = *draft_rule(draft, last);
		draft_add_at(draft, LAYER_KNOWN, start, start + 2, &rule);
		rule.flags |= PMUTAP_RULE_CLONE;
		draft_add_at(draft, LAYER_GUESS, start, min(end, start + MAX_PADDING), &rule);
	} else if (!PMUTAP_ON_ARM64 && end - start > MAX_PADDING && end - start <= MAX_CRT_CODE &&
		   add_crt_code(draft, code)) {
		return;
	} else if (entry >= start && entry < end) {
		draft_add_at(draft, LAYER_GUESS, entry, min(end, entry + MAX_LOADER_ENTRY), &outermost);
	} else if (end - start <= MAX_PADDING) {
		/* No room for a frame.  If it is only padding, this spares two rows. */
		draft_add_at(draft, LAYER_GUESS, start, end, &rule);
	}
}

static void fill_gaps(struct draft *draft, bool searched)
{
	const struct span_list *described = draft_layer(draft, LAYER_EH_FRAME);
	struct span before_all = {};
	GElf_Shdr text = {};

	/* In a library, the first thing in .text is crtbegin.o; and with lld, the first of all. */
	if (elf_section(draft->elf, ".text", &text))
		before_all.end = text.sh_offset;
	for (size_t i = 0; i < described->count; i++) {
		const struct span *span = &described->spans[i], *last = i ? span - 1 : &before_all;

		if (last->end < before_all.end && span->start > before_all.end)
			last = &before_all;
		if (last->end < span->start)
			fill_gap(draft, last, span->start, searched);
		if (searched)
			add_context_stub(draft, span);
		if (PMUTAP_ON_ARM64 && searched && i)
			add_resolver_entry(draft, span - 1, span);
		if (i + 1 == described->count && span->end < text.sh_offset + text.sh_size)
			fill_gap(draft, span, text.sh_offset + text.sh_size, searched);
	}
}

void add_recognised_code(struct draft *draft)
{
	uint64_t code_size = 0;
	GElf_Shdr section;

	for (const char *const *name = stub_sections; *name; name++)
		if (elf_section(draft->elf, *name, &section) && section.sh_flags & SHF_EXECINSTR)
			add_stubs(draft, &section);

	for (size_t i = 0; i < draft->nr_code; i++)
		code_size += draft->code[i].p_filesz;
	for (size_t i = 0; code_size <= MAX_SEARCHED && i < draft->nr_code; i++)
		add_signal_returns(draft, draft_bytes(draft, draft->code[i].p_offset,
						      draft->code[i].p_filesz));
	fill_gaps(draft, code_size <= MAX_SEARCHED);
}
