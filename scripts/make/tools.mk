# SPDX-License-Identifier: GPL-2.0-only
# libpmutap, its examples, the preload library and the CLI, laid out under $(OUT) as under a prefix.

include scripts/make/common.mk

ifeq ($(origin CC),default)
CC = $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR = $(CROSS_COMPILE)ar
endif
CLANG ?= clang
BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)
CFLAGS ?= -O2 -g

TRIPLET := $(patsubst arm64,aarch64,$(ARCH))-linux-gnu
SYSROOT_FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT))
# A cross compiler would prefer its own C library to the sysroot's.
SYSROOT_CFLAGS := $(SYSROOT_FLAGS) $(if $(SYSROOT),-isystem=/usr/include/$(TRIPLET) -isystem=/usr/include)
SYSROOT_LDFLAGS := $(SYSROOT_FLAGS) $(if $(SYSROOT),$(addsuffix $(SYSROOT)/usr/lib/$(TRIPLET),-B -L))
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wno-sign-compare \
	$(if $(WERROR),-Werror)
BASE_CFLAGS := $(SYSROOT_CFLAGS) $(PREFIX_MAP) $(WARNINGS) -DPMUTAP_VERSION='"$(VERSION)"' \
	-fno-omit-frame-pointer -pthread -Iinclude -Iinclude/uapi -Itools/lib
CLI_LIBS := -ldw -lelf -lbpf -lz -llzma -lzstd -lpfm -lseccomp -ltraceevent -lncursesw -ltinfo -liberty -lm

objects = $(patsubst %,$(OUT)/obj/%.o,$(basename $(filter-out %.bpf.c,$1)))
skeletons = $(patsubst %.bpf.c,$(OUT)/obj/%.skel.h,$(filter %.bpf.c,$1))
# $(call members,NAME,OBJECTS) also makes the target stale when one of them goes away.
members = $2 $(call remember,$(OUT)/obj/$1.members,$2)

TOOL_SOURCES := $(call buildable,$(filter-out tools/pmutap/fuzz/%,$(call find,tools,*.c)))
EXAMPLE_SOURCES := $(filter tools/examples/%,$(TOOL_SOURCES))
LIB_OBJECTS := $(call objects,$(filter tools/lib/%,$(TOOL_SOURCES)))
PRELOAD_OBJECTS := $(call objects,$(filter tools/preload/%,$(TOOL_SOURCES)))
CLI_OBJECTS := $(call objects,$(filter tools/pmutap/%,$(TOOL_SOURCES)))
CLI_MAIN := $(filter %/tools/pmutap/main.o,$(CLI_OBJECTS))
TOOL_SKELETONS := $(call skeletons,$(TOOL_SOURCES))
EXAMPLES := $(EXAMPLE_SOURCES:tools/%.c=$(OUT)/%)
FLAGS := $(call remember,$(OUT)/obj/flags,$(CC) $(BASE_CFLAGS:--sysroot=%=) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))

.PHONY: tools
tools: $(OUT)/lib/libpmutap.so $(OUT)/lib/libpmutap.a $(EXAMPLES) \
	$(if $(PRELOAD_OBJECTS),$(OUT)/lib/pmutap/libpmutap-preload.so) $(OUT)/bin/pmutap
	@:

$(OUT)/obj/tools/lib/%.o: PART_CFLAGS = -fPIC
$(OUT)/obj/tools/preload/%.o: PART_CFLAGS = -fPIC -fvisibility=hidden
# Debian keeps libiberty's headers in a directory of their own, and Fedora does not.
$(OUT)/obj/tools/pmutap/%.o: PART_CFLAGS = -Itools/pmutap -Wa,-I$(<D) \
	$(addprefix -isystem ,$(dir $(TOOL_SKELETONS))) -idirafter $(SYSROOT)/usr/include/libiberty
$(CLI_OBJECTS): | $(TOOL_SKELETONS)
# The compiler does not list what .incbin reads.
$(call objects,$(shell grep -lF .incbin $(TOOL_SOURCES))): $(call find,tools/pmutap,*.js) $(call find,tools/pmutap,*.css)

compile_flags = $(BASE_CFLAGS) $(PART_CFLAGS) $(CPPFLAGS) $(CFLAGS) \
	$(call directive,cflags\(-$(ARCH)\)\?,$<) -MD -MP
link_flags = $(SYSROOT_LDFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o %.a,$^)

$(OUT)/obj/%.o: %.c $(FLAGS)
	$(call say,CC)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE= $(compile_flags) -c -o $@ $<

$(OUT)/obj/%.bpf.o: %.bpf.c $(FLAGS)
	$(call say,BPF)
	$(Q)$(CLANG) -target bpf -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(ARCH:x86_64=x86) \
		-D__$(firstword $(subst -, ,$(TRIPLET)))__ -ffile-prefix-map=$(CURDIR)=. \
		-Iinclude/uapi -Itools/pmutap $(SYSROOT_FLAGS) -idirafter $(SYSROOT)/usr/include/$(TRIPLET) \
		$(call directive,cflags,$<) -MD -MP -c -o $@ $<

$(OUT)/obj/%.skel.h: $(OUT)/obj/%.bpf.o
	$(call say,SKEL)
	$(Q)$(BPFTOOL) gen skeleton $< >$@

$(OUT)/%.a:
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcsD $@ $(filter %.o,$^)

$(OUT)/lib/libpmutap.a: $(call members,lib,$(LIB_OBJECTS))
$(OUT)/obj/cli.a: $(call members,cli,$(filter-out $(CLI_MAIN),$(CLI_OBJECTS)))

$(OUT)/lib/$(SONAME): $(call members,lib,$(LIB_OBJECTS)) tools/lib/libpmutap.map
	$(call say,LD)
	$(Q)$(CC) -shared $(link_flags) -Wl,-soname,$(SONAME),-z,defs \
		-Wl,--version-script=tools/lib/libpmutap.map

$(OUT)/lib/libpmutap.so: $(OUT)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

$(OUT)/lib/pmutap/libpmutap-preload.so: $(call members,preload,$(PRELOAD_OBJECTS)) $(OUT)/lib/libpmutap.a
	$(call say,LD)
	$(Q)$(CC) -shared $(link_flags) -Wl,--exclude-libs,ALL,-z,defs -ldl

$(OUT)/bin/pmutap: $(CLI_OBJECTS) $(OUT)/obj/cli.members $(OUT)/lib/libpmutap.a
	$(call say,LD)
	$(Q)$(CC) $(link_flags) -Wl,--as-needed $(CLI_LIBS)

$(OUT)/examples/%: $(OUT)/obj/tools/examples/%.o $(OUT)/lib/libpmutap.so
	$(call say,LD)
	$(Q)$(CC) $(link_flags) -Wl,--as-needed,-rpath,'$$ORIGIN/../lib' $(filter %.so,$^)

-include $(call find,$(OUT)/obj,*.d)
