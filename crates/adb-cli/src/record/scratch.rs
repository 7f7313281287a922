//! Where `adb record` keeps its temporary files.

use std::path::PathBuf;
use std::{env, io};

/// A folder for temporary files in which nobody else can create any.
///
/// A process that outlives `adb record` keeps the bootstrap's folder on its `PYTHONPATH`. If another user could create
/// that folder again, their `sitecustomize` would run.
pub fn private_folder() -> io::Result<PathBuf> {
    let temporary = std::path::absolute(env::temp_dir())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};
        let is_shared = |folder: &std::fs::Metadata| folder.mode() & 0o022 != 0;
        if is_shared(&temporary.metadata()?) {
            let user = rustix::process::geteuid().as_raw();
            let own = temporary.join(format!("adb-timetravel-{user}"));
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&own)?;
            let found = own.symlink_metadata()?;
            if found.uid() != user || is_shared(&found) {
                return Err(io::Error::other(format!("others can write to {}", own.display())));
            }
            return Ok(own);
        }
    }
    Ok(temporary)
}
