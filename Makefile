# SPDX-License-Identifier: GPL-2.0-only
# "make help" lists the targets. The rules are in scripts/make/; the kernel reads Kbuild.

MAKEFLAGS += --no-print-directory
NATIVE := OUT=build/native
ARCH_OPTION := $(if $(filter command line,$(origin ARCH)),--arch $(ARCH))
WHERE := $(ARCH_OPTION) $(if $(KERNEL),--kernel $(KERNEL))

.PHONY: all module tools deps test test-debug lint coverage bench fuzz clean help

all: module tools

module:
	@$(MAKE) -f scripts/make/module.mk $(NATIVE) module

tools:
	@$(MAKE) -f scripts/make/tools.mk $(NATIVE) tools

deps:
	@scripts/install-deps build libs

lint:
	@scripts/lint $(FILES)

test: $(if $(TESTS),,lint)
	@scripts/run-tests --suite test $(WHERE) $(TESTS)

test-debug:
	@scripts/run-tests --suite debug $(WHERE) $(TESTS)

coverage:
	@scripts/run-tests --coverage $(ARCH_OPTION) $(TESTS)

bench:
	@selftests/bench/run $(ROWS)

fuzz:
	@scripts/fuzz

clean:
	rm -rf build

help:
	@echo 'make              the module and the tools, for the running kernel'
	@echo 'make deps         install the Debian packages that this needs'
	@echo 'make test         lint, and the tests on the stock kernels [ARCH= KERNEL= TESTS=]'
	@echo 'make test-debug   the tests on the debug, real-time and 16K-page kernels'
	@echo 'make lint         checkpatch, sparse, shellcheck and mypy [FILES=]'
	@echo 'make coverage     line coverage of src/'
	@echo 'make bench        pmutap beside perf, in one boot [ROWS=]'
	@echo 'make fuzz         fuzz the parsers [FUZZ_SECONDS=]'
	@echo 'make clean        remove build/'
