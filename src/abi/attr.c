// SPDX-License-Identifier: GPL-2.0-only
/*
 * The choice of errno matters here.  The perf tool answers EINVAL by dropping good
 * features one after another and trying again.  So EINVAL is only for requests that
 * make no sense to the kernel's perf either.
 */
#include <linux/uaccess.h>

#include "abi/access.h"
#include "abi/attr.h"
#include "bounds.h"
#include "compat/task_work.h"
#include "compat/timekeeping.h"
#include "encode/sample.h"

#define KNOWN_OPTIONS	(PMUTAP_F_JITTER | PMUTAP_F_PROCESS | PMUTAP_F_HOTPLUG | \
			 PMUTAP_F_MARK_CUT | PMUTAP_F_FINISH_STACKS | PMUTAP_F_WALL_LIGHT | \
			 PMUTAP_F_NOHZ_FULL | PMUTAP_F_TABLES | PMUTAP_F_COPY_STACKS | PMUTAP_F_WAITS | \
			 PMUTAP_F_PYTHON)

static bool samples_malformed(const struct pmutap_attr *attr)
{
	u64 type = attr->sample_type, branches = attr->branch_sample_type;

	if (type >= PMUTAP_SAMPLE_LIMIT || (type & PERF_SAMPLE_WEIGHT_TYPE) == PERF_SAMPLE_WEIGHT_TYPE)
		return true;
	if (type & PERF_SAMPLE_BRANCH_STACK &&
	    (branches >= PMUTAP_BRANCH_LIMIT || !(branches & ~PERF_SAMPLE_BRANCH_PLM_ALL)))
		return true;
	if (type & PERF_SAMPLE_REGS_USER && !pmutap_arch_regs_valid(attr->sample_regs_user))
		return true;
	if (type & PERF_SAMPLE_REGS_INTR && !pmutap_arch_regs_valid(attr->sample_regs_intr))
		return true;
	if (type & PERF_SAMPLE_STACK_USER &&
	    (attr->sample_stack_user >= U16_MAX || !IS_ALIGNED(attr->sample_stack_user, sizeof(u64))))
		return true;
	/*
	 * Each thread's counter gives its own values, which mean nothing without the
	 * thread's id.
	 */
	return attr->inherit && type & PERF_SAMPLE_READ && !(type & PERF_SAMPLE_TID);
}

static bool malformed(const struct pmutap_attr *attr)
{
	return attr->reserved_flags || attr->reserved || attr->aux_action ||
	       attr->read_format >= PMUTAP_FORMAT_LIMIT || samples_malformed(attr) ||
	       attr->sample_period > S64_MAX ||
	       (attr->inherit_thread && !attr->inherit) ||
	       (attr->remove_on_exec && attr->enable_on_exec) ||
	       (attr->sigtrap && !attr->remove_on_exec);
}

int pmutap_attr_copy(struct pmutap_attr *attr, struct pmutap_attr __user *user)
{
	int err = -E2BIG;
	u32 size;

	if (get_user(size, &user->size))
		return -EFAULT;
	if (!size)
		size = PERF_ATTR_SIZE_VER0;
	if (size >= PERF_ATTR_SIZE_VER0 && size <= PAGE_SIZE)
		err = copy_struct_from_user(attr, sizeof(*attr), user, size);

	/* The size that we know is a courtesy; the attribute may well be read-only. */
	if (err == -E2BIG && put_user(sizeof(*attr), &user->size))
		return err;
	return err ?: malformed(attr) ? -EINVAL : 0;
}

static const char *bad_option(const struct pmutap_request *req)
{
	const struct pmutap_options *options = &req->options;
	bool light = options->flags & PMUTAP_F_WALL_LIGHT;

	if (req->attr.freq && req->attr.sample_freq > PMUTAP_MAX_FREQ)
		return "the frequency can be at most " __stringify(PMUTAP_MAX_FREQ) " Hz; ask for less, or give a period";
	if (options->clock > PMUTAP_CLOCK_WALL || options->flags & ~KNOWN_OPTIONS ||
	    options->counters > PMUTAP_COUNTERS_SHARED || options->reserved)
		return "unknown clock, counters or flag in the options; the module is older than this program";
	if (options->clock != PMUTAP_CLOCK_TIMER &&
	    (req->attr.type != PERF_TYPE_SOFTWARE || req->attr.config != PERF_COUNT_SW_CPU_CLOCK))
		return "only a cpu-clock event can choose its clock";
	if (options->clock != PMUTAP_CLOCK_WALL && (light || options->idle_period))
		return "an idle period and the light mode are for wall-clock only";
	if (options->flags & PMUTAP_F_WAITS &&
	    (options->clock != PMUTAP_CLOCK_WALL ||
	     ~req->attr.sample_type & (PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT)))
		return "waits are described only by wall-clock, in PERF_SAMPLE_RAW and PERF_SAMPLE_WEIGHT";
	if (light ? options->idle_period : options->min_wait)
		return "the light mode takes a smallest wait, and the full mode an idle period";
	if (options->clock != PMUTAP_CLOCK_NMI &&
	    (options->pacers || options->pacers_size || options->flags & PMUTAP_F_NOHZ_FULL))
		return "pacers and the nohz_full flag are for nmi-clock only";
	if (options->flags & PMUTAP_F_PROCESS && !req->task)
		return "covering a process needs a pid";
	if (options->flags & PMUTAP_F_COPY_STACKS &&
	    (!(options->flags & PMUTAP_F_TABLES) || req->attr.sample_type & PERF_SAMPLE_STACK_USER))
		return "partial samples are for a walk by tables, in an event that does not copy every stack";
	if (options->flags & PMUTAP_F_PYTHON &&
	    (!(options->flags & PMUTAP_F_TABLES) || req->attr.exclude_callchain_user ||
	     (req->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != PERF_SAMPLE_CALLCHAIN))
		return "Python's frames go with user call chains by table, in an event that does not copy every stack";
	if (options->budget < PMUTAP_BUDGET_MIN || options->budget > PMUTAP_BUDGET_MAX)
		return "the budget must be between 0.1% and 50% of a CPU";
	if (options->clock == PMUTAP_CLOCK_WALL && !req->attr.sample_period)
		return "wall-clock only samples; give a period or a frequency";
	return NULL;
}

static const char *unsupported(const struct pmutap_request *req)
{
	const struct pmutap_attr *attr = &req->attr;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "pmutap does not drive branch records; use call chains, or the kernel's perf";
	if (attr->sample_type & PERF_SAMPLE_AUX || attr->aux_output || attr->aux_sample_size)
		return "pmutap has no AUX area; use the kernel's perf";
	if (attr->sample_type & ~(u64)(PMUTAP_SAMPLE_HEAD | PMUTAP_SAMPLE_TAIL))
		return "pmutap does not sample physical addresses or page sizes; use the kernel's perf";
	if (memchr_inv(attr->simd_regs, 0, sizeof(attr->simd_regs)))
		return "pmutap does not sample vector registers; use the kernel's perf";
	if (attr->namespaces || attr->text_poke)
		return "pmutap writes no namespace or text-poke records; use the kernel's perf";
	if ((attr->cgroup || attr->sample_type & PERF_SAMPLE_CGROUP) && !IS_ENABLED(CONFIG_CGROUP_PERF))
		return "this kernel was built without CGROUP_PERF, so its tasks have no cgroup to report; leave that out";
	if (attr->sigtrap)
		return "pmutap does not send SIGTRAP; use O_ASYNC signals, or the kernel's perf";
	if (attr->exclude_host && attr->sample_period && attr->type != PERF_TYPE_SOFTWARE &&
	    attr->type != PERF_TYPE_TRACEPOINT)
		return "pmutap cannot see inside a guest, so it only counts there; sample with the kernel's perf";
	if (attr->use_clockid && attr->clockid == CLOCK_TAI && !PMUTAP_HAVE_TAI_CLOCK)
		return "this kernel cannot read CLOCK_TAI in an NMI; choose another clock";
	if (req->options.flags & PMUTAP_F_FINISH_STACKS && !PMUTAP_HAVE_TASK_WORK)
		return "this kernel does not export task_work_add(), so stacks cannot be finished; leave the flag out";
	if (req->options.clock == PMUTAP_CLOCK_WALL &&
	    attr->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_REGS_INTR))
		return "wall-clock samples threads that are not running, which have no counter values or interrupt registers";
	return NULL;
}

/* These are the kernel's whatever else they ask for, and ENOENT sends a client there. */
static bool foreign(const struct pmutap_attr *attr)
{
	return attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_DUMMY);
}

int pmutap_request_check(struct pmutap_request *req)
{
	if (!req->options.budget)
		req->options.budget = PMUTAP_BUDGET_DEFAULT;

	req->reason = bad_option(req);
	if (req->reason)
		return -EINVAL;
	if (foreign(&req->attr))
		return -ENOENT;
	if (req->attr.type == PERF_TYPE_TRACEPOINT && !pmutap_privileged())
		return pmutap_refuse(req, -ENOENT, "tracepoints need CAP_PERFMON; run as root");
	req->reason = unsupported(req);
	if (req->reason)
		return -EOPNOTSUPP;
	if (req->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
	    req->attr.sample_max_stack > PMUTAP_MAX_STACK)
		return pmutap_refuse(req, -EOVERFLOW, "a call chain holds at most "
				     __stringify(PMUTAP_MAX_STACK) " entries; ask for fewer");
	return 0;
}

/* The kernel has an NMI-safe reading of each of them. */
pmutap_clock_fn *pmutap_attr_clock(const struct pmutap_attr *attr)
{
	if (!attr->use_clockid)
		return NULL;

	switch (attr->clockid) {
	case CLOCK_MONOTONIC:
		return ktime_get_mono_fast_ns;
	case CLOCK_MONOTONIC_RAW:
		return ktime_get_raw_fast_ns;
	case CLOCK_REALTIME:
		return ktime_get_real_fast_ns;
	case CLOCK_BOOTTIME:
		return ktime_get_boot_fast_ns;
	case CLOCK_TAI:
		return PMUTAP_TAI_CLOCK;
	}
	return ERR_PTR(-EINVAL);
}
