//! The folders outside which nothing is read.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::error::{Error, Result};

/// How many entries a search for traces looks at.
const MOST_ENTRIES: usize = 100_000;
const WITHOUT_TRACES: [&str; 4] = ["node_modules", "site-packages", "target", "__pycache__"];

/// The folders whose traces may be read.
pub struct Folders(Vec<PathBuf>);

impl Folders {
    /// Fails if one of them is no folder.
    pub fn new(folders: &[PathBuf]) -> io::Result<Self> {
        let real = |folder: &PathBuf| {
            let real = folder.canonicalize().and_then(|real| fs::read_dir(&real).map(|_| real));
            real.map_err(|cause| io::Error::other(format!("cannot read {}: {cause}; give a folder", folder.display())))
        };
        folders.iter().map(real).collect::<io::Result<_>>().map(Self)
    }

    /// The real path of a file within them. What is outside gets the same answer whether or not it exists.
    pub(crate) fn resolve(&self, name: &str) -> Result<PathBuf> {
        let is_within = |path: &PathBuf| self.0.iter().any(|folder| path.starts_with(folder)) && path.is_file();
        self.0.iter().filter_map(|folder| folder.join(name).canonicalize().ok()).find(is_within).ok_or_else(|| {
            Error::Refused(format!(
                "there is no file {name} under {self}, and no other folder may be read; `overview` without a trace lists those there"
            ))
        })
    }

    /// The traces within them, the newest first. Links are not followed.
    pub(crate) fn traces(&self) -> Vec<(PathBuf, u64)> {
        let (mut unsearched, mut found, mut allowance) = (self.0.clone(), Vec::new(), MOST_ENTRIES);
        while let Some(folder) = unsearched.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(allowance) {
                allowance -= 1;
                let (path, Ok(file)) = (entry.path(), entry.metadata()) else { continue };
                if file.is_dir() && may_have_traces(&path) {
                    unsearched.push(path);
                } else if file.is_file() && path.extension().is_some_and(|extension| extension == "adb") {
                    found.push((Reverse(file.modified().unwrap_or(SystemTime::UNIX_EPOCH)), path, file.len()));
                }
            }
        }
        found.sort();
        found.dedup();
        found.into_iter().map(|(_, path, size)| (path, size)).collect()
    }
}

impl std::fmt::Display for Folders {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&Vec::from_iter(self.0.iter().map(|folder| folder.to_string_lossy())).join(" or "))
    }
}

fn may_have_traces(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !WITHOUT_TRACES.contains(&&*name) && !name.starts_with('.')
}
