//! An idle process beside the program, which does two things that adb cannot.
//!
//! A signal does not say whether it was sent to one process or to its whole group. If the witness got it too, it went to
//! the group, and the program has it already. And when adb is killed outright, the witness is left to kill the program.

use std::fs;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SigSet, Signal};
use rustix::process::Pid;

use super::spawn::SHELL;

/// Nothing is ever written to its input, which ends when adb does.
const SCRIPT: &str = r#"read -r nothing; kill -s KILL "$0""#;

pub struct Witness(Child);

impl Witness {
    /// It inherits the signals that this thread blocks, so that each stays pending where it can be seen.
    pub fn start(program: Pid) -> Option<Self> {
        let mut command = Command::new(SHELL);
        command.args(["-c", SCRIPT, &program.as_raw_nonzero().to_string()]).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
    }

    /// The signals that it has been sent, if the system tells.
    pub fn into_signals(self) -> Option<SigSet> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let pending = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
        let bits = u128::from_str_radix(pending.trim(), 16).ok()?;
        Some(Signal::iterator().filter(|&signal| bits & (1 << (signal as i32 - 1)) != 0).collect())
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // This comes before its input closes, which it would take for adb's death.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
