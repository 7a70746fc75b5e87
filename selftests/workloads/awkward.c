// SPDX-License-Identifier: GPL-2.0-only
// cflags: -fomit-frame-pointer -fno-builtin
// ldflags: -Wl,-z,lazy
/*
 * awkward MS PLACE...: without frame pointers, spend MS in each of the places where stacks are
 * hard to walk.  main() calls visit(), and that the function in_PLACE().
 */
#include <alloca.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

#define ROUNDS		2000
#define OTHER_STACK	(256 << 10)

int sink;

static NAMED void leaf(void)
{
	spin_briefly();
}

static NAMED void tiny(void)
{
}

/* Nearly all of it is prologue and epilogue. */
static NAMED int saver(int a, int b, int c)
{
	tiny();
	return a + b + c;
}

static NAMED void in_prologues(void)
{
	for (int i = 0; i < ROUNDS; i++)
		sink = saver(i, 1, 2);
}

/* With LD_BIND_NOT set, each call also goes through the dynamic linker. */
static NAMED void in_plt(void)
{
	for (int i = 0; i < ROUNDS / 10; i++)
		sink += abs(i);
}

static NAMED void in_vdso(void)
{
	struct timespec now;

	for (int i = 0; i < ROUNDS / 10; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static NAMED void on_signal(int number)
{
	leaf();
}

static void take_signal(int flags)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = flags }, NULL);
	raise(SIGUSR1);
}

static NAMED void in_handler(void)
{
	take_signal(0);
}

static NAMED void in_altstack(void)
{
	static char stack[OTHER_STACK];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	take_signal(SA_ONSTACK);
}

static NAMED void use(void *a, void *b)
{
	tiny();
}

/* On x86 this finds its caller's frame through a pointer that it has saved. */
static NAMED void realigned(int size, int a, int b, int c, int d, int e, int on_stack)
{
	char aligned[64] __attribute__((aligned(256)));

	use(aligned, alloca(size + on_stack));
}

static NAMED void in_realigned(void)
{
	for (int i = 0; i < ROUNDS; i++)
		realigned(i % 100, 1, 2, 3, 4, 5, 6);
}

/* As in OpenSSL and the dynamic linker: the frame is found in turn by several unusual rules. */
void handwritten(void (*work)(void));
#ifdef __x86_64__
asm(".text; .type handwritten, @function; handwritten: .cfi_startproc\n"
	"pop %rsi; .cfi_adjust_cfa_offset -8; .cfi_register %rip, %rsi\n"
	"mov $100, %ecx; 1: loop 1b\n"
	"push %rsi; .cfi_adjust_cfa_offset 8; .cfi_offset %rip, -8\n"
	"mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
	"sub $256, %rsp; and $-64, %rsp; mov $3, %r9d\n"
	"mov %rax, 32(%rsp); mov $100, %ecx; 1: loop 1b\n"
	/* *(%rsp + 8 + 8 * %r9) + 8 */
	".cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8\n"
	"xor %eax, %eax; mov $100, %ecx; 1: loop 1b\n"
	/* *(%rsp + 32) + 8 */
	".cfi_escape 0x0f, 5, 0x77, 32, 0x06, 0x23, 8\n"
	"mov %rdi, (%rsp); call *%rdi; mov (%rsp), %rdi\n"
	"mov 32(%rsp), %rsp; .cfi_def_cfa %rsp, 8\n"
	"push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
	"mov %rsp, %rbx; .cfi_def_cfa_register %rbx; and $-64, %rsp; call *%rdi\n"
	"mov %rbx, %rsp; .cfi_def_cfa_register %rsp\n"
	"pop %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore %rbx\n"
	"ret; .cfi_endproc; .size handwritten, . - handwritten");
#else
asm(".text; .type handwritten, %function; handwritten: .cfi_startproc\n"
	"mov x15, x30; .cfi_register x30, x15; mov x30, 0\n"
	"mov x1, 100; 1: subs x1, x1, 1; b.ne 1b\n"
	"mov x9, sp; .cfi_def_cfa_register x9; sub sp, sp, 64\n"
	"mov x1, 100; 1: subs x1, x1, 1; b.ne 1b\n"
	".cfi_def_cfa sp, 64; str x15, [sp, 24]; .cfi_offset x30, -40\n"
	"blr x0; ldr x30, [sp, 24]; .cfi_restore x30\n"
	"add sp, sp, 64; .cfi_def_cfa_offset 0\n"
	"ret; .cfi_endproc; .size handwritten, . - handwritten");
#endif

/* It has other things in the registers that its caller's rules need. */
static NAMED void clobber(void)
{
	for (int i = 0; i < 10; i++)
		sink = saver(i, sink, 2);
}

static NAMED void in_assembly(void)
{
	for (int i = 0; i < ROUNDS / 10; i++)
		handwritten(clobber);
}

/* It has a frame pointer and no table: void (void (*work)(void)). */
static const char generated[] =
#ifdef __x86_64__
	"\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
#else
	"\xfd\x7b\xbd\xa9\xfd\x03\x00\x91\x00\x00\x3f\xd6\xfd\x7b\xc3\xa8\xc0\x03\x5f\xd6";
#endif

/* On arm64 only its own frame record can show where the frame of such code's caller is. */
static NAMED __attribute__((optimize("no-omit-frame-pointer"))) void in_jit(void)
{
	static char *code;

	if (!code) {
		code = mmap(NULL, sizeof(generated), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(code, generated, sizeof(generated));
		__builtin___clear_cache(code, code + sizeof(generated));
	}
	((void (*)(void (*)(void)))code)(leaf);
	sink++;
}

static NAMED void leaves(void)
{
	for (int i = 0; i < 5; i++)
		leaf();
}

static NAMED void in_reload(void)
{
	static void *first;
	char path[4096], name[16];
	void (*plugin)(void (*work)(void));
	void *library;

	for (char which = 'a'; which <= 'b'; which++) {
		snprintf(path, sizeof(path), "$ORIGIN/plugin-%c", which);
		snprintf(name, sizeof(name), "plugin_%c", which);
		library = dlopen(path, RTLD_NOW);
		plugin = library ? dlsym(library, name) : NULL;
		first = first ?: plugin;
		if (!plugin || plugin != first)
			errx(1, "%s is not loaded where the last one was", path);
		plugin(leaves);
		dlclose(library);
	}
}

static NAMED void in_coroutine(void)
{
	static char stack[OTHER_STACK];
	ucontext_t caller, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, leaves, 0);
	swapcontext(&caller, &coroutine);
}

static NAMED void *thread_main(void *unused)
{
	leaves();
	return NULL;
}

static NAMED void in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
}

/* The callers lie more than PMUTAP_TABLE_REACH above the stack pointer. */
static NAMED void in_large_frame(void)
{
	char frame[100 << 10];

	use(frame, NULL);
	leaf();
}

static NAMED void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		leaves();
}

static NAMED void in_recursion(void)
{
	descend(1000);
}

static NAMED void in_endless_recursion(void)
{
	descend(1100);
}

#define PLACE(name)	{ #name, in_##name }

static NAMED void visit(const char *name, double ms)
{
	static const struct {
		const char *name;
		void (*enter)(void);
	} places[] = {
		PLACE(prologues), PLACE(plt), PLACE(vdso), PLACE(handler), PLACE(altstack),
		PLACE(realigned), PLACE(assembly), PLACE(jit), PLACE(reload), PLACE(coroutine),
		PLACE(thread), PLACE(large_frame), PLACE(recursion), PLACE(endless_recursion),
	};
	clock_t end = clock() + ms * CLOCKS_PER_SEC / 1000;

	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
		if (strcmp(name, places[i].name))
			continue;
		do
			places[i].enter();
		while (clock() < end);
		return;
	}
	errx(2, "there is no place called %s", name);
}

NAMED int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		visit(argv[i], argument(argc, argv, 1, 0));
	return 0;
}
