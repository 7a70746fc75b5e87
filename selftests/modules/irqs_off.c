// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel load that has interrupts off for 30% of its time.
 *
 *	echo MILLISECONDS >/proc/irqs_off
 *
 * The writer alternates between irqs_off_work() and irqs_on_work(), which run
 * the same loop.  A profiler that needs interrupts never sees the first, and
 * charges its time to irqs_off_unlock().  Reading the file tells where these
 * functions lie, far quicker than /proc/kallsyms does.
 */
// arch: x86_64
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>

/* Two instructions each; no round number, so as not to keep step with a sampler. */
#define TURNS_PER_TENTH	61803UL

/* An emulator that runs CPUs in turn lets the pacer's run at a pause. */
#define TURNS_PER_PAUSE	10000UL

static __always_inline void spin(unsigned long turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc");
}

static __always_inline void spin_politely(unsigned long turns)
{
	for (; turns > TURNS_PER_PAUSE; turns -= TURNS_PER_PAUSE) {
		spin(TURNS_PER_PAUSE);
		cpu_relax();
	}
	spin(turns);
}

static noinline void irqs_off_work(void)
{
	/* Without a frame of its own, a frame-pointer unwinder would pass over its caller. */
	asm volatile("" : : "r" (__builtin_frame_address(0)));
	spin_politely(3 * TURNS_PER_TENTH);
}

static noinline void irqs_on_work(void)
{
	spin_politely(7 * TURNS_PER_TENTH);
}

static noinline void irqs_off_unlock(void)
{
	local_irq_enable();
	/* A waiting interrupt is taken only after one more instruction. */
	spin(2);
}

static noinline void irqs_off_cycle(void)
{
	local_irq_disable();
	irqs_off_work();
	irqs_off_unlock();
	irqs_on_work();
	cond_resched();
}

static ssize_t irqs_off_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	unsigned int ms;
	ktime_t end;
	int err;

	err = kstrtouint_from_user(text, size, 10, &ms);
	if (err)
		return err;

	end = ktime_add_ms(ktime_get(), ms);
	while (ktime_before(ktime_get(), end)) {
		if (signal_pending(current))
			return -EINTR;
		irqs_off_cycle();
	}
	return size;
}

/* The start and end of each function. */
static ssize_t irqs_off_read(struct file *file, char __user *buffer, size_t size, loff_t *pos)
{
	void (*const functions[])(void) = {
		irqs_off_work, irqs_on_work, irqs_off_unlock, irqs_off_cycle
	};
	char text[256], symbol[64];
	unsigned int i, length = 0;

	for (i = 0; i < ARRAY_SIZE(functions); i++) {
		unsigned long start = (unsigned long)functions[i], bytes;

		snprintf(symbol, sizeof(symbol), "%pS", functions[i]);
		if (sscanf(strchrnul(symbol, '/'), "/%lx", &bytes) != 1)
			return -ENOENT;
		length += scnprintf(text + length, sizeof(text) - length, "%lx %lx\n",
				    start, start + bytes);
	}
	return simple_read_from_buffer(buffer, size, pos, text, length);
}

static const struct proc_ops irqs_off_ops = {
	.proc_read = irqs_off_read,
	.proc_write = irqs_off_write,
};

static int __init irqs_off_init(void)
{
	return proc_create("irqs_off", 0600, NULL, &irqs_off_ops) ? 0 : -ENOMEM;
}
module_init(irqs_off_init);

static void __exit irqs_off_exit(void)
{
	remove_proc_entry("irqs_off", NULL);
}
module_exit(irqs_off_exit);

MODULE_DESCRIPTION("pmutap test: a load with interrupts off");
MODULE_LICENSE("GPL");
