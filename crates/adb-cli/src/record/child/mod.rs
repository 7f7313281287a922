//! Running the program as if adb did not stand between it and its caller, and ending as it did.

mod relay;
mod spawn;
mod witness;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{Resource, Rlimit, setrlimit};

pub use self::relay::run;

/// How the program ended.
#[derive(Clone, Copy)]
pub struct Ending(pub ExitStatus);

impl Ending {
    /// Its exit status, or minus the signal that killed it.
    pub fn exit_code(self) -> i32 {
        if let Some(signal) = self.0.signal() {
            return -signal;
        }
        self.0.code().unwrap_or(1)
    }

    /// Dies of the same signal, so that a shell's loop stops at Ctrl-C, or returns the status to exit with.
    pub fn imitate(self) -> i32 {
        if let Some(signal) = self.0.signal() {
            // adb's core must not be dumped over the program's.
            if setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).is_ok() {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            return 128 + signal;
        }
        self.exit_code()
    }
}
