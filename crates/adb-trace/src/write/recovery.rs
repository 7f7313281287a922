//! Tidying up after a writer that died.

use std::path::Path;
use std::{fs, io};

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::error::Fault;
use crate::store::journal_of;
use crate::{Error, Result};

/// Rolls back a commit that a trace's process died in, so that the file stands without its journal.
pub fn recover(path: &Path) -> Result<()> {
    let journal = journal_of(path);
    let roll_back = || -> Result<(), Fault> {
        let mut connection =
            Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // Taking the lock plays the journal back. One that is left after that had not yet changed the file.
        let _lock = connection.transaction_with_behavior(TransactionBehavior::Exclusive)?;
        match fs::remove_file(&journal) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    };
    if !journal.exists() {
        return Ok(());
    }
    roll_back().map_err(|fault| Error::Unwritable { path: path.into(), cause: fault.to_string() })
}
