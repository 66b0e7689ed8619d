# `make` builds the toolchain in build/. The other targets first install what this machine lacks.
BUILD := build
CLANG_VERSION := 19
NEWEST_CLANG_VERSION := 22
LLVM := /usr/lib/llvm-$(CLANG_VERSION)
PYTHON := python3
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
PREFIX ?= /usr/local
LIT := $(PYTHON) $(LLVM)/build/utils/lit/lit.py --succinct --verbose
TESTS_ON_KEYS = $(shell grep -rlE --exclude-dir=Inputs --exclude-dir=support 'RUN:.*%on-keys' tests)
MONITORED_SUITES := $(addprefix tests/,ordinary faults data guard isolation domains)
MONITORED_SAMPLE := faults/(after-fork|in-a-thread|vtable)|processes/(fork-in|frequent|setuid)|isolation/pages|domains/guard\.test
NEWEST_CLANG_SUITES := $(addprefix tests/,faults ordinary composition data guard private)
NEWEST_GLIBC_SUITES := $(addprefix tests/ordinary/,c mixing processes) tests/private/libc
CARGO_FLAGS := --locked --target-dir $(BUILD)/cargo
CMAKE := cmake -G Ninja --log-level=WARNING --no-warn-unused-cli -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
	-DCMAKE_C_COMPILER=$(LLVM)/bin/clang -DCMAKE_CXX_COMPILER=$(LLVM)/bin/clang++

# scripts/setup.sh links Debian's Rust here when the one on PATH is missing or too old.
export PATH := $(CURDIR)/$(BUILD)/rust:$(PATH)

.PHONY: all tools-present headers runtime commands setup ready demo test corpus sweep bench lint test-newest-clang clean \
	test-newest-glibc install uninstall deb test-install
.NOTPARALLEL:

all: tools-present headers runtime plugin-$(CLANG_VERSION) commands

tools-present:
	@scripts/setup.sh --check

headers:
	mkdir -p $(BUILD)/include
	cp -pRu include/bailey $(BUILD)/include

runtime: $(BUILD)/runtime/build.ninja
	ninja -C $(<D)

$(BUILD)/runtime/build.ninja:
	$(CMAKE) -S runtime -B $(@D) -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$(CURDIR)/$(BUILD)/lib" \
		-DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$(CURDIR)/$(BUILD)/lib"

plugin-%: $(BUILD)/plugin-%/build.ninja
	ninja -C $(<D)

.PRECIOUS: $(BUILD)/plugin-%/build.ninja
$(BUILD)/plugin-%/build.ninja:
	$(CMAKE) -S compiler -B $(@D) -DBAILEY_LLVM=/usr/lib/llvm-$* \
		-DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$(CURDIR)/$(BUILD)/lib/bailey"

commands:
	env cargo build --release $(CARGO_FLAGS)
	install -C -D -t $(BUILD)/bin $(BUILD)/cargo/release/bailey $(BUILD)/cargo/release/bailey-cc
	install -C $(BUILD)/cargo/release/bailey-cxx $(BUILD)/bin/bailey-c++

setup:
	scripts/setup.sh build

# It builds nothing, so that `sudo make install` leaves no files of root's in build/.
install:
	packaging/install.sh "$$DESTDIR" "$(PREFIX)"

uninstall:
	packaging/install.sh --remove "$$DESTDIR" "$(PREFIX)"

deb: setup all
	scripts/setup.sh deb
	packaging/deb.sh $(BUILD)/deb

demo: setup all
	scripts/setup.sh demo
	$(PYTHON) -m examples.demo

ready: setup
	scripts/setup.sh test
	$(MAKE) all

test: ready
	env cargo test --release $(CARGO_FLAGS)
	$(LIT) tests
	$(LIT) --param guard=stores tests/ordinary
	@# A processor without protection keys has just used the emulator for these.
	if grep -qw ospke /proc/cpuinfo; then $(LIT) --param emulated=1 $(TESTS_ON_KEYS); fi
	$(PYTHON) -m tests.faults.matrix
	$(LIT) --param run=all --filter='$(MONITORED_SAMPLE)' $(MONITORED_SUITES)
	$(PYTHON) -m corpus --quick
	$(PYTHON) -m corpus --run all nginx lua
	$(PYTHON) -m corpus --quick --toolchain private
	$(PYTHON) -m corpus.debian
	$(PYTHON) -m corpus.smap
	$(PYTHON) -m examples.checked_auth
	$(PYTHON) -m examples.domains
	$(PYTHON) -m examples.private_password
	$(AS_ROOT) $(PYTHON) -m corpus.sweep --again --require-pass popt
	$(AS_ROOT) $(PYTHON) -m corpus.sweep.replacing popt

corpus: ready
	scripts/setup.sh corpus
	$(PYTHON) -m corpus --toolchain bailey --toolchain bailey-split --toolchain bailey-guard
	$(PYTHON) -m corpus --large
	$(LIT) --param guard=all tests/ordinary
	$(PYTHON) -m corpus --toolchain private --toolchain private-O0
	$(PYTHON) -m corpus.debian --full
	$(PYTHON) -m corpus.smap --full
	$(PYTHON) -m examples.checked_auth --full
	$(PYTHON) -m examples.domains --full
	$(PYTHON) -m examples.private_nginx
	$(PYTHON) -m examples.private_ldap
	$(LIT) --param run=all $(MONITORED_SUITES)
	$(BUILD)/bin/bailey run $(PYTHON) -m tests.faults.matrix
	$(PYTHON) -m corpus --run all
	$(PYTHON) -m examples.domains --run all

# PACKAGES names any of Debian's source packages; the default is corpus/sweep/packages.txt.
sweep: ready
	$(AS_ROOT) $(PYTHON) -m corpus.sweep $(PACKAGES)
	$(if $(PACKAGES),,$(AS_ROOT) $(PYTHON) -m corpus.sweep.replacing)

bench: ready
	$(PYTHON) -m bench

lint: setup all
	scripts/setup.sh lint
	scripts/lint.sh

test-newest-clang: ready
	scripts/setup.sh newest-clang
	$(MAKE) plugin-$(NEWEST_CLANG_VERSION)
	$(LIT) --param clang=$(NEWEST_CLANG_VERSION) $(NEWEST_CLANG_SUITES)
	BAILEY_CLANG=clang-$(NEWEST_CLANG_VERSION) $(PYTHON) -m tests.faults.matrix

test-newest-glibc: ready
	scripts/setup.sh --newest-glibc
	$(LIT) --param glibc=newest $(NEWEST_GLIBC_SUITES)

test-install: ready
	tests/install/from-clone.sh

clean:
	rm -rf $(BUILD)
