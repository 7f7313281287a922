//! Where a command's product goes: a file that appears whole or not at all, or a stream.
//!
//! The file is written without a name and gets one when it is complete. So nothing is left however the process ends,
//! and no signal handler is needed.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use same_file::Handle;

const BUFFER: usize = 64 * 1024;

/// Dropping it without [`Output::finish`] leaves whatever was at its path as it was.
pub struct Output {
    writer: BufWriter<File>,
    /// What to call it in an error.
    name: String,
    /// The name that the file gets when it is finished. A stream has none.
    destination: Option<PathBuf>,
}

impl Output {
    /// Opens `path`, or standard output for `-`. None of the `inputs` and no other trace is ever replaced.
    pub fn create(path: &Path, inputs: &[&Path]) -> anyhow::Result<Self> {
        Self::replacing(path, inputs, |_| false)
    }

    /// The same, but it does replace an archive of a trace that `is_own` knows for the command's earlier product.
    pub fn replacing(path: &Path, inputs: &[&Path], is_own: fn(&Path) -> bool) -> anyhow::Result<Self> {
        let is_dash = path == Path::new("-");
        let name = if is_dash { "standard output".into() } else { path.display().to_string() };
        let unwritable = |cause| unwritable(&name, &cause);
        let existing = path.metadata().ok().filter(|_| !is_dash);
        if existing.as_ref().is_some_and(fs::Metadata::is_dir)
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            bail!("{name} is a folder; give the name of a file to write");
        }

        // Only files are compared, because opening a named pipe would block.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let target = if is_dash { Handle::stdout().ok() } else { handle(path) };
        if target.is_some() && inputs.iter().any(|input| handle(input) == target) {
            bail!("{name} is the trace that is being read, so it was left alone; choose another output path");
        }
        if !is_dash && matches!(adb_trace::format_of(path), Ok(Some(_))) {
            bail!("{name} is an adb trace, so it was left alone; choose another output path");
        }
        if !is_dash && !is_own(path) && adb_trace::may_hold_a_trace(path) {
            bail!("{name} is an archive that may hold an adb trace, so it was left alone; choose another output path");
        }

        // `/dev/stdout` may lead to a file that the shell opened, which must be written where the shell left off.
        let (file, destination) = match Handle::stdout() {
            Ok(stdout) if is_dash || target.as_ref() == Some(&stdout) => (stdout.as_file().try_clone(), None),
            Err(error) if is_dash => (Err(error), None),
            _ if existing.is_some_and(|file| !file.is_file()) => (File::options().write(true).open(path), None),
            _ => {
                // A symbolic link stays, and what it points to is replaced.
                let destination = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
                (nameless(folder_of(&destination)), Some(destination))
            }
        };
        Ok(Self { writer: BufWriter::with_capacity(BUFFER, file.map_err(unwritable)?), name, destination })
    }

    pub fn is_terminal(&self) -> bool {
        self.writer.get_ref().is_terminal()
    }

    /// Whether it is a file, as opposed to standard output, a pipe or a device.
    pub fn is_file(&self) -> bool {
        self.destination.is_some()
    }

    /// Whether what is written ends up in a file, also by way of the shell's `>`.
    pub fn is_on_disk(&self) -> bool {
        self.writer.get_ref().metadata().is_ok_and(|file| file.is_file())
    }

    /// Makes the file appear.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        let Some(destination) = &self.destination else { return Ok(()) };
        publish(self.writer.get_mut(), destination).map_err(|cause| unwritable(&self.name, &cause))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|cause| unwritable(&self.name, &cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|cause| unwritable(&self.name, &cause))
    }
}

/// The kind is kept, since a closed pipe is no failure.
fn unwritable(name: &str, cause: &io::Error) -> io::Error {
    let remedy = "choose an output path in a writable folder with free space";
    io::Error::new(cause.kind(), format!("cannot write {name}: {cause}; {remedy}"))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn nameless(folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, OFlags, open};
        // Unlike a temporary file, this has the permissions of any new file.
        if let Ok(file) = open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from_raw_mode(0o666)) {
            return Ok(file.into());
        }
    }
    tempfile::tempfile_in(folder)
}

/// Only a rename replaces a file in one step, so the file has a temporary name for a moment, in which signals wait.
fn publish(file: &mut File, destination: &Path) -> io::Result<()> {
    file.sync_data()?;
    without_signals(|| {
        let named =
            tempfile::Builder::new().prefix(".adb-").make_in(folder_of(destination), |name| give_name(file, name))?;
        if let Ok(replaced) = destination.metadata() {
            // Some file systems have no permissions to keep.
            let _ = fs::set_permissions(named.path(), replaced.permissions());
        }
        Ok(named.persist(destination)?)
    })
}

/// Links the file where the system can, and copies it elsewhere.
fn give_name(file: &mut File, name: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        use std::os::fd::AsRawFd;
        if linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
    }
    file.rewind()?;
    let mut copy = File::create_new(name)?;
    io::copy(file, &mut copy).and_then(|_| copy.sync_data()).inspect_err(|_| drop(fs::remove_file(name)))
}

/// The command's other threads never take a signal, so blocking them here holds them back from the process.
fn without_signals(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let before = nix::sys::signal::SigSet::all().thread_swap_mask(nix::sys::signal::SigmaskHow::SIG_BLOCK)?;
    let outcome = work();
    before.thread_set_mask()?;
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[test]
    fn a_file_is_replaced_only_when_it_is_finished() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let mut output = Output::create(&path, &[]).unwrap();
        output.write_all(b"new").and_then(|()| output.flush()).unwrap();
        assert_eq!((fs::read_to_string(&path).unwrap(), names(folder.path())), ("old".into(), vec!["out".into()]));
        output.finish().unwrap();
        assert_eq!((fs::read_to_string(&path).unwrap(), names(folder.path())), ("new".into(), vec!["out".into()]));
    }

    #[test]
    fn a_file_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let mut unlinked = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        unlinked.write_all(b"whole").unwrap();
        publish(&mut unlinked, &folder.path().join("out")).unwrap();
        assert_eq!(names(folder.path()), ["out"]);
        assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), "whole");
    }
}
