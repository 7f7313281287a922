//! Passing signals on to the program, each once, and stopping when it does.

use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::Signal::{self, *};
use nix::sys::signal::{SigSet, SigmaskHow, raise};
use rustix::process::{Pid, WaitOptions, getpgid, getpgrp, kill_process, waitpid};

use super::Ending;
use super::spawn::spawn;
use super::witness::Witness;
use crate::record::program::Program;

const RELAYED: [Signal; 12] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU];

/// What a terminal sends to the whole group. Without a witness, these are taken to have come from there.
const FROM_TERMINAL: [Signal; 6] = [SIGINT, SIGQUIT, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU];

/// What stops a job, as Ctrl-Z does.
const SUSPENDING: [Signal; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];

/// Runs a program to its end. The relayed signals stay blocked afterwards, so that none cuts adb's closing work short.
pub fn run(program: &Program) -> io::Result<Ending> {
    // Blocking, unlike a handler, leaves what the program inherits alone: an ignored SIGHUP under nohup, say.
    let awaited = SigSet::from_iter(RELAYED) | SIGCHLD;
    let inherited = awaited.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let pid = spawn(program, inherited)?;
    // While SIGCHLD is ignored, a child's status is thrown away.
    signal_hook::flag::register(SIGCHLD as i32, Default::default())?;
    let mut relay = Relay { pid, witness: Witness::start(pid), sent_to_group: SigSet::empty(), suspending: false };
    // The other end of a pipe must notice when the program closes it. At worst, it does when adb ends.
    let _ = release_streams();
    loop {
        match waitpid(Some(pid), WaitOptions::NOHANG | WaitOptions::UNTRACED)? {
            None => relay.pass_on(awaited.wait()?),
            Some((_, status)) => match status.stopping_signal() {
                Some(signal) => relay.stop_too(signal.try_into()?)?,
                None => return Ok(Ending(ExitStatus::from_raw(status.as_raw()))),
            },
        }
    }
}

fn release_streams() -> io::Result<()> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&nothing)?;
    Ok(rustix::stdio::dup2_stdout(&nothing)?)
}

struct Relay {
    pid: Pid,
    witness: Option<Witness>,
    /// What the witness has seen and this process has yet to take.
    sent_to_group: SigSet,
    /// Whether the job has been asked to stop.
    suspending: bool,
}

impl Relay {
    fn ask_witness(&mut self) {
        // Pending signals cannot be cleared, so a fresh witness takes over first.
        let seen = std::mem::replace(&mut self.witness, Witness::start(self.pid)).and_then(Witness::into_signals);
        self.sent_to_group.extend(&seen.unwrap_or_else(|| SigSet::from_iter(FROM_TERMINAL)));
    }

    fn pass_on(&mut self, signal: Signal) {
        if signal == SIGCHLD {
            return;
        }
        self.suspending = signal != SIGCONT && (self.suspending || SUSPENDING.contains(&signal));
        self.ask_witness();
        let has_it = self.sent_to_group.contains(signal) && getpgid(Some(self.pid)) == Ok(getpgrp());
        self.sent_to_group.remove(signal);
        if let Some(signal) = rustix::process::Signal::from_named_raw(signal as i32).filter(|_| !has_it) {
            // It fails only if the program has just ended, which the next turn finds.
            let _ = kill_process(self.pid, signal);
        }
    }

    /// Stops until the job is continued, since a shell watches adb and not the program.
    fn stop_too(&self, signal: Signal) -> io::Result<()> {
        // Whoever sent SIGSTOP to the program alone, such as a profiler, will not continue adb.
        if signal != SIGSTOP || self.suspending {
            raise(signal)?;
            SigSet::from(signal).thread_unblock()?;
            SigSet::from(signal).thread_block()?;
        }
        Ok(())
    }
}
