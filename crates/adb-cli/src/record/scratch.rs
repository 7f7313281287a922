//! Where `adb record` keeps its temporary files.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{env, io};

/// A folder for temporary files in which nobody else can create any.
///
/// A process that outlives `adb record` keeps the bootstrap's folder on its `PYTHONPATH`. If another user could create
/// that folder again, their `sitecustomize` would run.
pub fn private_folder() -> io::Result<PathBuf> {
    let temporary = std::path::absolute(env::temp_dir())?;
    if temporary.metadata()?.mode() & 0o022 == 0 { Ok(temporary) } else { adb_link::own_folder(&temporary) }
}
