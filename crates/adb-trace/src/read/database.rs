//! The reading side of the SQLite file. Nothing leaves here unchecked.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::catalog::Catalog;
use crate::ChunkSummary;
use crate::error::Fault;
use crate::store::journal_of;
use crate::store::packing::Unpacker;
use crate::store::rows;
use crate::store::seal::{Seal, Table};

#[derive(Clone, Copy)]
pub enum Column {
    Steps,
    Heap,
    Events,
}

pub struct Database {
    connection: Connection,
    unpacker: RefCell<Unpacker>,
    _recovered_copy: Option<TempDir>,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        match connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY) {
            Ok(connection) => Ok(Self { connection, unpacker: RefCell::default(), _recovered_copy: None }),
            // The writer died in a commit. Rolling that back is a write, so it happens in a private copy.
            Err(_) if journal_of(path).is_file() => {
                let folder = TempDir::new()?;
                let copy = folder.path().join("recovered.adb");
                // `fs::copy` would carry over permissions that may be read-only.
                for (from, to) in [(path.to_owned(), copy.clone()), (journal_of(path), journal_of(&copy))] {
                    std::io::copy(&mut fs::File::open(from)?, &mut fs::File::create_new(to)?)?;
                }
                let connection = connect(&copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
                Ok(Self { connection, unpacker: RefCell::default(), _recovered_copy: Some(folder) })
            }
            Err(fault) => Err(fault),
        }
    }

    pub fn catalog(&self) -> Result<Catalog, Fault> {
        // One transaction, in case the trace is still being written.
        let database = self.connection.unchecked_transaction()?;
        let mut seal = Seal::default();
        let mut metadata = seal.read_all(&database, Table::Metadata, rows::to_metadata)?;
        let spans = seal.read_all(&database, Table::Spans, rows::to_span)?;
        let sources = seal.read_all(&database, Table::Sources, rows::to_source)?;
        let packed: Vec<Vec<u8>> = seal.read_all(&database, Table::Summaries, |row| Ok(row.get(1)?))?;
        if seal != Seal::load(&database)? {
            return Err(Fault::new("its index fails its check"));
        }
        let metadata = metadata.pop().ok_or_else(|| Fault::new("it has no metadata"))?;
        let summaries = packed.iter().map(|frame| Ok(rmp_serde::from_slice(&self.unpack(frame)?)?));
        Catalog::new(metadata, spans, sources, summaries.collect::<Result<_, Fault>>()?)
    }

    pub fn column(&self, chunk: usize, summary: &ChunkSummary, column: Column) -> Result<Vec<u8>, Fault> {
        let query = match column {
            Column::Steps => "SELECT steps FROM chunks WHERE id = ?",
            Column::Heap => "SELECT heap FROM chunks WHERE id = ?",
            Column::Events => "SELECT events FROM chunks WHERE id = ?",
        };
        let frame: Vec<u8> =
            self.connection.prepare_cached(query)?.query_row([i64::try_from(chunk)?], |row| row.get(0))?;
        if blake3::hash(&frame) != *summary.checks[column as usize] {
            return Err(Fault(format!("chunk {chunk} fails its check")));
        }
        self.unpack(&frame)
    }

    pub fn blob(&self, hash: &[u8; 32]) -> Result<Vec<u8>, Fault> {
        let frame: Vec<u8> = self
            .connection
            .prepare_cached("SELECT data FROM blobs WHERE hash = ?")?
            .query_row([hash], |row| row.get(0))?;
        let bytes = self.unpack(&frame)?;
        if blake3::hash(&bytes) != *hash {
            return Err(Fault::new("a stored text fails its check"));
        }
        Ok(bytes)
    }

    fn unpack(&self, frame: &[u8]) -> Result<Vec<u8>, Fault> {
        self.unpacker.borrow_mut().unpack(frame)
    }
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, Fault> {
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    // A view in a table's place could run a query of the sender's choosing.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.execute_batch("PRAGMA cell_size_check = ON; SELECT 1 FROM seal WHERE 0")?;
    Ok(connection)
}
