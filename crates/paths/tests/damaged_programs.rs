//! The loader on programs of our own, cut short and changed at random. fuzz/run.sh goes further.

use std::process::Command;
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

static SAMPLES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/paths");
    let commands = ["gcc ordinary/jumps.c", "gcc -fno-pie -no-pie ordinary/jumps.c", "g++ ordinary/exceptions.cpp"];
    commands.map(|command| {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("program");
        // Without padding, most changes hit something that is parsed.
        let script = format!("{command} -O2 -s -w -IInputs -Wl,-z,noseparate-code,-z,norelro -o \"$0\"");
        assert!(Command::new("sh").args(["-c", &script]).arg(&output).current_dir(tests).status().unwrap().success());
        std::fs::read(output).unwrap()
    })
});

#[test]
fn a_whole_program_is_accepted_and_a_truncated_one_refused() {
    for sample in SAMPLES.iter() {
        rewrite::try_bytes(sample).unwrap();
        for length in 0..sample.len() {
            assert!(rewrite::try_bytes(&sample[..length]).is_err(), "{length} of {} bytes", sample.len());
        }
    }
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
    fn a_changed_program_is_rewritten_or_refused_in_one_line(
        sample in any::<Index>(),
        patches in vec((any::<Index>(), any_patch()), 1..9),
    ) {
        let mut bytes = sample.get(&*SAMPLES).clone();
        for (position, patch) in patches {
            let start = position.index(bytes.len() / patch.len()) * patch.len();
            bytes[start..][..patch.len()].copy_from_slice(&patch);
        }
        if let Err(refusal) = rewrite::try_bytes(&bytes) {
            prop_assert!(!refusal.to_string().contains(char::is_control));
        }
    }
}
