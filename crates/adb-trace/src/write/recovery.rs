//! Tidying up after a writer that died.

use std::fs;
use std::path::Path;

use rusqlite::TransactionBehavior;

use super::database::connect;
use super::unwritable;
use crate::Result;
use crate::error::Fault;
use crate::store::journal_of;

/// Rolls back a commit that a trace's process died in, so that the file stands without its journal.
///
/// If that was the first commit, the file is empty and no trace, and is removed.
pub fn recover(path: &Path) -> Result<()> {
    tidy(path).map_err(unwritable(path))
}

fn tidy(path: &Path) -> Result<(), Fault> {
    let journal = journal_of(path);
    if path.exists() && journal.exists() {
        let mut connection = connect(path)?;
        // Taking the lock plays the journal back. One that is left after that had not yet changed the file.
        let _lock = connection.transaction_with_behavior(TransactionBehavior::Exclusive)?;
        if journal.exists() {
            fs::remove_file(journal)?;
        }
    }
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
        fs::remove_file(path)?;
    }
    Ok(())
}
