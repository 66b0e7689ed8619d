//! Command lines in, Clang's arguments out. tests/cli runs the same driver against a real Clang.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::flags::{Guard, Returns};
use super::invocation::{Invocation, Job};
use super::{Error, additions, response_file};
use crate::toolchain::{Clang, Installation};

fn parse(line: &str) -> Result<Invocation, Error> {
    Invocation::parse(line.split_whitespace().map(OsString::from).collect())
}

#[track_caller]
fn assert_job(job: Job, lines: &[&str]) {
    for line in lines {
        assert_eq!(parse(line).unwrap().job, job, "{line}");
    }
}

#[test]
fn questions_and_commands_without_input_are_left_alone() {
    assert_job(Job::PassThrough, &["", "-v", "-O2 -shared", "--version a.c", "-m32 -dumpmachine", "-v -o a.c", "--"]);
    assert_job(Job::PassThrough, &["-print-file-name=libc.a -lm", "--print-prog-name ld a.c", "-E -MF a.d", "a.c -o"]);
}

#[test]
fn only_a_final_link_gets_the_runtime() {
    assert_job(Job::Compile, &["-c a.c", "a.c -S", "-E -", "-M a.c", "-MM a.c", "-fsyntax-only a.c", "-r a.o"]);
    assert_job(Job::Compile, &["a.o -Xlinker -r", "a.o -Wl,-x,--relocatable", "a.h", "-x c++-header a.c", "-c -- a.c"]);
    assert_job(Job::LinkDynamic, &["a.c", "-MD a.c", "-lmain", "-Wl,--version", "-xc a.h", "a.h a.c", "-x c -"]);
    assert_job(Job::LinkDynamic, &["-xc-header a -x none a.o", "-shared -static a.o", "-static-libgcc a.o"]);
    assert_job(Job::LinkStatic, &["-static a.o", "--static a.o", "-static-pie a.o"]);
}

#[test]
fn a_link_is_static_if_the_linker_is_left_searching_archives() {
    for option in ["-static", "--static", "-Bstatic", "-dn", "-non_shared", "-Bstatic,--push-state,-dy,--pop-state"] {
        assert_job(Job::LinkStatic, &[&format!("a.o -Wl,{option}")]);
    }
    assert_job(Job::LinkStatic, &["-Xlinker -static a.o", "-static a.o -Wl,-Bdynamic -lz -Wl,-Bstatic"]);
    assert_job(Job::LinkDynamic, &["a.o -Wl,-Bstatic -lz -Wl,-Bdynamic", "a.o -Wl,--push-state,-static,--pop-state"]);
    assert_job(Job::LinkDynamic, &["-shared a.o -Wl,-static", "a.o -Wl,-shared,-static", "a.o -Wl,-soname,-static"]);
}

#[test]
fn values_and_inputs_are_not_mistaken_for_options() {
    assert_job(Job::LinkDynamic, &["a.c -o -c", "a.c -MT -E", "a.c -Xlinker -E", "a.c -Wl,-S,-M", "a.c -I -static"]);
    assert_job(Job::LinkDynamic, &["-- -c", "a.c -o -m32", "a.c -o -fbailey-x", "a.c -Wl,-soname,-r", "a.c -o --"]);
    assert_job(Job::LinkDynamic, &["a.c -Xarch_device -c", "a.c -print-rocm-search-dirs"]);
}

#[test]
fn the_last_target_and_sanitizer_flags_decide() {
    for line in ["-m32", "-m64 -mx32", "--target=aarch64-linux-gnu", "-target x86_64-w64-mingw32"] {
        assert!(matches!(parse(&format!("-c a.c {line}")), Err(Error::UnsupportedTarget(_))), "{line}");
        assert_job(Job::PassThrough, &[&format!("-E a.c {line}")]);
    }
    for line in ["-fsanitize=undefined,address", "-fno-sanitize=all -fsanitize=kcfi"] {
        assert!(matches!(parse(&format!("a.o {line}")), Err(Error::ConflictingSanitizer(_))), "{line}");
    }
    assert_job(Job::LinkDynamic, &["a.c -m32 -m64", "a.c --target=x86_64-linux", "a.c -target i686-pc-linux-gnu -m64"]);
    assert_job(Job::LinkDynamic, &["a.c -fsanitize=undefined", "a.c -fsanitize=thread -fno-sanitize=thread"]);
}

#[test]
fn the_last_return_mode_wins_and_ignore_lists_add_up() {
    let flags = parse("-fbailey-returns=split -fbailey-ignore=a=b -fbailey-returns=exact -fbailey-ignore=c");
    let flags = flags.unwrap().flags;
    assert_eq!(flags.returns, Returns::Exact);
    assert_eq!(flags.ignore_lists, ["a=b", "c"].map(std::path::PathBuf::from));
}

#[test]
fn the_last_guard_wins_and_needs_exact_returns() {
    for (line, guard) in [
        ("-fbailey-guard", Guard::Stores),
        ("-fbailey-guard=all -fbailey-guard=stores", Guard::Stores),
        ("-fbailey-returns=split -fbailey-guard=all -fbailey-returns=exact", Guard::All),
    ] {
        let flags = parse(line).unwrap().flags;
        assert_eq!((flags.guard, flags.returns), (Some(guard), Returns::Exact), "{line}");
    }
    for line in ["-fbailey-guard -fbailey-returns=split", "-fbailey-returns=split -fbailey-guard=all"] {
        assert!(matches!(parse(line), Err(Error::GuardWithSplitStack)), "{line}");
    }
    for line in ["-fbailey-guard=", "-fbailey-guard=loads"] {
        assert!(matches!(parse(line), Err(Error::ParseGuard(_))), "{line}");
    }
}

#[test]
fn weakening_keywords_are_found_in_every_spelling() {
    for line in ["-z lazy", "-Wl,-z,lazy", "-Wl,-zlazy", "-Xlinker -z -Xlinker lazy", "-Wl,-z -Wl,lazy -z lazy"] {
        assert_eq!(parse(&format!("a.o {line}")).unwrap().linker.weakening_keywords, ["lazy"], "{line}");
    }
    assert!(parse("-c a.c -z norelro").unwrap().linker.weakening_keywords.is_empty());
}

fn any_word() -> impl Strategy<Value = OsString> {
    let known = "-c -E -o -x c -- - a.c a.h -static -shared -r -Xlinker -Wl,-r -z lazy -m32 -fbailey-returns=exact";
    prop_oneof![
        3 => select(known.split(' ').collect::<Vec<_>>()).prop_map(OsString::from),
        1 => vec(select(b"-=,\\'\" \t\r\nax\x1b\xff".to_vec()), 0..8).prop_map(OsString::from_vec),
        1 => vec(1u8.., 0..8).prop_map(|tail| OsString::from_vec([b"-fbailey-", &tail[..]].concat())),
    ]
}

fn without_additions(arguments: &[OsString]) -> Vec<OsString> {
    let mut inside = false;
    let kept = arguments.iter().filter(|&word| {
        let is_addition = inside || word == "--start-no-unused-arguments";
        inside = is_addition && word != "--end-no-unused-arguments";
        !is_addition
    });
    kept.cloned().collect()
}

fn empty_installation() -> tempfile::TempDir {
    let prefix = tempfile::tempdir().unwrap();
    fs::create_dir_all(prefix.path().join("lib/bailey")).unwrap();
    for file in ["lib/bailey/plugin-19.so", "lib/bailey/libbailey.so", "lib/libbailey.so", "lib/libbailey.a"] {
        fs::write(prefix.path().join(file), "").unwrap();
    }
    prefix
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn clang_gets_every_argument_in_order_or_the_user_gets_one_line(words in vec(any_word(), 0..8)) {
        let prefix = empty_installation();
        let clang = Clang { path: "clang".into(), version: 19 };
        match Invocation::parse(words.clone()) {
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            Ok(invocation) => {
                let arguments = additions::clang_arguments(&invocation, &Installation::at(prefix.path()), &clang)?;
                let for_clang = |mut words: Vec<OsString>| {
                    words.retain(|word| !word.as_encoded_bytes().starts_with(b"-fbailey-"));
                    words
                };
                prop_assert_eq!(for_clang(without_additions(&arguments)), for_clang(words));
                prop_assert!(arguments.ends_with(&invocation.trailing_inputs));
            }
        }
    }

    #[test]
    fn a_shortened_command_line_expands_to_itself(mut words in vec(any_word(), 0..8)) {
        words.push("x".repeat(70_000).into());
        let short = response_file::shorten(words.clone())?;
        prop_assert!(short.words.iter().all(|word| word.len() < 32));
        prop_assert_eq!(response_file::expand(short.words.clone())?, words);
    }
}
