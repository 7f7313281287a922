//! Getting from a path to a database, without changing or adding anything in the trace's folder.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::catalog::Catalog;
use super::database::{Access, Database};
use crate::error::{Cause, Fault};
use crate::store::header::Header;
use crate::store::{beside, journal_of};
use crate::{Error, FORMAT, Result};

pub fn open(path: &Path) -> Result<(Database, Catalog)> {
    let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
    let header = Header::of(path).map_err(unreadable)?;
    let found = path.metadata().map_err(unreadable)?.len();
    let truncated = |expected| Error::Truncated { path: path.into(), found, expected };
    match header {
        Header::Foreign(what) => Err(Error::NotATrace { path: path.into(), what }),
        Header::Cut => Err(truncated(None)),
        Header::Trace { format: FORMAT, bytes, is_wal } => {
            // SQLite looks for a journal beside the file that a link leads to.
            let real = path.canonicalize().map_err(unreadable)?;
            // The header is ahead of the length during any commit, so that alone is no reason to refuse.
            load(path, &real, is_wal).map_err(|error| match error {
                Error::Damaged { .. } if found < bytes => truncated(Some(bytes)),
                error => error,
            })
        }
        Header::Trace { format: 0, .. } => Err(Fault::new("it states no format").blame(path)),
        Header::Trace { format, .. } => Err(Error::UnknownFormat { path: path.into(), found: format }),
    }
}

fn load(path: &Path, real: &Path, is_wal: bool) -> Result<(Database, Catalog)> {
    let blame = |fault: Fault| fault.blame(path);
    let journal = journal_of(real);
    // SQLite would make files beside a WAL, believe any that it finds, and wait on a pipe in the journal's place.
    let is_wal = is_wal || beside(real, "-wal").exists();
    if !is_wal && journal.metadata().ok().is_none_or(|journal| journal.is_file()) {
        match Database::open(real, Access::Locking) {
            Err(Fault(_, Cause::Changed)) => {}
            outcome => return outcome.map_err(blame),
        }
    }
    let alone = Database::open(real, Access::Alone);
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
    let folder = TempDir::new().map_err(unrecovered)?;
    let copy = folder.path().join("recovered.adb");
    let copied = copy_with_journal(real, &copy).map_err(unrecovered)?;
    roll_back(&copy, copied).and_then(|()| Database::open(&copy, Access::Alone)).map_err(blame)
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
