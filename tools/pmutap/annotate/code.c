// SPDX-License-Identifier: GPL-2.0-only
#include <capstone/capstone.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "annotate/code.h"
#include "symbols/elf_file.h"
#include "util/alloc.h"
#include "util/library.h"

#define CAPSTONE(function, ...)	LIBRARY_CALL(library, function, __VA_ARGS__)

#define LONGEST_X86_INSTRUCTION	15
#define ARM64_INSTRUCTION	4
/* A symbol can claim any size. */
#define MAX_FUNCTION_BYTES	(16 << 20)

static void *library;

struct decoder {
	struct code *code;
	const uint8_t *bytes;		/* from @code->start */
	csh capstone;
	bool is_arm64;
	struct dict boundaries;		/* a set of addresses at which an instruction is known to start */
};

static const char *start_capstone(struct decoder *decoder, int machine, bool intel_syntax)
{
	cs_mode mode = machine == EM_X86_64 ? CS_MODE_64 : machine == EM_386 ? CS_MODE_32 : CS_MODE_ARM;

	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return "it is neither x86 nor 64-bit Arm code; `perf annotate --objdump` can use a disassembler for it";
	library = library ?: dlopen(intern_printf("libcapstone.so.%d", CS_API_MAJOR), RTLD_NOW);
	if (!library)
		return intern_printf("%s; install libcapstone%d", dlerror(), CS_API_MAJOR);
	decoder->is_arm64 = machine == EM_AARCH64;
	if (CAPSTONE(cs_open, decoder->is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &decoder->capstone))
		return "this libcapstone was built without its architecture";
	CAPSTONE(cs_option, decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
	if (!decoder->is_arm64 && !intel_syntax)
		CAPSTONE(cs_option, decoder->capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return NULL;
}

static bool is_branch(const cs_detail *detail)
{
	for (size_t i = 0; i < detail->groups_count; i++)
		if (detail->groups[i] == CS_GRP_JUMP || detail->groups[i] == CS_GRP_CALL ||
		    detail->groups[i] == CS_GRP_BRANCH_RELATIVE)
			return true;
	return false;
}

/* It is the last operand. */
static uint64_t target_of(const struct decoder *decoder, const cs_detail *detail)
{
	const cs_arm64 *arm = &detail->arm64;
	const cs_x86 *x86 = &detail->x86;

	if (!is_branch(detail))
		return 0;
	if (decoder->is_arm64)
		return arm->op_count && arm->operands[arm->op_count - 1].type == ARM64_OP_IMM ?
		       arm->operands[arm->op_count - 1].imm : 0;
	return x86->op_count == 1 && x86->operands->type == X86_OP_IMM ? x86->operands->imm : 0;
}

/* One that is newer than capstone.  On x86 its length is unknown, but a boundary nearby is a good guess. */
static struct instruction undecoded(const struct decoder *decoder, uint64_t address)
{
	const uint8_t *bytes = decoder->bytes + (address - decoder->code->start);
	size_t left = decoder->code->end - address, size = 1;
	const char *text = "";
	uint32_t word;

	if (decoder->is_arm64 && left >= ARM64_INSTRUCTION) {
		memcpy(&word, bytes, sizeof(word));
		return (struct instruction){ address, sizeof(word), ".inst", intern_printf("0x%08x", word) };
	}
	while (size <= LONGEST_X86_INSTRUCTION && size < left &&
	       !dict_find(&decoder->boundaries, &(uint64_t){ address + size }, sizeof(address)))
		size++;
	if (size > LONGEST_X86_INSTRUCTION)
		size = 1;
	for (size_t i = 0; i < size; i++)
		text = intern_printf("%s%s0x%02x", text, i ? ", " : "", bytes[i]);
	return (struct instruction){ address, size, ".byte", text };
}

static void decode_all(struct decoder *decoder)
{
	cs_insn *found = CAPSTONE(cs_malloc, decoder->capstone);
	struct code *code = decoder->code;

	if (!found)
		out_of_memory();
	for (uint64_t address = code->start; address < code->end;) {
		struct instruction *next = ARRAY_PUSH(code->instructions, code->count, code->capacity);
		const uint8_t *bytes = decoder->bytes + (address - code->start);

		if (CAPSTONE(cs_disasm_iter, decoder->capstone, &bytes, &(size_t){ code->end - address },
			     &(uint64_t){ address }, found))
			*next = (struct instruction){
				address, found->size, intern(found->mnemonic), intern(found->op_str),
				target_of(decoder, found->detail),
			};
		else
			*next = undecoded(decoder, address);
		dict_get(&decoder->boundaries, &next->target, sizeof(next->target), NULL);
		address += next->size;
	}
	CAPSTONE(cs_free, found, 1);
}

static int compare_with_instruction(const void *key, const void *element)
{
	const struct instruction *instruction = element;
	uint64_t address = *(const uint64_t *)key;

	return address < instruction->address ? -1 : address - instruction->address >= instruction->size;
}

struct instruction *code_find(const struct code *code, uint64_t address)
{
	return bsearch(&address, code->instructions, code->count, sizeof(*code->instructions), compare_with_instruction);
}

static uint64_t linked_address(const struct frame *frame)
{
	uint64_t address = frame->address;

	dso_image(frame->dso, &address);
	return address;
}

struct instruction *code_find_hit(const struct code *code, const struct hit *hit)
{
	return code_find(code, linked_address(hit->frame));
}

static void weigh_and_link(struct code *code, const struct function *function)
{
	const struct visit *visit;
	struct instruction *found;
	const struct hit *hit;

	dict_for_each(&function->hits, hit) {
		found = code_find_hit(code, hit);
		if (found)
			weights_add_self(&found->weights, &hit->weights);
	}
	dict_for_each(&function->visits, visit) {
		for (size_t i = 0; i < visit->count; i++) {
			found = code_find_hit(code, visit->hits[i]);
			if (found)
				weights_add_visit(&found->weights, &found->last_visit, visit);
		}
	}
	for (size_t i = 0; i < code->count; i++) {
		found = code->instructions[i].target ? code_find(code, code->instructions[i].target) : NULL;
		if (found)
			found->is_target = true;
	}
}

static const char *why_no_image(const struct dso *dso)
{
	if (dso->kind == DSO_KERNEL)
		return dso->rebuilt ? "the file of --vmlinux is another build of the kernel" :
				      "it is in the kernel; name that with --vmlinux";
	if (dso_in_kernel(dso))
		return "it is in a kernel module or a BPF program; `perf annotate` reads those";
	if (dso->kind != DSO_FILE)
		return "a recording keeps no generated or interpreted code";
	return intern_printf("%s is %s; bring the recorded one with --symfs or the build-id cache", dso->file.path,
			     dso->rebuilt ? "another build now" : "missing");
}

const char *code_decode(struct code *code, const struct function *function, bool intel_syntax)
{
	const struct frame *frame = function->whole.frame;
	struct decoder decoder = { code };
	uint64_t address = frame->address;
	const struct range *range;
	const struct hit *hit;
	const char *why;

	*code = (struct code){ dso_image(frame->dso, &address) };
	if (!code->image)
		return why_no_image(frame->dso);
	range = image_function(code->image, address);
	if (!range || !frame->has_offset)
		return "nothing says where its function starts; install the file's debug symbols";
	if (range->end - range->start > MAX_FUNCTION_BYTES)
		return "it is longer than 16 MiB; `pmutap report --sort address` shows its hottest instructions";
	code->start = range->start;
	code->end = range->end;
	decoder.bytes = elf_bytes_at(code->image->elf, code->start, code->end - code->start);
	if (!decoder.bytes)
		return "only its debug file is here, which has no code; bring the binary too";
	why = start_capstone(&decoder, elf_machine(code->image->elf), intel_syntax);
	if (why)
		return why;

	dict_for_each(&function->hits, hit)
		if (hit->weights.samples)
			dict_get(&decoder.boundaries, &(uint64_t){ linked_address(hit->frame) }, sizeof(address), NULL);
	decode_all(&decoder);
	weigh_and_link(code, function);
	CAPSTONE(cs_close, &decoder.capstone);
	dict_clear(&decoder.boundaries);
	return NULL;
}
