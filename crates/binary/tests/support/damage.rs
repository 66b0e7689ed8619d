//! Seeded damage to a file, for the tests of each crate that reads one.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Where, and the bytes to put there.
pub type Patch = (Index, Vec<u8>);

/// `PROPTEST_CASES` asks for a longer run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Each is a few random bytes, an extreme word, or one of the words that mean something to the reader.
pub fn any_patches(most: usize, special_words: &[u64]) -> impl Strategy<Value = Vec<Patch>> + use<> {
    let words = [&[0, 1, u64::from(u32::MAX), 1 << 63, u64::MAX - 7, u64::MAX], special_words].concat();
    let bytes = prop_oneof![vec(any::<u8>(), 1..3), select(words).prop_map(|word| word.to_le_bytes().to_vec())];
    vec((any::<Index>(), bytes), 1..=most)
}

/// Patches are aligned to their size, and skip words of zeroes, since much of a small file is padding.
pub fn damaged(file: &[u8], patches: &[Patch]) -> Vec<u8> {
    let used: Vec<_> = (0..file.len() & !7).filter(|&at| file[at & !7..][..8] != [0; 8]).collect();
    let mut bytes = file.to_vec();
    for (position, patch) in patches {
        bytes[position.get(&used) / patch.len() * patch.len()..][..patch.len()].copy_from_slice(patch);
    }
    bytes
}
