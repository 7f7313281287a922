//! What comes back when a trace is opened again. It is kept in the user's own folder, and never in the trace.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use adb_engine::{BreakpointId, Info};
use adb_trace::Position;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub breakpoints: Vec<SavedBreakpoint>,
    /// The program's own marks that were switched off.
    pub disabled_marks: Vec<BreakpointId>,
    pub watches: Vec<String>,
    pub bookmarks: BTreeMap<Position, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedBreakpoint {
    /// The arguments of `break`.
    pub text: String,
    pub enabled: bool,
}

/// The bookmarks that were set in a recording on the full screen, with their notes.
pub fn saved_bookmarks(state_folder: &Path, info: &Info) -> io::Result<BTreeMap<Position, String>> {
    Ok(Saved::read(&Saved::path(state_folder, info))?.bookmarks)
}

impl Saved {
    /// The file for a recording, whatever its trace is called. The id is a stranger's text, so it is hashed.
    pub fn path(folder: &Path, info: &Info) -> PathBuf {
        let hash = blake3::hash(format!("{}/{}", info.id, info.part.unwrap_or(0)).as_bytes());
        folder.join("traces").join(format!("{}.json", &hash.to_hex()[..32]))
    }

    /// A file that cannot be understood is moved aside, so that the next save does not destroy it.
    pub fn read(path: &Path) -> io::Result<Self> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?,
        };
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).or_else(|error| {
            let aside = path.with_extension("damaged");
            fs::rename(path, &aside)?;
            Err(io::Error::other(format!("its file is damaged ({error}); mend {} or set it again", aside.display())))
        })
    }

    /// Writes this in place of what the same window had `before`. What else the file has is another window's, and stays.
    pub fn write_over(&self, before: &Self, path: &Path) -> io::Result<()> {
        fn merge<T: Clone + PartialEq>(now: &[T], before: &[T], mut stored: Vec<T>) -> Vec<T> {
            stored.retain(|item| !before.contains(item) && !now.contains(item));
            [now, &stored].concat()
        }
        let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(folder)?;
        let lock = fs::File::create(folder.join("lock"))?;
        lock.lock()?;
        let Self { breakpoints, disabled_marks, watches, mut bookmarks } = Self::read(path)?;
        bookmarks.retain(|position, _| !before.bookmarks.contains_key(position));
        bookmarks.extend(self.bookmarks.clone());
        let merged = Self {
            breakpoints: merge(&self.breakpoints, &before.breakpoints, breakpoints),
            disabled_marks: merge(&self.disabled_marks, &before.disabled_marks, disabled_marks),
            watches: merge(&self.watches, &before.watches, watches),
            bookmarks,
        };
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec_pretty(&merged)?)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}
