//! A file of our own, cut short and changed at random. fuzz/ has the long form.

#[path = "../../binary/tests/support/damage.rs"]
mod damage;
mod support;

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use verify::verify;

static SAMPLES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    ["-Wl,-z,noseparate-code", "-Wl,-z,pack-relative-relocs,-s"].map(|flag| {
        let folder = tempfile::tempdir().unwrap();
        support::link_in(folder.path(), include_str!("support/sample.S"), &["-shared", "-nostdlib", flag])
    })
});

#[test]
fn every_truncation_is_an_error() {
    for sample in SAMPLES.iter() {
        assert!(verify(sample).unwrap().rejections.is_empty());
        assert!((0..sample.len()).all(|length| verify(&sample[..length]).is_err()));
    }
}

proptest! {
    #![proptest_config(damage::seeded(20_000))]

    #[test]
    fn a_changed_file_gives_a_verdict_or_one_line(sample in any::<Index>(), patches in damage::any_patches(4, &[abi::private::PRIVATE_MAGIC])) {
        let bytes = damage::damaged(sample.get::<Vec<u8>>(&*SAMPLES), &patches);
        match verify(&bytes) {
            Ok(report) => prop_assert!(report.checked_functions > 0 || !report.rejections.is_empty()),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
