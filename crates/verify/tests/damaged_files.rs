//! A file of our own, cut short and changed at random. fuzz/ has the long form.

mod support;

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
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

fn any_patch() -> impl Strategy<Value = Vec<u8>> {
    let magic = 0xcc9d_17a7_e5b1_f40f;
    let extreme = select(vec![0, 1, u64::from(u32::MAX), 1 << 63, u64::MAX - 7, u64::MAX, magic]);
    prop_oneof![vec(any::<u8>(), 1..3), extreme.prop_map(|value| value.to_le_bytes().to_vec())]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(20_000, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_changed_file_gives_a_verdict_or_one_line(sample in any::<Index>(), patches in vec((any::<Index>(), any_patch()), 1..5)) {
        let mut bytes = sample.get(&*SAMPLES).clone();
        // Most of the file is padding.
        let used: Vec<_> = (0..bytes.len() - 8).filter(|&at| bytes[at & !7..][..8] != [0; 8]).collect();
        for (position, patch) in patches {
            bytes[position.get(&used) / patch.len() * patch.len()..][..patch.len()].copy_from_slice(&patch);
        }
        match verify(&bytes) {
            Ok(report) => prop_assert!(report.checked_functions > 0 || !report.rejections.is_empty()),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
