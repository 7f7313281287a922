//! Getting from a path to a database, without changing or adding anything in the trace's folder.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::archive;
use super::catalog::Catalog;
use super::database::{Access, Database};
use crate::error::{Cause, Fault};
use crate::store::header::Header;
use crate::store::{beside, journal_of, private_folder};
use crate::{Error, FORMAT, Result};

pub fn open(path: &Path) -> Result<(Database, Catalog)> {
    open_as(path, path, None)
}

/// Opens `file`, and blames `path`. If that is the archive that the file came out of, `packed` is its size.
fn open_as(path: &Path, file: &Path, packed: Option<u64>) -> Result<(Database, Catalog)> {
    let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
    let header = Header::of(file).map_err(unreadable)?;
    let found = file.metadata().map_err(unreadable)?.len();
    let truncated = |expected| Error::Truncated { path: path.into(), found, expected };
    match header {
        // The unpacked file has no name once it is open.
        Header::Archive(kind) => open_as(path, &archive::unpack(path, kind, found)?.file, Some(found)),
        Header::Foreign(what) => Err(Error::NotATrace { path: path.into(), what }),
        Header::Cut => Err(truncated(None)),
        Header::Trace { format: FORMAT, bytes, is_wal } => {
            // SQLite looks for a journal beside the file that a link leads to.
            let real = file.canonicalize().map_err(unreadable)?;
            // The header is ahead of the length during any commit, so that alone is no reason to refuse.
            load(path, &real, is_wal, packed).map_err(|error| match error {
                Error::Damaged { .. } if found < bytes => truncated(Some(bytes)),
                error => error,
            })
        }
        Header::Trace { format: 0, .. } => Err(Fault::new("it states no format").blame(path)),
        Header::Trace { format, .. } => Err(Error::UnknownFormat { path: path.into(), found: format }),
    }
}

fn load(path: &Path, real: &Path, is_wal: bool, packed: Option<u64>) -> Result<(Database, Catalog)> {
    let blame = |fault: Fault| fault.blame(path);
    let journal = journal_of(real);
    // SQLite would make files beside a WAL, believe any that it finds, and wait on a pipe in the journal's place.
    let is_wal = is_wal || beside(real, "-wal").exists();
    if packed.is_none() && !is_wal && journal.metadata().ok().is_none_or(|journal| journal.is_file()) {
        match Database::open(real, Access::Locking, packed) {
            Err(Fault(_, Cause::Changed)) => {}
            outcome => return outcome.map_err(blame),
        }
    }
    let alone = Database::open(real, Access::Alone, packed);
    if !journal.is_file() {
        return alone.map_err(blame);
    }
    // Nothing ties a journal to its file, so a sound file is not put at the mercy of a stray one.
    if let Ok((database, catalog)) = alone
        && database.verify(&catalog).is_ok()
    {
        return Ok((database, catalog));
    }
    // The writer died in a commit. Undoing that is a write, so it happens in a copy, which has no name once it is open.
    let unrecovered = |cause| Error::Unrecovered { path: path.into(), cause };
    let folder = private_folder().map_err(unrecovered)?;
    let copy = folder.path().join("recovered.adb");
    let copied = copy_with_journal(real, &copy).map_err(unrecovered)?;
    roll_back(&copy, copied).and_then(|()| Database::open(&copy, Access::Alone, packed)).map_err(blame)
}

/// Returns how many bytes there are in both. `fs::copy` would carry over permissions that may be read-only.
fn copy_with_journal(from: &Path, to: &Path) -> io::Result<u64> {
    /// With the file's own size, more than a journal of every page takes.
    const JOURNAL_SLACK: u64 = 64 << 20;
    let bytes = io::copy(&mut File::open(from)?, &mut File::create_new(to)?)?;
    let mut journal = File::create_new(journal_of(to))?;
    let journal_bytes = io::copy(&mut File::open(journal_of(from))?.take(2 * bytes + JOURNAL_SLACK), &mut journal)?;
    // A journal's last bytes can name a super-journal, which SQLite would read and delete. Now they are not its last.
    journal.write_all(&[0])?;
    Ok(bytes + journal_bytes)
}

fn roll_back(copy: &Path, copied: u64) -> Result<(), Fault> {
    let connection = Connection::open_with_flags(std::path::absolute(copy)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // Any read rolls back, and this one does not parse the schema.
    connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
    if copy.metadata()?.len() > copied {
        return Err(Fault::new("the -journal file beside it does not fit it"));
    }
    Ok(())
}
