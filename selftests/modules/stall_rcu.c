// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps CPU 1 and holds up every grace period, as a real-time task that is not
 * throttled can, until "hold" is cleared or its patience ends.
 */
#include <linux/kthread.h>
#include <linux/module.h>

/* Short of the kernel's own stall warnings. */
#define PATIENCE	(15 * HZ)

static bool hold = true;
module_param(hold, bool, 0644);
MODULE_PARM_DESC(hold, "Cleared by either side to end the stall");

static DECLARE_COMPLETION(begun);
static struct task_struct *thread;

static int stall(void *unused)
{
	unsigned long end = jiffies + PATIENCE;

	preempt_disable();
	complete(&begun);
	while (READ_ONCE(hold) && time_before(jiffies, end))
		cpu_relax();
	WRITE_ONCE(hold, false);
	preempt_enable();

	while (!kthread_should_stop())
		schedule_timeout_interruptible(HZ);
	return 0;
}

static int __init stall_rcu_init(void)
{
	thread = kthread_create(stall, NULL, "stall_rcu");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	kthread_bind(thread, 1);
	wake_up_process(thread);
	wait_for_completion(&begun);
	return 0;
}
module_init(stall_rcu_init);

static void __exit stall_rcu_exit(void)
{
	WRITE_ONCE(hold, false);
	kthread_stop(thread);
}
module_exit(stall_rcu_exit);

MODULE_DESCRIPTION("pmutap selftests: a CPU that ends no grace period");
MODULE_LICENSE("GPL");
