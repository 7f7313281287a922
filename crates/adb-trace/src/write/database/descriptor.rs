//! Telling whether a descriptor's number still stands for the same file. A daemon closes all that it inherits.

use std::fs::File;
use std::path::PathBuf;

pub struct Descriptor {
    link: PathBuf,
    file: (u64, u64),
}

#[cfg(unix)]
impl Descriptor {
    /// Closes the file, and remembers the number that it had.
    pub fn of(file: File) -> Option<Self> {
        let link = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file)).into();
        Some(Self { link, file: identity(&file.metadata().ok()?) })
    }

    pub fn is_intact(&self) -> bool {
        self.link.metadata().is_ok_and(|now| identity(&now) == self.file)
    }
}

#[cfg(unix)]
fn identity(file: &impl std::os::unix::fs::MetadataExt) -> (u64, u64) {
    (file.dev(), file.ino())
}

#[cfg(not(unix))]
impl Descriptor {
    pub fn of(_: File) -> Option<Self> {
        None
    }

    pub fn is_intact(&self) -> bool {
        true
    }
}
