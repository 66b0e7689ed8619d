//! `inspect` on files of our own: whole, cut short and changed at random.

#[path = "../../binary/tests/support/damage.rs"]
mod damage;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use bailey::inspect::{Error, Report, Status, Summary, inspect_bytes};
use bailey::text::to_json;
use bailey::toolchain::{Clang, Installation};
use binary::SearchPaths;
use proptest::prelude::*;
use proptest::sample::Index;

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
        assert!(to_json(&report).contains(r"f\u001b\u009b"));
        let keys = report.members.first().map_or(&report.key_instructions, |member| &member.key_instructions);
        let keys = keys.iter().flat_map(|keys| &keys.places).map(|place| (&place.instruction[..], place.intended));
        assert_eq!(keys.collect::<Vec<_>>(), [("wrpkru", Some(true)), ("xrstor64", Some(false))]);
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

#[test]
fn a_summary_from_before_guard_is_refused() {
    let mut object = SAMPLES[0].clone();
    let field = object.windows(7).position(|bytes| bytes == b"\"guard\"").unwrap();
    object[field + 1] = b'_';
    assert!(matches!(inspect(&object), Err(Error::IncompleteSummary)));
}

/// A library of nothing but executable segments, each an address and a range of `code`.
fn library_of(segments: &[(u64, std::ops::Range<u64>)], code: &[u8]) -> Vec<u8> {
    const CODE_OFFSET: u16 = 4096;
    let mut file = SAMPLES[2][..64].to_vec();
    file[40..48].fill(0); // No section headers,
    file[60..64].fill(0);
    file[56] = segments.len().try_into().unwrap(); // and only our segments.
    for (address, range) in segments {
        let (offset, size) = (u64::from(CODE_OFFSET) + range.start, range.end - range.start);
        let executable_load = 5 << 32 | 1;
        file.extend([executable_load, offset, *address, 0, size, size, 4096].into_iter().flat_map(u64::to_le_bytes));
    }
    file.resize(CODE_OFFSET.into(), 0);
    [&file, code].concat()
}

#[test]
fn a_sequence_can_span_segments_that_adjoin() {
    let code = [&[0; 4095][..], b"\x0f\x01\xef"].concat();
    for (second_address, count) in [(0x2000, 1), (0x3000, 0)] {
        let report = inspect(&library_of(&[(0x1000, 0..4096), (second_address, 4096..4098)], &code)).unwrap();
        assert_eq!(report.key_instructions.unwrap().count, count);
    }
}

#[test]
fn a_flood_of_sequences_is_counted_and_not_all_listed() {
    let report = inspect(&library_of(&[(0x1000, 0..60_000)], &b"\x0f\x01\xef".repeat(20_000))).unwrap();
    assert!(report.to_string().ends_with("and 19990 more in sample; see --json\n"));
    let keys = report.key_instructions.unwrap();
    assert_eq!((keys.count, keys.places.len()), (20_000, 10_000));
}

#[test]
fn impossible_segments_are_an_error() {
    let problem = |segments: &[_]| inspect(&library_of(segments, &[0; 60_000])).unwrap_err().to_string();
    assert!(problem(&vec![(0x1000, 0..60_000); 2]).contains("overlap"));
    assert!(problem(&[(u64::MAX - 4095, 0..60_000)]).contains("cannot be mapped"));
}

proptest! {
    #![proptest_config(damage::seeded(3000))]

    #[test]
    fn a_changed_file_gives_clean_text_or_one_line(
        sample in any::<Index>(),
        patches in damage::any_patches(4, &[]),
    ) {
        let bytes = damage::damaged(sample.get::<Vec<u8>>(&*SAMPLES), &patches);
        match inspect(&bytes) {
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            Ok(report) => {
                let text = format!("{report}{}", Summary(&report));
                prop_assert!(text.split('\n').all(|line| !line.contains(char::is_control)));
                prop_assert!(to_json(&report).is_ascii());
                serde_json::from_str::<serde_json::Value>(&to_json(&report))?;
            }
        }
    }
}
