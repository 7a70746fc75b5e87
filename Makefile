# SPDX-License-Identifier: GPL-2.0-only
# "make help" lists the targets. The rules are in scripts/make/; the kernel reads Kbuild.

MAKEFLAGS += --no-print-directory
NATIVE := OUT=build/native
ARCH_OPTION := $(if $(filter command line,$(origin ARCH)),--arch $(ARCH))
WHERE := $(ARCH_OPTION) $(if $(KERNEL),--kernel $(KERNEL))

INSTALL_GOALS := install-module install-tools install-dkms uninstall

.PHONY: all module tools deps install $(INSTALL_GOALS) deb demo
.PHONY: test test-debug test-all lint coverage bench check-hardware fuzz clean help

all: tools module

module:
	@$(MAKE) -f scripts/make/module.mk $(NATIVE) module

tools:
	@$(MAKE) -f scripts/make/tools.mk $(NATIVE) tools || \
		{ echo "If a header, library or compiler is missing, run 'make deps'." >&2; false; }

deps:
	@scripts/install-deps build libs
	@test -e /lib/modules/$$(uname -r)/build || scripts/install-deps linux-headers-$$(uname -r) || \
		{ echo "If there are no headers for the running kernel, upgrade it and reboot, or set KDIR to its" \
			"headers. 'make tools' and 'make deb' need none." >&2; false; }

install: install-tools install-module
install-tools: tools
install-module: module
$(INSTALL_GOALS):
	@$(MAKE) -f scripts/make/install.mk $(NATIVE) $@

deb:
	@scripts/packaging/make-deb

demo:
	@scripts/demo $(if $(ARCH_OPTION),$(ARCH))

lint:
	@scripts/lint $(FILES)

test: $(if $(TESTS),,lint)
	@scripts/run-tests --suite test $(WHERE) $(TESTS)

test-debug:
	@scripts/run-tests --suite debug $(WHERE) $(TESTS)

test-all: $(if $(TESTS),,lint)
	@scripts/run-tests --suite all $(WHERE) $(TESTS)

coverage:
	@scripts/run-tests --coverage $(ARCH_OPTION) $(TESTS)

bench:
	@selftests/bench/run $(ROWS)

# Only the check itself runs as root.
check-hardware: tools $(if $(wildcard /dev/pmutap),,module)
	@$(MAKE) -f scripts/make/selftests.mk $(NATIVE) KSELFTEST=build/native \
		build/native/selftests/bench/overhead build/native/selftests/workloads/shares
	@$(if $(filter 0,$(shell id -u)),,sudo) scripts/check-hardware \
		--load build/native/module/pmutap.ko --output build/hardware-report.txt $(OPTIONS)

fuzz:
	@scripts/fuzz

clean:
	rm -rf build

help:
	@echo 'make              the module and the tools, for the running kernel'
	@echo 'make deps         install the packages that this needs, or name them'
	@echo 'make install      install them [PREFIX= DESTDIR=]; make uninstall undoes it'
	@echo 'make deb          Debian packages in build/deb/'
	@echo 'make demo         profile a real program in a guest [ARCH=x86_64]'
	@echo 'make test         lint, and the tests on Linux 6.1 and 6.12 [ARCH= KERNEL= TESTS=]'
	@echo 'make test-debug   the tests on the oldest, newest, debug, real-time and 16K-page kernels, and on the x86 PMU'
	@echo 'make test-all     both, and slow tests again on further kernels'
	@echo 'make lint         checkpatch, sparse, shellcheck and mypy [FILES=]'
	@echo 'make coverage     line coverage of src/'
	@echo 'make bench        pmutap beside perf, in one boot [ROWS=]'
	@echo 'make check-hardware'
	@echo '                  compare with perf on this machine, as root, loading the module if need be [OPTIONS=--help]'
	@echo 'make fuzz         fuzz the parsers [FUZZ_SECONDS=]'
	@echo 'make clean        remove build/'
