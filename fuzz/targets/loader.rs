//! Whatever the bytes, `bailey run --paths` must rewrite them or refuse them in one line.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(refusal) = rewrite::try_bytes(bytes) {
        assert!(!refusal.to_string().contains(char::is_control));
    }
});
