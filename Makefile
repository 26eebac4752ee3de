# SPDX-License-Identifier: GPL-2.0-only
# The entry points. Each script decides by content whether it has anything to do.

# Independent steps overlap, so that one's serial stretches leave no core idle.
MAKEFLAGS += --jobs=4 --no-builtin-rules
.SILENT:

# Through the environment only, so that no character of a path means anything to the shell.
export LINUX_SRC QEMU_SRC SOFTPMU_ARCHIVE SOFTPMU_CACHE SOFTPMU_CACHE_MB JOBS BENCH ACCURACY PREFIX DESTDIR
export BASE HOLD HOTPLUG
# Shells use this name for other things. The command line overrides this, and is checked.
BASE := $(filter mainline,$(BASE))

# These need no cross compiler.
NATIVE_GOALS := demo accuracy x86_64 kernel qemu perf tools stock stock-x86_64 mainline-x86_64 \
	full-x86_64 debug-x86_64 mainline-ours-x86_64 mainline-stock-x86_64 archive series hardware-test
PACKAGE_LISTS := configs/packages-build.txt \
	$(if $(filter-out $(NATIVE_GOALS),$(or $(MAKECMDGOALS),all)),configs/packages-arm64.txt) \
	$(if $(filter test test-full lint test-programs bench accuracy soak conformance proofs,$(MAKECMDGOALS)),configs/packages-test.txt) \
	$(if $(filter dist deb test-full,$(MAKECMDGOALS)),configs/packages-dist.txt) \
	$(if $(filter test-full,$(MAKECMDGOALS)),configs/packages-test-full.txt)

MAINLINE_BUILDS := $(foreach arch,x86_64 arm64,mainline-ours-$(arch) mainline-stock-$(arch))

.PHONY: all demo test test-full bench accuracy soak conformance proofs kunit lint series hardware-test stock update archive help
.PHONY: install dist deb clean clean-cache
.PHONY: packages linux-source qemu-source root-source newest-perf newest-rr mainline-source test-programs
.PHONY: x86_64 kernel qemu stock-qemu perf tools options-off stock-x86_64 mainline-x86_64 debug-x86_64
.PHONY: arm64 kernel-arm64 qemu-arm64 perf-arm64 tools-arm64 root-arm64 stock-arm64 mainline-arm64
.PHONY: full-x86_64 full-arm64 debug-arm64 $(MAINLINE_BUILDS) mainline-perf

# Once another kernel has been used, it is kept in step with ours. "make test" leaves mainline alone.
OTHER_KERNELS := stock full debug $(if $(filter test,$(MAKECMDGOALS)),,mainline mainline-ours mainline-stock)
in_use = $(foreach flavour,$(OTHER_KERNELS),$(if $(wildcard build/lib/softpmu/$1/$(flavour)),$(flavour)-$1))

all: x86_64 arm64 ## Build build/bin/softpmu and all that it needs

demo: x86_64 ## Profile a real program, and print perf mem's report
	scripts/demo.sh

test: all stock test-programs ## Run the linters, unit tests, KUnit and guest tests
	scripts/test.sh --label-exclude slow

# Its builds outgrow the usual limit, and would evict what its later tests use.
test-full: SOFTPMU_CACHE_MB := $(or $(SOFTPMU_CACHE_MB),40000)
test-full: stock stock-arm64 options-off mainline-x86_64 mainline-arm64 debug-x86_64 debug-arm64
test-full: full-x86_64 full-arm64 $(MAINLINE_BUILDS) mainline-perf
test-full: all newest-perf newest-rr mainline-source test-programs ## Run the slow tests as well, or resume doing so
	scripts/test.sh --resume

soak: all debug-x86_64 debug-arm64 test-programs ## Stress each driver for ten minutes, on the debug kernels
	scripts/test.sh --tests-regex SlowSoak --verbose

conformance: stock stock-arm64 mainline-x86_64 mainline-arm64
conformance: all test-programs ## Run perf's own tests on each preset and kernel, and write the table
	build/tests/x86_64/conformance
	cp build/conformance/conformance.rst Documentation/softpmu/

proofs: all $(MAINLINE_BUILDS) mainline-perf test-programs ## Run each mainline patch's test without and with the patches, and write the table
	build/tests/x86_64/proofs
	cp build/proofs/mainline-proofs.rst Documentation/softpmu/

bench: all stock stock-qemu mainline-arm64 ## Measure the drivers' cost and the model's speed
	scripts/build-tools.sh x86_64 'Building the benchmark' bench-programs
	scripts/build-tools.sh arm64 'Building the arm64 benchmark' bench-programs
	set -f && build/tests/x86_64/bench $$BENCH

accuracy: x86_64 ## Compare the model's cycles with this machine's
	scripts/build-tools.sh x86_64 'Building the comparison' accuracy
	set -f && build/tests/x86_64/accuracy $$ACCURACY

kunit: all ## Run the KUnit suites in guests
	scripts/kunit.sh --cpu zen4
	scripts/kunit.sh --cpu neoverse-v3

lint: all test-programs ## Run the linters alone
	scripts/test.sh --label-regex lint

# Under sudo, a build would start again in root's own cache.
install: $(if $(and $(SUDO_USER),$(wildcard build/lib/softpmu/arm64/root)),,all) ## Copy the product to PREFIX, by default /usr/local
	scripts/install.sh $@

dist: all ## Pack the product, with its libraries, as a tarball in build/
	scripts/install.sh $@

deb: all ## Pack it as a Debian package in build/
	scripts/install.sh $@

series: $(if $(filter mainline,$(BASE)),mainline-source,linux-source) ## Export the kernel patches to build/series/, or mainline's with BASE=mainline
	case $$BASE in \
	'' | 6.12) scripts/series.sh ;; \
	mainline) scripts/mainline-series.sh ;; \
	*) echo "error: BASE is '$$BASE', and must be 6.12 or mainline" >&2 && exit 1 ;; \
	esac

hardware-test: packages ## Run the known-answer tests on this machine's own PMU
	scripts/build-tools.sh $$(uname -m | sed s/aarch64/arm64/) 'Building the tests' guest_tests workload
	scripts/hardware-test.sh

stock: stock-x86_64 ## Build the same x86 kernel without our patches

update: packages ## Move the pins to Debian's newest packages, if the patches apply and build
	scripts/update.sh

archive: packages ## Save the pinned packages in build/archive/, for SOFTPMU_ARCHIVE
	scripts/archive.sh build/archive

clean: ## Remove this checkout's build directory
	rm -rf build

clean-cache: ## Empty the cache that all checkouts share
	scripts/clean-cache.sh

help: ## List these targets
	sed -nE 's/^([a-z-]+):.*## (.*)/\1|\2/p' Makefile | \
		while IFS='|' read -r name text; do printf '  make %-14s %s\n' "$$name" "$$text"; done

packages:
	scripts/packages.sh $(PACKAGE_LISTS)

linux-source: packages
	scripts/fetch.sh linux

qemu-source: packages
	scripts/fetch.sh qemu
	scripts/fetch.sh meson

root-source: packages
	scripts/fetch.sh root

newest-perf newest-rr mainline-source: packages
	scripts/fetch.sh $@

x86_64: kernel qemu perf tools $(call in_use,x86_64)

kernel: linux-source
	scripts/build-kernel.sh x86_64 ours

stock-x86_64: kernel
	scripts/build-kernel.sh x86_64 stock

options-off: kernel
	scripts/build-kernel.sh x86_64 options-off

perf: linux-source
	scripts/build-perf.sh x86_64

qemu: qemu-source
	scripts/build-qemu.sh x86_64

stock-qemu: qemu-source
	scripts/build-qemu.sh x86_64 stock

tools: qemu
	scripts/build-tools.sh x86_64 'Building the model and the runner' all

arm64: kernel-arm64 qemu-arm64 perf-arm64 tools-arm64 root-arm64 $(call in_use,arm64)

kernel-arm64: linux-source
	scripts/build-kernel.sh arm64 ours

stock-arm64: kernel-arm64
	scripts/build-kernel.sh arm64 stock

perf-arm64: linux-source root-source
	scripts/build-perf.sh arm64

qemu-arm64: qemu
	scripts/build-qemu.sh arm64

tools-arm64: packages
	scripts/build-tools.sh arm64 "Building the arm64 guest's init" all

root-arm64: root-source
	scripts/build-root.sh

full-x86_64 full-arm64: linux-source
	scripts/build-kernel.sh $(@:full-%=%) full

debug-x86_64 debug-arm64: linux-source
	scripts/build-kernel.sh $(@:debug-%=%) debug

mainline-x86_64 mainline-arm64: packages
	scripts/fetch.sh $@
	scripts/build-mainline.sh $(@:mainline-%=%)

mainline-ours-x86_64 mainline-ours-arm64: mainline-source
	scripts/build-kernel.sh $(@:mainline-ours-%=%) mainline-ours

mainline-stock-x86_64 mainline-stock-arm64: mainline-stock-%: mainline-ours-%
	scripts/build-kernel.sh $* mainline-stock

mainline-perf: mainline-source root-source
	for arch in x86_64 arm64; do \
		scripts/build-perf.sh $$arch mainline-stock && scripts/build-perf.sh $$arch mainline-ours || exit; \
	done

test-programs: tools tools-arm64
	scripts/build-tools.sh x86_64 'Building the tests' test-programs
	scripts/build-tools.sh arm64 'Building the arm64 tests' test-programs
	scripts/build-tools.sh sanitized 'Building the fuzzers' test-programs
