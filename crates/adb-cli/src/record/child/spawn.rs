//! Starting the program with a chosen signal mask, which `std::process::Command` cannot do.

use std::ffi::{CString, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn};
use nix::sys::signal::SigSet;
use nix::sys::signal::Signal::{SIGPIPE, SIGXFSZ};
use rustix::process::Pid;

use crate::record::program::Program;

pub const SHELL: &str = "/bin/sh";

pub fn spawn(program: &Program, blocked: SigSet) -> io::Result<Pid> {
    let mut attributes = PosixSpawnAttr::init()?;
    attributes.set_sigmask(&blocked)?;
    // The runtimes of Python and Rust ignore these before adb can see what its caller wanted.
    attributes.set_sigdefault(&(SIGPIPE | SIGXFSZ))?;
    attributes.set_flags(PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF)?;
    let variables = program.environment.iter().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
    let variables = variables.map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let start = |path: &Path, words: &[OsString]| -> io::Result<_> {
        let words = words.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        Ok(posix_spawn(path, &PosixSpawnFileActions::init()?, &attributes, &words, &variables)?)
    };
    let pid = match start(&program.path, &program.words) {
        // A file without `#!` is a shell script, as it is to a shell.
        Err(error) if error.raw_os_error() == Some(Errno::ENOEXEC as i32) => {
            start(SHELL.as_ref(), &[&[SHELL.into(), program.path.clone().into()], &program.words[1..]].concat())
        }
        started => started,
    };
    Pid::from_raw(pid?.as_raw()).ok_or_else(|| io::Error::other("the new process has no id"))
}
