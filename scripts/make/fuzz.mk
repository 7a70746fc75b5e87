# SPDX-License-Identifier: GPL-2.0-only
# The fuzzers. Each is linked with what it needs of the CLI's parsers.

CLANG ?= clang
CLI := tools/pmutap
FLAGS := -std=gnu11 -D_GNU_SOURCE= -O1 -g -I$(CLI) -Iinclude -Iinclude/uapi -Itools/lib -idirafter /usr/include/libiberty \
	-fsanitize=address,undefined -fno-sanitize-recover=all

PARSERS := $(wildcard $(foreach part,util perfdata symbols unwind python profile output,$(CLI)/$(part)/*.c)) \
	$(CLI)/bpf/expression.c
FUZZERS := $(wildcard $(CLI)/fuzz/*.c)
OBJECTS := $(patsubst $(CLI)/%.c,$(OUT)/obj/%.o,$(PARSERS) $(FUZZERS))

all: $(FUZZERS:$(CLI)/fuzz/%.c=$(OUT)/bin/%)

# Clang looks for what output/svg.c has in an .incbin on the path for headers.
$(OBJECTS): $(OUT)/obj/%.o: $(CLI)/%.c
	mkdir -p $(@D)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer-no-link -I$(CLI)/output -MD -MP -c -o $@ $<

$(OUT)/obj/parsers.a: $(PARSERS:$(CLI)/%.c=$(OUT)/obj/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(OUT)/bin/%: $(OUT)/obj/fuzz/%.o $(OUT)/obj/parsers.a
	mkdir -p $(@D)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer -o $@ $^ tools/lib/event.c -ldw -lelf -lz -llzma -lzstd -lseccomp -liberty

-include $(OBJECTS:.o=.d)
