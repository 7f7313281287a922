//! Choosing where a trace goes without losing what is there.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::store::{format_of, journal_of};
use crate::{Error, Result};

/// Checks that a trace can be created at `path`, and frees the name.
///
/// An earlier trace is renamed to the next free `STEM.N.adb`, which is returned. Any other file is refused.
pub fn make_room(path: &Path) -> Result<Option<PathBuf>> {
    let unwritable = |cause: io::Error| Error::Unwritable { path: path.into(), cause: cause.to_string() };
    if path.symlink_metadata().is_err() {
        fs::File::create_new(path).and_then(|_| fs::remove_file(path)).map_err(unwritable)?;
        return Ok(None);
    }
    if !matches!(format_of(path), Ok(Some(_))) {
        return Err(Error::Occupied { path: path.into() });
    }
    let kept = reserve_numbered(path).map_err(unwritable)?;
    fs::rename(path, &kept).map_err(unwritable)?;
    // A killed recording may need its journal, and the new trace must not inherit it.
    match fs::rename(journal_of(path), journal_of(&kept)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unwritable(error)),
        _ => Ok(Some(kept)),
    }
}

/// Creates the first free numbered name, so that two recorders cannot both choose it.
fn reserve_numbered(path: &Path) -> io::Result<PathBuf> {
    let mut number = 1_u64;
    loop {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{number}."));
        name.push(path.extension().unwrap_or("adb".as_ref()));
        let candidate = path.with_file_name(name);
        match fs::File::create_new(&candidate) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            result => return result.map(|_| candidate),
        }
    }
}
