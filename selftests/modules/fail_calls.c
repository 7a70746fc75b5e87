// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails pmutap's own calls to allocate or to register something, which the
 * kernel's fault injection mostly cannot.  The parameter "nth" works as
 * /proc/thread-self/fail-nth does: the writer's nth such call fails, and it
 * reads zero once that has happened.  pmutap has to be loaded after this.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sysfs.h>

static long return_null(void)
{
	return 0;
}

/* An int, or an error pointer. */
static long return_error(void)
{
	return -ENOMEM;
}

/* Kernels differ in which of these they have. */
static struct call {
	const char *name;
	long (*instead)(void);
	struct kprobe kprobe;
} calls[] = {
	{ "__alloc_pages", return_null },
	{ "__alloc_pages_nodemask", return_null },
	{ "__alloc_pages_noprof", return_null },
	{ "__alloc_percpu", return_null },
	{ "__alloc_percpu_gfp", return_null },
	{ "__kmalloc", return_null },
	{ "__kmalloc_cache_node_noprof", return_null },
	{ "__kmalloc_cache_noprof", return_null },
	{ "__kmalloc_node", return_null },
	{ "__kmalloc_node_noprof", return_null },
	{ "__kmalloc_noprof", return_null },
	{ "__kvmalloc_node_noprof", return_null },
	{ "__vmalloc", return_null },
	{ "__vmalloc_noprof", return_null },
	{ "alloc_cpumask_var_node", return_null },
	{ "alloc_pages", return_null },
	{ "alloc_pages_current", return_null },
	{ "alloc_pages_node_noprof", return_null },
	{ "alloc_pages_noprof", return_null },
	{ "alloc_workqueue", return_null },
	{ "alloc_workqueue_noprof", return_null },
	{ "kmalloc_node_trace", return_null },
	{ "kmalloc_trace", return_null },
	{ "kmem_cache_alloc_node_trace", return_null },
	{ "kmem_cache_alloc_trace", return_null },
	{ "kvmalloc_node", return_null },
	{ "pcpu_alloc_noprof", return_null },
	{ "vmap", return_null },
	{ "zalloc_cpumask_var", return_null },
	{ "__cpuhp_setup_state", return_error },
	{ "__cpuhp_setup_state_cpuslocked", return_error },
	{ "__platform_driver_register", return_error },
	{ "__register_nmi_handler", return_error },
	{ "__request_percpu_irq", return_error },
	{ "anon_inode_getfile", return_error },
	{ "cpu_pm_register_notifier", return_error },
	{ "file_open_root", return_error },
	{ "get_unused_fd_flags", return_error },
	{ "kern_mount", return_error },
	{ "kthread_create_on_node", return_error },
	{ "misc_register", return_error },
	{ "perf_event_create_kernel_counter", return_error },
	{ "register_kprobe", return_error },
	{ "register_pm_notifier", return_error },
	{ "register_reboot_notifier", return_error },
	{ "request_percpu_irq_affinity", return_error },
	{ "smpboot_register_percpu_thread", return_error },
	{ "tracepoint_probe_register_prio", return_error },
	{ "vm_insert_page", return_error },
	{ "vm_insert_pages", return_error },
};

#define for_each_call(call) \
	for (struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++)

static struct module *victim;
static struct task_struct *writer;
static unsigned int nth;

static unsigned long caller_at_entry(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return regs_get_kernel_stack_nth(regs, 0);
#endif
}

static int on_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct module *module = READ_ONCE(victim);

	if (current != READ_ONCE(writer) || !nth || !module ||
	    !within_module(caller_at_entry(regs), module) || --nth)
		return 0;
	instruction_pointer_set(regs, (unsigned long)container_of(kprobe, struct call, kprobe)->instead);
	return 1;
}

/* Only a kprobe that has one of these may change the instruction pointer. */
static void after_call(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}

static int set_nth(const char *text, const struct kernel_param *param)
{
	WRITE_ONCE(writer, current);
	return param_set_uint(text, param);
}

static const struct kernel_param_ops nth_ops = { .set = set_nth, .get = param_get_uint };
module_param_cb(nth, &nth_ops, &nth, 0600);

static int list_calls(char *text, const struct kernel_param *param)
{
	int size = 0;

	for_each_call(call)
		if (call->kprobe.pre_handler)
			size += sysfs_emit_at(text, size, " %s ", call->name);
	return size;
}

static const struct kernel_param_ops calls_ops = { .get = list_calls };
module_param_cb(calls, &calls_ops, NULL, 0400);

static int on_module(struct notifier_block *nb, unsigned long state, void *data)
{
	struct module *module = data;

	if (!strcmp(module->name, "pmutap"))
		WRITE_ONCE(victim, state == MODULE_STATE_GOING ? NULL : module);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

static int __init fail_calls_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;
	for_each_call(call) {
		call->kprobe = (struct kprobe) {
			.symbol_name	= call->name,
			.pre_handler	= on_call,
			.post_handler	= after_call,
		};
		if (register_kprobe(&call->kprobe))
			call->kprobe.pre_handler = NULL;
	}
	return 0;
}
module_init(fail_calls_init);

static void __exit fail_calls_exit(void)
{
	struct kprobe *registered[ARRAY_SIZE(calls)];
	int nr = 0;

	for_each_call(call)
		if (call->kprobe.pre_handler)
			registered[nr++] = &call->kprobe;
	unregister_kprobes(registered, nr);
	unregister_module_notifier(&module_notifier);
}
module_exit(fail_calls_exit);

MODULE_DESCRIPTION("pmutap test: fails the module's allocations and registrations");
MODULE_LICENSE("GPL");
