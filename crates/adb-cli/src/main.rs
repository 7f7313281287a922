//! The `adb` binary, which needs Python only to record.

fn main() {
    std::process::exit(adb_cli::run(std::env::args_os().skip(1).collect(), None));
}
