// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPU hotplug and system suspend.  Suspend unplugs every CPU but the boot CPU,
 * which loses its registers all the same, so all are taken down beforehand.
 */
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/reboot.h>
#include <linux/suspend.h>

#include "cpu/command.h"
#include "cpu/power.h"

static const struct pmutap_power_ops *client;
static enum cpuhp_state prepare_state, hotplug_state;

/* Written under this and then cpus_read_lock(), which keeps the hotplug callbacks out. */
static DEFINE_MUTEX(suspend_mutex);
static bool suspended;

static void come_online(void *unused)
{
	client->online();
	if (!suspended)
		client->up();
}

static void go_offline(void *unused)
{
	if (!suspended)
		client->down();
	client->offline(suspended);
}

static int hotplug_startup(unsigned int cpu)
{
	pmutap_command_run(come_online, NULL);
	return 0;
}

static int hotplug_dead(unsigned int cpu)
{
	/* Removing the state calls this for CPUs that are alive, too. */
	if (!cpu_online(cpu))
		client->dead(cpu);
	return 0;
}

static int hotplug_teardown(unsigned int cpu)
{
	pmutap_command_run(go_offline, NULL);
	return 0;
}

static void follow_suspend(void *unused)
{
	if (suspended)
		client->down();
	else
		client->up();
}

static void set_suspended(bool now_suspended)
{
	mutex_lock(&suspend_mutex);
	cpus_read_lock();
	if (suspended != now_suspended) {
		suspended = now_suspended;
		pmutap_command_call_all(follow_suspend, NULL);
	}
	cpus_read_unlock();
	mutex_unlock(&suspend_mutex);
}

bool pmutap_power_hold(void)
{
	mutex_lock(&suspend_mutex);
	if (!suspended)
		return true;
	mutex_unlock(&suspend_mutex);
	return false;
}

void pmutap_power_release(void)
{
	mutex_unlock(&suspend_mutex);
}

/* A kernel started by kexec would find the counters running. */
static int reboot_notify(struct notifier_block *nb, unsigned long action, void *unused)
{
	set_suspended(true);
	return NOTIFY_OK;
}

static struct notifier_block reboot_notifier = { .notifier_call = reboot_notify };

static int pm_notify(struct notifier_block *nb, unsigned long action, void *unused)
{
	switch (action) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		set_suspended(true);
		break;
	case PM_POST_SUSPEND:
	case PM_POST_HIBERNATION:
	case PM_POST_RESTORE:
		set_suspended(false);
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block pm_notifier = { .notifier_call = pm_notify };

static void remove_states(void)
{
	cpuhp_remove_state(hotplug_state);
	cpuhp_remove_state(prepare_state);
}

/* Until 6.10 and its backports, the kernel forgot the online CPUs for a state of this kind. */
static int add_prepare_state(void)
{
	unsigned int cpu;
	int ret = 0;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		ret = ret ?: client->prepare(cpu);
	ret = ret ?: cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, "pmutap:prepare",
							  client->prepare, hotplug_dead);
	cpus_read_unlock();
	return ret;
}

int pmutap_power_init(const struct pmutap_power_ops *power_ops)
{
	int ret;

	client = power_ops;
	ret = add_prepare_state();
	if (ret < 0)
		return ret;
	prepare_state = ret;

	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmutap:online",
				hotplug_startup, hotplug_teardown);
	if (ret < 0) {
		cpuhp_remove_state(prepare_state);
		return ret;
	}
	hotplug_state = ret;

	ret = register_pm_notifier(&pm_notifier);
	if (!ret) {
		ret = register_reboot_notifier(&reboot_notifier);
		if (ret)
			unregister_pm_notifier(&pm_notifier);
	}
	if (ret)
		remove_states();
	return ret;
}

void pmutap_power_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&pm_notifier);
	remove_states();
}
