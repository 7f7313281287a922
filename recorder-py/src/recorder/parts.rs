//! The names of a recording's earlier files, and which of them to keep.

use std::path::{Path, PathBuf};

pub struct Parts {
    path: PathBuf,
    /// How many files may exist at once, counting the newest.
    keep: u64,
    /// The number of this recording's first part. It is above those of the parts that were there before.
    first: u64,
    /// The number that the newest file gets when it is full.
    pub next: u64,
}

impl Parts {
    pub fn new(path: PathBuf, keep: u64) -> Self {
        let first = highest_number(&path).map_or(1, |number| u64::from(number) + 1);
        Self { path, keep, first, next: first }
    }

    /// The same for another trace.
    pub fn beside(&self, path: PathBuf) -> Self {
        Self::new(path, self.keep)
    }

    /// The newest file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name for the file that is full, and the part that is then one too many.
    pub fn advance(&mut self) -> (PathBuf, Option<PathBuf>) {
        let number = self.next;
        self.next += 1;
        let surplus = self.next.checked_sub(self.keep).filter(|&surplus| surplus >= self.first);
        (self.name(number), surplus.map(|surplus| self.name(surplus)))
    }

    fn name(&self, number: u64) -> PathBuf {
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".part{number}.adb"));
        self.path.with_file_name(name)
    }
}

fn highest_number(path: &Path) -> Option<u32> {
    let prefix = format!("{}.part", path.file_stem()?.to_string_lossy());
    let number = |name: &str| name.strip_prefix(&prefix)?.strip_suffix(".adb")?.parse().ok();
    path.parent()?.read_dir().ok()?.flatten().filter_map(|entry| number(&entry.file_name().to_string_lossy())).max()
}
