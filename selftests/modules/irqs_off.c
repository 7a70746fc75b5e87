// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel load that has interrupts off for 30% of its time.
 *
 *	echo MILLISECONDS >/proc/irqs_off
 *
 * The writer alternates between irqs_off_work() and irqs_on_work(), which run
 * the same loop.  A profiler that needs interrupts never sees the first, and
 * charges its time to irqs_off_unlock().
 */
// arch: x86_64
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>

/* Two instructions each; no round number, so as not to keep step with a sampler. */
#define TURNS_PER_TENTH	61803UL

static __always_inline void spin(unsigned long turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc");
}

static noinline void irqs_off_work(void)
{
	spin(3 * TURNS_PER_TENTH);
}

static noinline void irqs_on_work(void)
{
	spin(7 * TURNS_PER_TENTH);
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

static const struct proc_ops irqs_off_ops = {
	.proc_write = irqs_off_write,
};

static int __init irqs_off_init(void)
{
	return proc_create("irqs_off", 0200, NULL, &irqs_off_ops) ? 0 : -ENOMEM;
}
module_init(irqs_off_init);

static void __exit irqs_off_exit(void)
{
	remove_proc_entry("irqs_off", NULL);
}
module_exit(irqs_off_exit);

MODULE_DESCRIPTION("pmutap test: a load with interrupts off");
MODULE_LICENSE("GPL");
