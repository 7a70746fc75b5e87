// SPDX-License-Identifier: GPL-2.0-only
/*
 * One thread is bound to each CPU and runs the commands that other CPUs send
 * it.  Commands live in their senders' memory, so the queue allocates nothing;
 * it is bounded so that draining it with interrupts off is bounded too.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/smpboot.h>
#include <linux/wait.h>
#include <uapi/linux/pmutap.h>

#include "cpu/command.h"
#include "cpu/owner.h"

#define MAX_QUEUE_DEPTH	64

/* How long a thread gets to answer before an IPI does its work. */
#define PATIENCE	(msecs_to_jiffies(1) + 1)

/* The answer usually comes sooner than its sender could fall asleep and be woken again. */
#define SPIN_TIME	(20 * NSEC_PER_USEC)

static unsigned int queue_depth = 16;
module_param(queue_depth, uint, 0444);
MODULE_PARM_DESC(queue_depth, "Commands that may wait for one CPU (1 to 64, default 16)");

struct command_queue {
	raw_spinlock_t lock;
	struct list_head commands;	/* lock */
	unsigned int length;		/* lock */
	wait_queue_head_t room;
	struct pmutap_command broadcast; /* broadcast_mutex */
};

struct command_counts {
	u64 queued, waited, forced;
};

DEFINE_PER_CPU(unsigned int, pmutap_cpu_owned);
DEFINE_PER_CPU(u64, pmutap_local_commands);

static DEFINE_PER_CPU(struct command_queue, queues);
static DEFINE_PER_CPU(struct task_struct *, threads);
static DEFINE_PER_CPU(struct command_counts, counts);
static DEFINE_MUTEX(broadcast_mutex);

static void run_as_owner(pmutap_command_fn *run, void *arg)
{
	pmutap_cpu_own();
	run(arg);
	pmutap_cpu_disown();
}

void pmutap_command_run(pmutap_command_fn *run, void *arg)
{
	unsigned long flags;

	local_irq_save(flags);
	run_as_owner(run, arg);
	local_irq_restore(flags);
}

/*
 * Interrupts stay off from taking a command to completing it.  Otherwise a
 * real-time task could preempt the thread while it holds one, out of the
 * reach of the IPI.
 */
static bool run_next(struct command_queue *queue)
{
	struct pmutap_command *cmd;
	unsigned long flags;

	raw_spin_lock_irqsave(&queue->lock, flags);
	cmd = list_first_entry_or_null(&queue->commands, struct pmutap_command, node);
	if (cmd) {
		list_del(&cmd->node);
		WRITE_ONCE(queue->length, queue->length - 1);
	}
	raw_spin_unlock(&queue->lock);

	if (cmd) {
		run_as_owner(cmd->run, cmd->arg);
		complete(&cmd->done);
	}
	local_irq_restore(flags);
	return cmd;
}

static void drain(void *unused)
{
	struct command_queue *queue = this_cpu_ptr(&queues);

	for (unsigned int i = 0; i < queue_depth && run_next(queue); i++)
		;
}

static void force_drain(unsigned int cpu)
{
	this_cpu_inc(counts.forced);
	smp_call_function_single(cpu, drain, NULL, 1);
	wake_up_all(&per_cpu(queues, cpu).room);
}

static bool try_enqueue(struct command_queue *queue, struct pmutap_command *cmd)
{
	bool room;

	raw_spin_lock_irq(&queue->lock);
	room = queue->length < queue_depth;
	if (room) {
		list_add_tail(&cmd->node, &queue->commands);
		WRITE_ONCE(queue->length, queue->length + 1);
	}
	raw_spin_unlock_irq(&queue->lock);
	return room;
}

static bool try_here(struct pmutap_command *cmd)
{
	bool here;

	local_irq_disable();
	here = cmd->cpu == smp_processor_id();
	if (here) {
		pmutap_command_count_local();
		run_as_owner(cmd->run, cmd->arg);
		complete(&cmd->done);
	}
	local_irq_enable();
	return here;
}

void pmutap_command_submit(struct pmutap_command *cmd, unsigned int cpu,
			   pmutap_command_fn *run, void *arg)
{
	struct command_queue *queue = per_cpu_ptr(&queues, cpu);

	might_sleep();

	cmd->run = run;
	cmd->arg = arg;
	cmd->cpu = cpu;
	init_completion(&cmd->done);
	if (try_here(cmd))
		return;

	this_cpu_inc(counts.queued);
	if (!try_enqueue(queue, cmd)) {
		this_cpu_inc(counts.waited);
		while (!wait_event_timeout(queue->room, try_enqueue(queue, cmd), PATIENCE))
			force_drain(cpu);
	}
	wake_up_process(per_cpu(threads, cpu));
}

static void spin_for_answer(struct pmutap_command *cmd)
{
	u64 began = local_clock();

	do
		cpu_relax();
	while (!READ_ONCE(cmd->done.done) && !need_resched() && local_clock() - began < SPIN_TIME);
}

void pmutap_command_wait(struct pmutap_command *cmd)
{
	if (!READ_ONCE(cmd->done.done))
		spin_for_answer(cmd);
	if (try_wait_for_completion(&cmd->done))
		return;
	while (!wait_for_completion_timeout(&cmd->done, PATIENCE))
		force_drain(cmd->cpu);
}

void pmutap_command_call(unsigned int cpu, pmutap_command_fn *run, void *arg)
{
	struct pmutap_command cmd;

	if (!cpu_online(cpu)) {
		pmutap_command_run(run, arg);
		return;
	}
	pmutap_command_submit(&cmd, cpu, run, arg);
	pmutap_command_wait(&cmd);
}

void pmutap_command_call_all(pmutap_command_fn *run, void *arg)
{
	unsigned int cpu;

	mutex_lock(&broadcast_mutex);
	for_each_online_cpu(cpu)
		pmutap_command_submit(&per_cpu(queues, cpu).broadcast, cpu, run, arg);
	for_each_online_cpu(cpu)
		pmutap_command_wait(&per_cpu(queues, cpu).broadcast);
	mutex_unlock(&broadcast_mutex);
}

void pmutap_command_info(struct pmutap_info *info)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct command_counts *c = per_cpu_ptr(&counts, cpu);

		info->commands_local += READ_ONCE(per_cpu(pmutap_local_commands, cpu));
		info->commands_queued += READ_ONCE(c->queued);
		info->commands_waited += READ_ONCE(c->waited);
		info->commands_forced += READ_ONCE(c->forced);
	}
}

static int thread_should_run(unsigned int cpu)
{
	return READ_ONCE(per_cpu(queues, cpu).length);
}

static void thread_fn(unsigned int cpu)
{
	struct command_queue *queue = per_cpu_ptr(&queues, cpu);

	run_next(queue);
	if (wq_has_sleeper(&queue->room))
		wake_up_all(&queue->room);
}

/* A command is short and its sender is waiting, so it goes before ordinary tasks. */
static void thread_setup(unsigned int cpu)
{
	sched_set_fifo_low(current);
}

/*
 * Before 6.12 and its backports the kernel warns when it stops one of these that is not
 * parked.  So they are parked by a hotplug state of our own, which is removed first.
 */
static enum cpuhp_state parking_state;

static int unpark_thread(unsigned int cpu)
{
	kthread_unpark(per_cpu(threads, cpu));
	return 0;
}

static int park_thread(unsigned int cpu)
{
	kthread_park(per_cpu(threads, cpu));
	return 0;
}

static struct smp_hotplug_thread command_threads = {
	.selfparking		= true,
	.store			= &threads,
	.setup			= thread_setup,
	.thread_should_run	= thread_should_run,
	.thread_fn		= thread_fn,
	.thread_comm		= "pmutap/%u",
};

int pmutap_command_init(void)
{
	unsigned int cpu;
	int ret;

	if (!queue_depth || queue_depth > MAX_QUEUE_DEPTH) {
		pr_err("queue_depth is %u; give 1 to %u\n", queue_depth, MAX_QUEUE_DEPTH);
		return -EINVAL;
	}
	for_each_possible_cpu(cpu) {
		struct command_queue *queue = per_cpu_ptr(&queues, cpu);

		raw_spin_lock_init(&queue->lock);
		INIT_LIST_HEAD(&queue->commands);
		init_waitqueue_head(&queue->room);
	}
	ret = smpboot_register_percpu_thread(&command_threads);
	if (ret)
		return ret;
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmutap:threads", unpark_thread, park_thread);
	if (ret < 0) {
		smpboot_unregister_percpu_thread(&command_threads);
		return ret;
	}
	parking_state = ret;
	return 0;
}

void pmutap_command_exit(void)
{
	cpuhp_remove_state(parking_state);
	smpboot_unregister_percpu_thread(&command_threads);
}
