//! Whatever the bytes, `bailey verify` must give a verdict or refuse them in one line.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match verify::verify(bytes) {
        Ok(report) => assert!(report.checked_functions > 0 || !report.rejections.is_empty()),
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
});
