//! Running the program as if adb did not stand between it and its caller, and ending as it did.

#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod spawn;
#[cfg(unix)]
mod witness;

use std::process::ExitStatus;

#[cfg(unix)]
pub use self::relay::run;

/// How the program ended.
#[derive(Clone, Copy)]
pub struct Ending(ExitStatus);

impl Ending {
    /// Its exit status, or minus the signal that killed it.
    pub fn exit_code(self) -> i32 {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&self.0) {
            return -signal;
        }
        self.0.code().unwrap_or(1)
    }

    /// Dies of the same signal, so that a shell's loop stops at Ctrl-C, or returns the status to exit with.
    pub fn imitate(self) -> i32 {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&self.0) {
            use rustix::process::{Resource, Rlimit, setrlimit};
            // adb's core must not be dumped over the program's.
            if setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).is_ok() {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            return 128 + signal;
        }
        self.exit_code()
    }
}

/// Runs a program to its end. Ctrl-C reaches it from the console.
#[cfg(not(unix))]
pub fn run(program: &super::program::Program) -> std::io::Result<Ending> {
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    std::process::Command::new(&program.path).args(&program.words[1..]).envs(&program.environment).status().map(Ending)
}
