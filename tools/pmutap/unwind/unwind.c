// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "unwind/stubs.h"
#include "unwind/unwind.h"

#define ARM64_LR		30

/* A64 instructions, as the bits that matter and their values. */
#define IS_SET_FRAME_POINTER(i)	(((i) & 0xffc003ff) == 0x910003fd)	/* add x29, sp, #n */
#define IS_RETURN(i)		(((i) & 0xfffff000) == 0xd65f0000)	/* ret, retaa, retab */
#define IS_BRANCH(i)		(((i) & 0x1c000000) == 0x14000000 && ((i) >> 24) != 0xd5)
#define MAX_PROLOGUE		16

#define PYTHON_PREFIX		"py::"

/* A frame pointer further up than this is more likely some other value. */
#define MAX_LIKELY_FRAME	4096
/* More than a signal frame with the largest vector registers. */
#define MAX_SIGNAL_FRAME	(128 * 1024)

struct unwind_arch {
	const char *name;				/* of the kernel's machine */
	int elf_machine;
	unsigned int word;				/* in bytes */
	unsigned int nr_registers, sp, fp;		/* by DWARF's numbers */
	unsigned int perf_pc;
	unsigned char perf_number[CFI_MAX_REGISTERS];	/* of each of DWARF's registers */
};

static const struct unwind_arch x86_64 = {
	.name = "x86_64", .elf_machine = EM_X86_64, .word = 8,
	.nr_registers = 17, .sp = 7, .fp = 6, .perf_pc = 8,
	.perf_number = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
};

static const struct unwind_arch x86_32 = {
	.name = "x86_64", .elf_machine = EM_386, .word = 4,
	.nr_registers = 9, .sp = 4, .fp = 5, .perf_pc = 8,
	.perf_number = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
};

static const struct unwind_arch arm64 = {
	.name = "aarch64", .elf_machine = EM_AARCH64, .word = 8,
	.nr_registers = 32, .sp = 31, .fp = 29, .perf_pc = 32,
	.perf_number = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
			 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
};

/* An unfinished recording does not name its machine, but x86 has no register 30. */
static const struct unwind_arch *arch_of(const struct machine *machine, const struct sample *sample)
{
	const struct unwind_arch *arch = sample->is_32_bit ? &x86_32 : &x86_64;

	if (sample->register_mask >> ARM64_LR & 1)
		arch = sample->is_32_bit ? NULL : &arm64;
	if (!arch || !sample->registers || (machine->arch && strcmp(machine->arch, arch->name)))
		return NULL;
	return arch;
}

/* Pointer authentication signs the bits above the address, whose width is not recorded. */
static uint64_t strip_signature(const struct address_space *space, uint64_t address)
{
	static const int widths[] = { 52, 48, 47, 42, 39 };

	if (!(address >> 39))
		return address;
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		uint64_t bare = address & ((1ULL << widths[i]) - 1);

		if (range_map_find(&space->mappings, bare))
			return bare;
	}
	return address;
}

/* @arch is NULL for any. */
static struct code find_code(struct machine *machine, const struct address_space *space,
			     const struct unwind_arch *arch, uint64_t address)
{
	struct dso *dso = machine_resolve(machine, space, &address);
	struct code code = { .offset = address, .address = address };

	code.image = dso_image(dso, &code.address);
	if (code.image && arch && elf_machine(code.image->elf) != arch->elf_machine)
		code.image = NULL;
	return code;
}

/*
 * glibc's makecontext() has a coroutine return to the first instruction of a stub, which has
 * no symbol once stripped.  It is known by taking the next context from a saved register.
 * @code is at the byte before.
 */
static bool precedes_context_stub(const struct code *code)
{
	static const char * const openings[] = {
		"\x48\x89\xdc", "\xf3\x0f\x1e\xfa\x48\x89\xdc",		/* [endbr64;] mov %rbx,%rsp */
		"\xe0\x03\x13\xaa", "\x5f\x24\x03\xd5\xe0\x03\x13\xaa",	/* [bti c;] mov x0, x19 */
	};
	const struct range *function;
	const char *file;
	size_t size;

	file = code->image ? elf_rawfile(code->image->elf, &size) : NULL;
	for (size_t i = 0; file && code->offset + 8 < size && i < ARRAY_SIZE(openings); i++) {
		if (memcmp(file + code->offset + 1, openings[i], strlen(openings[i])))
			continue;
		function = image_function(code->image, code->address + 1);
		return function && function->start == code->address + 1;
	}
	return false;
}

bool unwind_starts_context(struct machine *machine, const struct address_space *space, uint64_t pc)
{
	struct code code = find_code(machine, space, NULL, pc - 1);

	return precedes_context_stub(&code);
}

/*
 * Unwind tables say when the link register is saved, but not when the record
 * that holds it joins the chain, and some say nothing of epilogues.
 */
static bool in_prologue_or_returning(const struct code *code)
{
	size_t size;
	const char *file = elf_rawfile(code->image->elf, &size);

	for (size_t i = 0; file && i < MAX_PROLOGUE && code->offset + 4 * (i + 1) <= size; i++) {
		uint32_t instruction;

		memcpy(&instruction, file + code->offset + 4 * i, sizeof(instruction));
		instruction = le32toh(instruction);
		if (IS_SET_FRAME_POINTER(instruction) || (i == 0 && IS_RETURN(instruction)))
			return true;
		if (IS_BRANCH(instruction))
			break;
	}
	return false;
}

bool unwind_is_frameless(struct machine *machine, const struct address_space *space, uint64_t pc,
			 uint64_t link)
{
	struct code code = find_code(machine, space, &arm64, pc), caller;
	const struct range *function;
	Dwarf_Frame *rules;

	if (!code.image || !range_map_find(&space->mappings, link - 1))
		return false;
	rules = image_unwind_rules(code.image, code.address);
	if (rules)
		return cfi_return_address_in_register(rules) || in_prologue_or_returning(&code);

	/* Stubs have no tables.  Once a function has made a call, the register leads into it. */
	function = image_function(code.image, code.address);
	caller = find_code(machine, space, &arm64, link - 1);
	return function && (caller.image != code.image ||
			    image_function(caller.image, caller.address) != function);
}

uint64_t unwind_link_register(struct machine *machine, const struct address_space *space,
			      const struct sample *sample)
{
	if (arch_of(machine, sample) != &arm64)
		return 0;
	return strip_signature(space, sample_register(sample, ARM64_LR));
}

bool unwind_start(struct unwinder *unwinder, struct machine *machine,
		  const struct address_space *space, const struct sample *sample)
{
	const struct unwind_arch *arch = arch_of(machine, sample);
	struct cfi_state *state = &unwinder->state;

	if (!arch || !sample_register(sample, arch->perf_pc))
		return false;
	*unwinder = (struct unwinder){
		.machine = machine, .space = space, .arch = arch, .innermost = true,
	};
	for (unsigned int i = 0; i < arch->nr_registers; i++)
		state->registers[i] = sample_register(sample, arch->perf_number[i]);
	state->nr_registers = arch->nr_registers;
	state->sp = arch->sp;
	state->word = arch->word;
	state->pc = sample_register(sample, arch->perf_pc);
	state->interrupted = true;
	state->stack = sample->stack;
	state->stack_start = state->registers[arch->sp];
	state->stack_size = sample->stack_size;
	unwinder->code = find_code(machine, space, arch, state->pc);
	return true;
}

/*
 * With -X perf, CPython calls each function through a stub that has its name.  In 3.12 on
 * x86 the stub moves the stack by one word and leaves the frame pointer alone.
 */
static bool in_frameless_python_stub(const struct unwinder *unwinder)
{
	const struct cfi_state *state = &unwinder->state;
	uint64_t address = state->pc - 1;
	struct dso *dso = machine_resolve(unwinder->machine, unwinder->space, &address);
	const char *name = dso->kind == DSO_JIT ? dso_jit_function(dso, address) : NULL;

	return name && !strncmp(name, PYTHON_PREFIX, strlen(PYTHON_PREFIX)) &&
	       unwinder->arch == &x86_64 && !unwinder->innermost &&
	       state->registers[x86_64.fp] != state->registers[x86_64.sp];
}

/* Generated code has no tables, but keeps a frame pointer more often than not. */
static enum cfi_result step_without_rules(struct unwinder *unwinder)
{
	const struct unwind_arch *arch = unwinder->arch;
	struct cfi_state *state = &unwinder->state;
	uint64_t record = state->registers[arch->fp], link = state->registers[ARM64_LR];
	struct stub_frame stub;

	state->interrupted = false;
	if (arch == &x86_64 && unwinder->code.image &&
	    stub_frame_at(unwinder->code.image->elf, unwinder->code.address, &stub)) {
		state->registers[arch->sp] += stub.depth + arch->word;
		return cfi_read_stack(state, state->registers[arch->sp] - arch->word, &state->pc);
	}
	if (arch == &arm64 && unwinder->innermost &&
	    unwind_is_frameless(unwinder->machine, unwinder->space, state->pc, link)) {
		state->pc = link;
		return CFI_OK;
	}
	if (in_frameless_python_stub(unwinder)) {
		state->registers[arch->sp] += 16;
		return cfi_read_stack(state, state->registers[arch->sp] - 8, &state->pc);
	}
	/* The ABIs have a program's entry point clear it. */
	if (!record && !unwinder->innermost)
		return CFI_OUTERMOST;
	if (record < state->registers[arch->sp])
		return CFI_FAILED;
	if (cfi_read_stack(state, record + arch->word, &state->pc) != CFI_OK ||
	    cfi_read_stack(state, record, &state->registers[arch->fp]) != CFI_OK)
		return record - state->registers[arch->sp] < MAX_LIKELY_FRAME ? CFI_OFF_STACK :
										CFI_FAILED;
	state->registers[arch->sp] = record + 2 * arch->word;
	return CFI_OK;
}

static enum cfi_result step(struct unwinder *unwinder)
{
	struct cfi_state *state = &unwinder->state;
	struct code *code = &unwinder->code;
	Dwarf_Frame *rules = code->image ? image_unwind_rules(code->image, code->address) : NULL;
	uint64_t sp = state->registers[state->sp];
	bool may_be_frameless = state->interrupted;
	enum cfi_result result = rules ? cfi_step(state, rules) : step_without_rules(unwinder);

	unwinder->innermost = false;
	if (result != CFI_OK)
		return result;
	if (!state->pc)
		return CFI_OUTERMOST;
	if (unwinder->arch == &arm64)
		state->pc = strip_signature(unwinder->space, state->pc);
	if (state->registers[state->sp] < sp + !may_be_frameless && !state->interrupted)
		return CFI_FAILED;
	if (state->interrupted && state->registers[state->sp] - sp > MAX_SIGNAL_FRAME &&
	    state->registers[state->sp] - state->stack_start >= state->stack_size)
		unwinder->left_the_stack = true;
	if (!range_map_find(&unwinder->space->mappings, state->pc - 1))
		return CFI_FAILED;
	*code = find_code(unwinder->machine, unwinder->space, unwinder->arch,
			  state->pc - !state->interrupted);
	return !state->interrupted && precedes_context_stub(code) ? CFI_OUTERMOST : CFI_OK;
}

static bool is_entry_point(const struct code *code)
{
	const struct range *function = code->image ? image_function(code->image, code->address) : NULL;
	GElf_Ehdr header;

	return function && gelf_getehdr(code->image->elf, &header) && function->start == header.e_entry;
}

enum cfi_result unwind_step(struct unwinder *unwinder)
{
	enum cfi_result result = step(unwinder);

	/* A _start that is written in C has tables that promise a caller. */
	return result != CFI_OK && is_entry_point(&unwinder->code) ? CFI_OUTERMOST : result;
}
