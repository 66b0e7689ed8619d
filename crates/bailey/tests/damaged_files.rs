//! `inspect` on files of our own: whole, cut short and changed at random.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use bailey::inspect::{Error, Report, Status, inspect_bytes};
use bailey::toolchain::{Clang, Installation};
use binary::SearchPaths;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// marked.s as an object, an archive, a shared library and a stripped one.
static SAMPLES: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let clang = Clang::find(&Installation::locate().unwrap()).unwrap().path;
    std::fs::write(folder.path().join("marked.s"), include_str!("marked.s")).unwrap();
    let build = |program: &Path, arguments: &str, output: &str| {
        assert!(Command::new(program).args(arguments.split(' ')).current_dir(&folder).status().unwrap().success());
        std::fs::read(folder.path().join(output)).unwrap()
    };
    // Without padding, most changes hit something that is parsed.
    let link = "marked.o -shared -nostartfiles -Wl,-z,noseparate-code,-z,norelro,-rpath,$ORIGIN -o marked.so";
    [
        build(&clang, "-c marked.s", "marked.o"),
        build(Path::new("ar"), "rc marked.a marked.o", "marked.a"),
        build(&clang, link, "marked.so"),
        build(&clang, &format!("{link} -s"), "marked.so"),
    ]
});

fn inspect(bytes: &[u8]) -> Result<Report, Error> {
    static SEARCH_PATHS: LazyLock<SearchPaths> = LazyLock::new(SearchPaths::of_this_machine);
    inspect_bytes(Path::new("sample"), bytes, &SEARCH_PATHS)
}

#[test]
fn every_form_of_a_unit_gives_the_same_answer() {
    for sample in SAMPLES.iter() {
        let report = inspect(sample).unwrap();
        assert_eq!(report.status, Status::Hardened);
        assert!(report.to_string().contains(r"f\u{1b}\u{9b} (a.c:1): new-reason"));
        assert!(report.to_json().contains(r"f\u001b\u009b"));
        let protection = report.protection.unwrap();
        assert_eq!(protection.counts.exact_checks, 3);
        assert_eq!(protection.foreign_functions, Some(1));
        assert_eq!(protection.indirect_foreign_calls, 1);
        assert_eq!(protection.relaxed.iter().map(|place| &place.callee[..]).collect::<Vec<_>>(), ["unmarked", ""]);
    }
}

#[test]
fn every_truncation_is_an_error() {
    for sample in SAMPLES.iter() {
        // An archive's first eight bytes are a valid, empty archive.
        for length in (0..sample.len()).filter(|&length| length != 8) {
            assert!(inspect(&sample[..length]).is_err(), "{length} of {} bytes", sample.len());
        }
    }
}

#[test]
fn a_newer_summary_is_refused_and_not_misread() {
    let mut object = SAMPLES[0].clone();
    let field = object.windows(10).position(|bytes| bytes == b"\"format\":1").unwrap();
    object[field + 9] = b'2';
    assert!(matches!(inspect(&object), Err(Error::UnknownSummaryFormat(2))));
}

fn any_patch() -> impl Strategy<Value = Vec<u8>> {
    let extreme = select(vec![0, 1, u64::from(u32::MAX), 1 << 63, u64::MAX - 7, u64::MAX]);
    prop_oneof![vec(any::<u8>(), 1..3), extreme.prop_map(|value| value.to_le_bytes().to_vec())]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(3000, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_changed_file_gives_clean_text_or_one_line(
        sample in any::<Index>(),
        patches in vec((any::<Index>(), any_patch()), 1..5),
    ) {
        let mut bytes = sample.get(&*SAMPLES).clone();
        for (position, patch) in patches {
            let start = position.index(bytes.len() / patch.len()) * patch.len();
            bytes[start..][..patch.len()].copy_from_slice(&patch);
        }
        match inspect(&bytes) {
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            Ok(report) => {
                prop_assert!(report.to_string().split('\n').all(|line| !line.contains(char::is_control)));
                prop_assert!(report.to_json().is_ascii());
                serde_json::from_str::<serde_json::Value>(&report.to_json())?;
            }
        }
    }
}
