# `make` builds the toolchain in build/. The other targets also install what this machine lacks.
BUILD := build
CLANG_VERSION := 19
LLVM = /usr/lib/llvm-$(1)
CMAKE = cmake -G Ninja --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
	-DCMAKE_C_COMPILER=$(call LLVM,$(CLANG_VERSION))/bin/clang \
	-DCMAKE_CXX_COMPILER=$(call LLVM,$(CLANG_VERSION))/bin/clang++ --no-warn-unused-cli

.PHONY: all runtime commands
all: runtime plugin-$(CLANG_VERSION) commands

runtime: $(BUILD)/runtime/build.ninja
	ninja -C $(BUILD)/runtime

$(BUILD)/runtime/build.ninja:
	$(CMAKE) -S runtime -B $(@D) -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$(CURDIR)/$(BUILD)/lib" \
		-DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$(CURDIR)/$(BUILD)/lib"

commands:
	cargo build --release --locked --target-dir $(BUILD)/cargo
	install -C -D -t $(BUILD)/bin $(BUILD)/cargo/release/bailey $(BUILD)/cargo/release/bailey-cc
	install -C $(BUILD)/cargo/release/bailey-cxx $(BUILD)/bin/bailey-c++

plugin-%: $(BUILD)/plugin-%/build.ninja
	ninja -C $(<D)

.PRECIOUS: $(BUILD)/plugin-%/build.ninja
$(BUILD)/plugin-%/build.ninja:
	$(CMAKE) -S compiler -B $(@D) -DBAILEY_LLVM=$(call LLVM,$*) \
		-DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$(CURDIR)/$(BUILD)/lib/bailey"
