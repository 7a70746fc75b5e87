# SPDX-License-Identifier: GPL-2.0-only
# The programs of selftests/. KSELFTEST is the kernel's directory that holds the harness.
# Documentation/testing.md says how a file steers its own build.

include scripts/make/tools.mk

CXX = $(CROSS_COMPILE)g++
CC32 := $(if $(filter arm64,$(ARCH)),arm-linux-gnueabihf,i686-linux-gnu)-gcc

SOURCES := $(call buildable,$(filter-out selftests/modules/%,$(call find,selftests,*.c) $(call find,selftests,*.cc)))
BPF_SOURCES := $(filter %.bpf.c,$(SOURCES))
TEST_LIB_OBJECTS := $(call objects,$(filter selftests/lib/%,$(SOURCES)))
PROGRAM_SOURCES := $(filter-out selftests/lib/% %.bpf.c,$(SOURCES))
SOURCES_32 := $(call having,bits: 32,$(PROGRAM_SOURCES))
SOURCES_WITH_CLI := $(call having,links: cli,$(PROGRAM_SOURCES))

# Both selftests/DIR/NAME.c and selftests/DIR/NAME/*.c make $(OUT)/selftests/DIR/NAME.
space := $() $()
programs = $(sort $(foreach file,$1,$(OUT)/$(subst $(space),/,$(wordlist 1,3,$(subst /, ,$(basename $(file)))))))
sources_of = $(filter $(addprefix $(1:$(OUT)/%=%),.c .cc /%),$(PROGRAM_SOURCES))

PROGRAMS := $(call programs,$(PROGRAM_SOURCES))
TESTS := $(call programs,$(call having,guests:,$(PROGRAM_SOURCES)))
HELPERS := $(filter-out $(TESTS),$(PROGRAMS)) $(EXAMPLES) $(OUT)/upstream/watermark_signal
WORKLOADS := $(filter $(OUT)/selftests/workloads/%,$(PROGRAMS)) $(call programs,$(SOURCES_32))

.PHONY: helpers tests
helpers: tools $(OUT)/helpers/.done $(BPF_SOURCES:%.c=$(OUT)/%.o)
	@:
tests: $(TESTS)
	@:

# One directory for PATH.
$(OUT)/helpers/.done: $(call members,helpers,$(HELPERS))
	$(Q)rm -rf $(@D) && mkdir $(@D) && ln -s $(HELPERS:$(OUT)/%=../%) $(@D) && touch $@

$(OUT)/obj/selftests/%.o: PART_CFLAGS = -Iselftests/lib -Iselftests -isystem $(KSELFTEST) -isystem $(@D) \
	$(if $(filter $<,$(SOURCES_WITH_CLI)),-Itools/pmutap)
$(call objects,$(PROGRAM_SOURCES)): | $(call skeletons,$(BPF_SOURCES))
$(OUT)/obj/selftests/lib.a: $(call members,selftests,$(TEST_LIB_OBJECTS))

$(OUT)/obj/%.o: %.cc $(FLAGS)
	$(call say,CXX)
	$(Q)$(CXX) $(compile_flags) -c -o $@ $<

$(OUT)/selftests/%.bpf.o: $(OUT)/obj/selftests/%.bpf.o
	$(Q)install -D -m 644 $< $@

# Guests have no 32-bit libraries.
ifneq ($(SOURCES_32),)
TARGETS_32 := $(call objects,$(SOURCES_32)) $(call programs,$(SOURCES_32))
$(TARGETS_32): private CC = $(CC32) -static
$(TARGETS_32): private BASE_CFLAGS := $(filter-out $(SYSROOT_CFLAGS),$(BASE_CFLAGS))
$(TARGETS_32): private SYSROOT_LDFLAGS =
endif

$(OUT)/upstream/%: $(KSELFTEST)/perf_events/%.c
	$(call say,CC)
	$(Q)$(CC) $(SYSROOT_CFLAGS) $(PREFIX_MAP) $(SYSROOT_LDFLAGS) $(CFLAGS) -o $@ $<

libraries_of = $(if $(filter $1,$(WORKLOADS)),,$(OUT)/obj/selftests/lib.a \
	$(if $(filter $(call sources_of,$1),$(SOURCES_WITH_CLI)),$(OUT)/obj/cli.a) $(OUT)/lib/libpmutap.a)

.SECONDEXPANSION:
$(PROGRAMS): $$(call objects,$$(call sources_of,$$@)) $$(call libraries_of,$$@)
	$(call say,LD)
	$(Q)$(if $(filter %.cc,$(call sources_of,$@)),$(CXX),$(CC)) $(link_flags) -Wl,--as-needed \
		$(call directive,ldflags,$(call sources_of,$@)) $(if $(filter %/cli.a,$^),$(CLI_LIBS),-lm)
