# SPDX-License-Identifier: GPL-2.0-only
# The entry points. Each script decides by content whether it has anything to do.

# Independent steps overlap, so that one's serial stretches leave no core idle.
MAKEFLAGS += --jobs=4 --no-builtin-rules
.SILENT:

# Through the environment only, so that no character of a path means anything to the shell.
export LINUX_SRC QEMU_SRC SOFTPMU_CACHE SOFTPMU_CACHE_MB JOBS

PACKAGE_LISTS := configs/packages-build.txt \
	$(if $(filter test test-full lint,$(MAKECMDGOALS)),configs/packages-test.txt)

.PHONY: all demo test test-full kunit lint stock update clean clean-cache help
.PHONY: packages linux-source qemu-source kernel qemu perf tools test-programs

# Once the stock kernel exists, it is kept in step with ours.
all: kernel qemu perf tools $(if $(wildcard build/lib/softpmu/x86_64/stock),stock) ## Build build/bin/softpmu and all that it needs

demo: all ## Profile a real program, and print perf mem's report
	scripts/demo.sh

test: all stock test-programs ## Run the linters, unit tests, KUnit and guest tests
	scripts/test.sh --label-exclude slow

test-full: all stock test-programs ## Run the slow tests as well
	scripts/test.sh

kunit: all ## Run the KUnit suites in a guest
	scripts/kunit.sh

lint: all test-programs ## Run the linters alone
	scripts/test.sh --label-regex lint

stock: kernel ## Build the same kernel without our patches
	scripts/build-kernel.sh stock

update: packages ## Move to Debian's newest sources, for the next build
	for name in linux qemu meson; do scripts/fetch.sh --update $$name || exit; done

clean: ## Remove this checkout's build directory
	rm -rf build

clean-cache: ## Empty the cache that all checkouts share
	scripts/clean-cache.sh

help: ## List these targets
	sed -nE 's/^([a-z-]+):.*## (.*)/\1|\2/p' Makefile | \
		while IFS='|' read -r name text; do printf '  make %-12s %s\n' "$$name" "$$text"; done

packages:
	scripts/packages.sh $(PACKAGE_LISTS)

linux-source: packages
	scripts/fetch.sh linux

qemu-source: packages
	scripts/fetch.sh qemu
	scripts/fetch.sh meson

kernel: linux-source
	scripts/build-kernel.sh ours

perf: linux-source
	scripts/build-perf.sh

qemu: qemu-source
	scripts/build-qemu.sh

tools: qemu
	scripts/build-tools.sh 'Building the model and the runner' all

test-programs: tools
	scripts/build-tools.sh 'Building the tests' test-programs
