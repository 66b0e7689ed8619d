//! What the driver must know of Clang's options. The lists follow clang/Driver/Options.td.

/// Options whose value is the next argument.
const SEPARATE: &str = "\
    --CLASSPATH --analyzer-output --assert --bootclasspath --classpath --config --define-macro --dyld-prefix \
    --encoding --extdirs --for-linker --force-link --imacros --include --include-directory \
    --include-directory-after --include-prefix --include-with-prefix --include-with-prefix-after \
    --include-with-prefix-before --language --library-directory --mhwdiv --no-system-header-prefix --output \
    --output-class-directory --param --prefix --print-file-name --print-prog-name --resource --rtlib \
    --serialize-diagnostics --specs --std --stdlib --sysroot --system-header-prefix --undefine-macro --vfsoverlay \
    -A -B -D -F -G -I -L -MF -MJ -MQ -MT -T -U -V -Xanalyzer -Xassembler -Xclang -Xcuda-fatbinary -Xcuda-ptxas \
    -Xlinker -Xopenmp-target -Xpreprocessor -alias_list -allowable_client -arch -arch_only \
    -arcmt-migrate-report-output -b -bundle_loader -ccc-arcmt-migrate -ccc-gcc-name -ccc-install-dir \
    -ccc-objcmt-migrate -client_name -compatibility_version -current_version -cxx-isystem -darwin-target-variant \
    -darwin-target-variant-triple -dependency-dot -dependency-file -dsym-dir -dumpdir -dylib_file \
    -dylinker_install_name -e -exported_symbols_list -fdebug-compilation-dir -filelist -fmodule-implementation-of \
    -fmodules-user-build-path -fnew-alignment -force_load -framework -ftrapv-handler -gen-cdb-fragment-path \
    -iapinotes-modules -idirafter -iframework -iframeworkwithsysroot -imacros -image_base -imultilib -include \
    -include-pch -init -install_name -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix \
    -iwithprefixbefore -iwithsysroot -l -lazy_framework -lazy_library -meabi -mllvm -mmlir -module-dependency-dir \
    -mthread-model -multiply_defined -o -object-file-name -pagezero_size -resource-dir -rpath \
    -serialize-diagnostics -specs -stdlib++-isystem -target -u -umbrella -undefined -unexported_symbols_list \
    -vfsoverlay -weak_framework -weak_library -working-directory -x -z";

/// Options that make Clang answer a question and exit, whatever else is on the command line.
const QUERIES: &str = "\
    --version -dumpmachine -dumpversion --help -help --help-hidden --autocomplete -print-diagnostic-options \
    -print-effective-triple -print-file-name -print-libgcc-file-name -print-multi-directory -print-multi-lib \
    -print-prog-name -print-resource-dir -print-runtime-dir -print-search-dirs -print-target-triple -print-targets";

/// Options that stop Clang before it generates code.
const ANALYSIS_MODES: &str = "\
    -E --preprocess -M --dependencies -MM --user-dependencies --driver-mode=cpp -fsyntax-only --analyze \
    -module-file-info -verify-pch -extract-api";

/// Options that stop Clang before it makes a program or a shared library.
const COMPILE_MODES: &str = "\
    -c --compile -S --assemble --precompile -emit-ast -fmodule-header -fmodule-header=user -fmodule-header=system \
    --emit-static-lib";

const HEADER_EXTENSIONS: &str = "h H hh hpp hxx";
const SOURCE_EXTENSIONS: &str = "c i C cc CC cp cpp CPP cxx CXX c++ C++ ii cppm";

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

pub fn takes_value(option: &str) -> bool {
    listed(SEPARATE, option)
        || ["-Xarch_", "-Xoffload-linker", "-Xopenmp-target="].iter().any(|prefix| option.starts_with(prefix))
}

pub fn is_query(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or(option);
    listed(QUERIES, name) || (name.starts_with("--print-") && listed(QUERIES, &name[1..]))
}

pub fn stops_before_code(option: &str) -> bool {
    listed(ANALYSIS_MODES, option)
}

pub fn stops_before_link(option: &str) -> bool {
    listed(COMPILE_MODES, option)
}

/// Whether Clang precompiles this input, given the last `-x`, instead of handing it to the linker.
pub fn is_header(path: &str, language: Option<&str>) -> bool {
    match language {
        Some(language) => language.ends_with("-header"),
        None => path.rsplit_once('.').is_some_and(|(_, extension)| listed(HEADER_EXTENSIONS, extension)),
    }
}

/// Whether this input is C or C++, given the last `-x`.
pub fn is_source(path: &str, language: Option<&str>) -> bool {
    match language {
        Some(language) => listed("c c++ cpp-output c++-cpp-output c++-module", language),
        None => path.rsplit_once('.').is_some_and(|(_, extension)| listed(SOURCE_EXTENSIONS, extension)),
    }
}
