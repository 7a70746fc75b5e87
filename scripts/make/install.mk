# SPDX-License-Identifier: GPL-2.0-only
# Installs what has been built in $(OUT). One table of files serves install and uninstall.

include scripts/make/common.mk

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
MODULEDIR ?= /lib/modules/$(KRELEASE)/updates
# udev looks under no other prefix.
UDEVDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),$(PREFIX)/lib,/etc)/udev/rules.d
UNITDIR ?= $(PREFIX)/lib/systemd/system
DKMSDIR := /usr/src/pmutap-$(VERSION)

ifneq ($(words $(PREFIX) $(LIBDIR)) $(words $(filter /%,$(PREFIX) $(LIBDIR))),2 2)
$(error PREFIX and LIBDIR must be absolute paths without spaces)
endif

# Each entry is FILE:DIRECTORY.
TOOL_FILES := \
	$(OUT)/bin/pmutap:$(PREFIX)/bin \
	$(OUT)/lib/pmutap/libpmutap-preload.so:$(PREFIX)/lib/pmutap \
	$(OUT)/lib/$(SONAME):$(LIBDIR) \
	$(OUT)/lib/libpmutap.a:$(LIBDIR) \
	tools/lib/pmutap.h:$(PREFIX)/include \
	include/uapi/linux/pmutap.h:$(PREFIX)/include/linux \
	scripts/packaging/pmutap.bash:$(PREFIX)/share/bash-completion/completions \
	$(foreach page,$(wildcard Documentation/man/*.[1-8]), \
		$(page):$(PREFIX)/share/man/man$(subst .,,$(suffix $(page))))
RULE_FILE := scripts/packaging/60-pmutap.rules:$(UDEVDIR)
MODULE_FILES := $(OUT)/module/pmutap.ko:$(MODULEDIR) $(RULE_FILE)
DKMS_FILES := Kbuild:$(DKMSDIR) $(RULE_FILE) \
	$(foreach file,$(call find,src include,*),$(file):$(DKMSDIR)/$(dir $(file)))
PKG_CONFIG_FILE := $(LIBDIR)/pkgconfig/libpmutap.pc
UNIT_FILE := $(UNITDIR)/pmutap-serve.service

source = $(firstword $(subst :, ,$1))
destination = '$(DESTDIR)$(lastword $(subst :, ,$1))/$(notdir $(call source,$1))'
define copy
$(Q)install -D -m $(if $(filter $(OUT)/bin/%,$1),755,644) $(call source,$1) $(call destination,$1)

endef
fill_in = sed 's|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|' $1 | \
	install -D -m 644 /dev/stdin '$(DESTDIR)$2'

# A staged or unprivileged installation leaves this machine's state alone.
on_this_machine = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),,$(Q)$1)

.PHONY: install-tools install-module install-dkms uninstall version

install-tools:
	$(foreach entry,$(TOOL_FILES),$(call copy,$(entry)))
	$(Q)ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libpmutap.so'
	$(Q)$(call fill_in,scripts/packaging/libpmutap.pc.in,$(PKG_CONFIG_FILE))
	$(Q)$(call fill_in,scripts/packaging/pmutap-serve.service.in,$(UNIT_FILE))
	$(call on_this_machine,ldconfig)
	@echo 'Installed the tools under $(DESTDIR)$(PREFIX).'

install-module:
	$(foreach entry,$(MODULE_FILES),$(call copy,$(entry)))
	$(call on_this_machine,depmod $(KRELEASE) && scripts/packaging/open-to-group)
	@echo 'Installed the module in $(DESTDIR)$(MODULEDIR). Load it with: sudo modprobe pmutap'

install-dkms:
	$(foreach entry,$(DKMS_FILES),$(call copy,$(entry)))
	$(Q)$(call fill_in,scripts/packaging/dkms.conf.in,$(DKMSDIR)/dkms.conf)
	$(call on_this_machine,scripts/packaging/open-to-group)
	@echo 'Installed the sources in $(DESTDIR)$(DKMSDIR). Build them with: sudo dkms install pmutap/$(VERSION)'

uninstall:
	$(Q)rm -f $(foreach entry,$(TOOL_FILES) $(MODULE_FILES),$(call destination,$(entry))) \
		'$(DESTDIR)$(LIBDIR)/libpmutap.so' '$(DESTDIR)$(PKG_CONFIG_FILE)' '$(DESTDIR)$(UNIT_FILE)'
	$(Q)rm -df '$(DESTDIR)$(PREFIX)/lib/pmutap'
	$(call on_this_machine,ldconfig && { test ! -d /lib/modules/$(KRELEASE) || depmod $(KRELEASE); })

version:
	@echo $(VERSION)
