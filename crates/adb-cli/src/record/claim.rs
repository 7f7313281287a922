//! Keeping two recordings that run at once, one inside the other or side by side, from taking the same name.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

/// The sole right to a trace's name, and to the names that derive from it. It ends with this process at the latest.
pub struct Claim {
    pub trace: PathBuf,
    lock: PathBuf,
    _held: File,
}

impl Claim {
    /// Claims `wanted` or, if that is taken, the next free `STEM.N.adb`. The lock is a file in `within`.
    pub fn make(within: &Path, wanted: &Path) -> io::Result<Self> {
        let mut trace = wanted.to_owned();
        let mut numbered = (1_u64..).map(|number| beside(wanted, &number.to_string())).filter(|path| !path.exists());
        loop {
            let lock = within.join(format!("adb-{:016x}.lock", identity(&trace)?));
            let file = File::create(&lock)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => trace = numbered.next().ok_or(io::ErrorKind::AlreadyExists)?,
                // A file system without locks is no reason not to record.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(Self { trace, lock, _held: file }),
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // One that is left behind is taken over by the next recording.
        let _ = fs::remove_file(&self.lock);
    }
}

fn beside(trace: &Path, label: &str) -> PathBuf {
    trace.with_extension(label).with_added_extension(trace.extension().unwrap_or("adb".as_ref()))
}

/// The same number for every way to spell a path.
fn identity(trace: &Path) -> io::Result<u64> {
    let trace = std::path::absolute(trace)?;
    let mut hasher = DefaultHasher::new();
    (trace.parent().and_then(|folder| folder.canonicalize().ok()), trace.file_name()).hash(&mut hasher);
    Ok(hasher.finish())
}
