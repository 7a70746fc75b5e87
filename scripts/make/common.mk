# SPDX-License-Identifier: GPL-2.0-only
# What all the rules share. They run from the top of the tree and write only under $(OUT).

VERSION := 0.1.0
SONAME := libpmutap.so.1
KRELEASE ?= $(shell uname -r)
ARCH ?= $(patsubst aarch64,arm64,$(shell uname -m))

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:

# $(call say,VERB) opens a recipe; V=1 shows the commands instead.
Q := $(if $(V),,@)
say = @mkdir -p $(@D)$(if $(V),,; printf '  %-7s %s\n' $1 $@)

# What is built for a guest names its sources where the guest has them, wherever the checkout is.
PREFIX_MAP := $(if $(GUEST_SRC),-ffile-prefix-map=$(CURDIR)=$(GUEST_SRC))

# $(call find,DIRECTORIES,PATTERN)
find = $(if $(wildcard $1),$(sort $(shell find $(wildcard $1) -type f -name '$2' -not -name '.*')))

# A source file steers its own build with lines such as "// cflags: -O0".
# $(call directive,NAME,FILES) is their values; $(call having,NAME: PATTERN,FILES) the files.
directive = $(shell sed -n 's|^// $1: ||p' $2 </dev/null)
having = $(shell grep -lE '^// $1' $2 </dev/null)
buildable = $(filter-out $(call having,(build: no|arch: $(if $(filter arm64,$(ARCH)),x86_64,arm64)),$1),$1)

# $(call remember,FILE,TEXT) is FILE, rewritten whenever TEXT changes, to be a prerequisite.
same = $(and $(findstring |$1|,|$2|),$(findstring |$2|,|$1|))
remember = $(if $(call same,$(strip $(file <$1)),$(strip $2)),,$(shell mkdir -p $(dir $1))$(file >$1,$(strip $2)))$1
