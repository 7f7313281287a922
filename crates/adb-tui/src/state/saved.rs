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

impl Saved {
    /// The file for a recording, whatever its trace is called. The id is a stranger's text, so it is hashed.
    pub fn path(folder: &Path, info: &Info) -> PathBuf {
        let hash = blake3::hash(format!("{}/{}", info.id, info.part.unwrap_or(0)).as_bytes());
        folder.join("traces").join(format!("{}.json", &hash.to_hex()[..32]))
    }

    /// A file that cannot be understood is moved aside, so that the next save does not destroy it.
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => {
                bytes.map_err(|error| format!("cannot read {}: {error}; check its permissions", path.display()))?
            }
        };
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).map_err(|error| {
            let aside = path.with_extension("damaged");
            let kept = if fs::rename(path, &aside).is_ok() { &aside } else { path };
            format!("the saved breakpoints are damaged ({error}); mend {} or set them again", kept.display())
        })
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}
