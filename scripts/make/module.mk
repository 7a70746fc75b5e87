# SPDX-License-Identifier: GPL-2.0-only
# pmutap.ko for the kernel whose headers are in KDIR; with TEST_MODULES=1, selftests/modules too.
# Kbuild writes beside its sources, so it is given a tree of links to them.

include scripts/make/common.mk

KDIR ?= /lib/modules/$(KRELEASE)/build
TREE := $(OUT)/module
GUEST := $(OUT)/lib/modules/$(KRELEASE)

DIRECTORIES := $(wildcard src include $(if $(TEST_MODULES),selftests/modules))
FILES := $(wildcard Kbuild) $(call find,$(DIRECTORIES),*)

# Both selftests/modules/NAME.c and selftests/modules/NAME/*.c make NAME.ko.
TEST_SOURCES := $(call buildable,$(filter selftests/modules/%.c,$(FILES)))
TEST_NAMES := $(sort $(foreach file,$(TEST_SOURCES),$(word 3,$(subst /, ,$(basename $(file))))))
test_objects = $(patsubst %.c,%.o,$(filter selftests/modules/$1.c selftests/modules/$1/%,$(TEST_SOURCES)))

# Development builds take every warning seriously, and save the time that full debug data costs.
KBUILD_FLAGS := $(if $(CROSS_COMPILE),ARCH=$(ARCH) CROSS_COMPILE=$(CROSS_COMPILE)) \
	$(if $(WERROR),W=1 KCFLAGS='-Werror -g1 $(if $(GCOV),,$(PREFIX_MAP))' CONFIG_DEBUG_INFO_BTF_MODULES=)
kbuild = $(MAKE) -C $(KDIR) M=$(abspath $(TREE)) $(KBUILD_FLAGS) $(if $(V),V=1,-s)

.PHONY: module guest sparse
module: $(TREE)/.built
	@:
guest: $(GUEST)/modules.dep
	@:
sparse: $(TREE)/.built
	$(Q)+$(kbuild) C=2 CF=-Wsparse-error modules

$(TREE)/Kbuild: $(call remember,$(OUT)/module.members,$(FILES) $(TEST_SOURCES) $(KDIR)) scripts/make/module.mk
	$(Q)test -e $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"run 'make deps', or set KDIR." >&2; exit 1; }
	$(Q)mkdir -p $(TREE) && find $(TREE) \( -type l -o -name '*.ko' \) -delete
	$(Q)for directory in $(DIRECTORIES); do mkdir -p $(TREE)/$$directory && \
		cp -rsT $(CURDIR)/$$directory $(TREE)/$$directory || exit; done
	$(Q){ $(if $(wildcard Kbuild),echo 'include $(CURDIR)/Kbuild';) \
		$(if $(GCOV),echo 'GCOV_PROFILE := y';) \
		$(foreach name,$(TEST_NAMES),echo 'obj-m += $(name).o'; \
			echo '$(name)-y := $(call test_objects,$(name))';) \
		:; } >$@

# -Werror does not reach objtool. Its object has to go, or the next build would pass.
fail_on_objtool = 2>$@.log; status=$$?; cat $@.log >&2; \
	! grep -q 'warning: objtool' $@.log || { find $(TREE) -name '*.o' -delete; status=1; }; exit $$status

$(TREE)/.built: $(TREE)/Kbuild $(FILES)
	@printf '  %-7s %s\n' KBUILD '$(TREE)'
	$(Q)+$(kbuild) modules $(if $(WERROR),$(fail_on_objtool))
	$(Q)touch $@

$(GUEST)/modules.dep: $(TREE)/.built
	$(Q)rm -rf $(GUEST)/extra && mkdir -p $(GUEST)/extra
	$(Q)cp $(TREE)/*.ko $(GUEST)/extra
	$(Q)touch $(addprefix $(GUEST)/modules.,order builtin builtin.modinfo)
	$(Q)depmod -b $(OUT) $(KRELEASE)
