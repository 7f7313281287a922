#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    adb_fuzz::damaged_file(input);
});
