//! Running the program so that signals reach it, and ending as it did.

use std::io;
use std::process::{Command, ExitStatus};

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
            use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
            // Most other signals would dump adb's core over the program's.
            if [SIGHUP, SIGINT, SIGKILL, SIGTERM].contains(&signal) {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            return 128 + signal;
        }
        self.exit_code()
    }
}

/// Runs a program to its end. Ctrl-C and Ctrl-\ reach it from the terminal; other signals are passed on.
#[cfg(unix)]
pub fn run(command: &mut Command) -> io::Result<Ending> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    const FORWARDED: [i32; 4] = [SIGTERM, SIGHUP, SIGUSR1, SIGUSR2];

    // The handlers come second so that the child inherits any signal that is ignored, as under nohup.
    let mut child = command.spawn()?;
    let mut signals = signal_hook::iterator::Signals::new(FORWARDED.iter().chain(&[SIGCHLD, SIGINT, SIGQUIT]))?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Ending(status));
        }
        let received = signals.wait().filter(|signal| FORWARDED.contains(signal));
        for signal in received.filter_map(Signal::from_named_raw) {
            // It fails only if the child has just ended, which the next turn finds.
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}

/// Runs a program to its end. Ctrl-C reaches it from the console.
#[cfg(not(unix))]
pub fn run(command: &mut Command) -> io::Result<Ending> {
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    command.status().map(Ending)
}
