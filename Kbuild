# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmutap.o

ccflags-y += -I$(src)/src -I$(src)/include -I$(obj) -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
ccflags-y += -include $(src)/src/compat/compiler.h
# Kernels before 5.18 are written in C89.
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)
# No function here is traced: handlers run in NMIs, and the stubs would cost each sample.
ccflags-remove-y += $(CC_FLAGS_FTRACE)

pmutap-y := src/main.o
pmutap-y += $(addprefix src/abi/, access.o attr.o device.o file.o open.o read_many.o)
pmutap-y += $(addprefix src/control/, group.o ioctl.o lifetime.o read.o)
pmutap-y += $(addprefix src/task/, attach.o callbacks.o exec_exit.o exit_worker.o inherit.o \
	      link.o sideband.o switch.o)
pmutap-y += $(addprefix src/wall/, observer.o off_cpu.o scan.o waker.o wall.o)
pmutap-y += $(addprefix src/sample/, deferred.o overflow.o)
pmutap-y += $(addprefix src/sched/, cgroup.o schedule.o thread_list.o watch.o)
pmutap-y += $(addprefix src/counter/, allocator.o context.o context_call.o count.o counter.o \
	      event_call.o period.o user_page.o)
pmutap-y += $(addprefix src/event/, budget.o event.o group_lock.o session.o)
pmutap-y += $(addprefix src/wait/, object.o saved_stacks.o wait.o)
pmutap-y += $(addprefix src/encode/, mapping.o path.o record.o sample.o sideband.o)
pmutap-y += $(addprefix src/unwind/, code_map.o python_walk.o pythons.o table_walk.o tables.o \
	      user_stack.o)
pmutap-y += src/bpf/verdict.o
pmutap-y += $(addprefix src/source/, core_pmu.o soft.o source.o timer.o)
pmutap-y += $(addprefix src/source/shared/, counters.o hardware.o request.o room.o software.o)
pmutap-y += $(addprefix src/ring/, account.o notify.o output.o ring.o)
pmutap-y += $(addprefix src/cpu/, command.o monotonic.o power.o)
pmutap-y += src/hook/hook.o

pmutap-$(CONFIG_ARM64) += src/unwind/arch_arm64.o
pmutap-$(CONFIG_ARM64) += $(addprefix src/source/arm/, counters.o events.o irq.o pmuv3.o \
	      share.o)

pmutap-$(CONFIG_X86_64) += src/unwind/arch_x86.o
ifdef CONFIG_X86_64
include $(src)/src/source/x86/Kbuild
endif

# Parsing the kernel's headers is most of the work, so a single unit builds several times as fast.
# For its sake no two files may have a static name or a macro in common.
ifdef PMUTAP_ONE_UNIT
CFLAGS_src/main.o := $(patsubst %.o,-include $(src)/%.c,$(filter-out src/main.o,$(pmutap-y)))
pmutap-y := src/main.o
endif

# What this kernel has, for src/compat/.
quiet_cmd_probe = PROBE   $@
      cmd_probe = sh $(real-prereqs) $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) \
		  $(KBUILD_CFLAGS) -DMODULE -DKBUILD_MODNAME='"probe"' >$@

$(obj)/kernel_has.h: $(addprefix $(src)/src/compat/, probe.sh probes.list) \
		     $(objtree)/Module.symvers FORCE
	$(call if_changed,probe)

targets += kernel_has.h
$(addprefix $(obj)/, $(pmutap-y)): $(obj)/kernel_has.h
