//! The loader on programs of our own, cut short and changed at random. fuzz/run.sh goes further.

#[path = "../../binary/tests/support/damage.rs"]
mod damage;

use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;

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

proptest! {
    #![proptest_config(damage::seeded(3000))]

    #[test]
    fn a_changed_program_is_rewritten_or_refused_in_one_line(
        sample in any::<Index>(),
        patches in damage::any_patches(8, &[]),
    ) {
        let bytes = damage::damaged(sample.get::<Vec<u8>>(&*SAMPLES), &patches);
        if let Err(refusal) = rewrite::try_bytes(&bytes) {
            prop_assert!(!refusal.to_string().contains(char::is_control));
        }
    }
}
