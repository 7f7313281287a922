//! The reading side of the SQLite file. Nothing leaves here unchecked.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit as SqliteLimit;
use rusqlite::{Connection, OpenFlags, Row, ToSql};

use super::allowance::Allowance;
use super::catalog::Catalog;
use crate::ChunkSummary;
use crate::codec::summary;
use crate::error::{Cause, Fault};
use crate::store::limits::{self, Limit};
use crate::store::packing::{Unpacker, unpacked_size};
use crate::store::seal::{Seal, Table};
use crate::store::{rows, schema};

#[derive(Clone, Copy)]
pub enum Column {
    Steps,
    Heap,
    Events,
}

impl Column {
    fn query_and_limit(self) -> (&'static str, Limit) {
        match self {
            Self::Steps => ("SELECT steps FROM chunks WHERE id = ?", limits::STEP_BYTES),
            Self::Heap => ("SELECT heap FROM chunks WHERE id = ?", limits::BLOCK_BYTES),
            Self::Events => ("SELECT events FROM chunks WHERE id = ?", limits::EVENT_BYTES),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    /// Taking turns with a writer, and refusing a file that has a hot journal.
    Locking,
    /// The file as it is, without locks or a look at anything beside it.
    Alone,
}

pub struct Database {
    pub allowance: Allowance,
    connection: Connection,
    unpacker: RefCell<Unpacker>,
    /// The file's length, and SQLite's count of its changes, when it was opened.
    bytes: usize,
    version: i64,
    /// The size that its limits grow with. Padding that an archive packs away earns nothing.
    stored: usize,
}

impl Database {
    /// Opens the file at an absolute path, and reads its index. `packed` is the size of the archive that held it.
    pub fn open(path: &Path, access: Access, packed: Option<u64>) -> Result<(Self, Catalog), Fault> {
        let mut connection = connect(path, access)?;
        // One transaction, in case the trace is still being written.
        connection.execute_batch("BEGIN")?;
        check_schema(&mut connection)?;
        let bytes = usize::try_from(path.metadata()?.len())?;
        // SQLite fills up a last page that was cut.
        if pragma(&connection, "page_count")? * pragma(&connection, "page_size")? > bytes.try_into()? {
            return Err(Fault::new("its last page is cut"));
        }
        // Pages that form a ring could make a cell longer than its file.
        connection.set_limit(SqliteLimit::SQLITE_LIMIT_LENGTH, bytes.try_into().unwrap_or(i32::MAX))?;
        let stored = packed.map_or(Ok(bytes), usize::try_from)?;
        let (allowance, version) = (Allowance::for_file(stored), pragma(&connection, "data_version")?);
        let database = Self { allowance, connection, unpacker: RefCell::default(), bytes, version, stored };
        let catalog = database.catalog()?;
        Ok((database, catalog))
    }

    /// Ends the transaction before it unpacks anything, so that a writer does not wait for that.
    fn catalog(&self) -> Result<Catalog, Fault> {
        let mut seal = Seal::default();
        let mut metadata = self.rows(&mut seal, Table::Metadata, rows::to_metadata)?;
        let spans = self.rows(&mut seal, Table::Spans, rows::to_span)?;
        let sources = self.rows(&mut seal, Table::Sources, rows::to_source)?;
        let frames = self.rows(&mut seal, Table::Summaries, |row| Ok(row.get::<_, Vec<u8>>(1)?))?;
        if seal != Seal::load(&self.connection)? {
            return Err(Fault::new("its index fails its check"));
        }
        self.connection.execute_batch("COMMIT")?;

        let (mut summaries, mut index_bytes) = (Vec::new(), 0);
        for frame in frames {
            let bytes = self.unpack(&frame?, limits::SUMMARY_BYTES)?;
            let summary = summary::decode(&bytes)?;
            index_bytes += bytes.len() + summary.footprint();
            limits::INDEX_BYTES.given(self.stored.saturating_mul(2)).check(index_bytes)?;
            summaries.push(summary);
        }
        Catalog::new(
            metadata.pop().ok_or_else(|| Fault::new("it has no metadata"))??,
            spans.into_iter().collect::<Result<_, _>>()?,
            sources.into_iter().collect::<Result<_, _>>()?,
            summaries,
        )
    }

    /// A row that does not parse keeps its fault for later: only the seal tells damage from a newer adb's words.
    fn rows<T>(
        &self,
        seal: &mut Seal,
        table: Table,
        parse: impl Fn(&Row<'_>) -> Result<T, Fault>,
    ) -> Result<Vec<Result<T, Fault>>, Fault> {
        let mut room = self.bytes;
        seal.read_all(&self.connection, table, |row| {
            let cells = (0..row.as_ref().column_count()).flat_map(|column| row.get_ref(column));
            let bytes = cells.map(|cell| cell.as_bytes().map_or(0, <[u8]>::len)).sum();
            room = room.checked_sub(bytes).ok_or_else(|| Fault::new("its rows overlap"))?;
            Ok(parse(row))
        })
    }

    /// Checks everything that opening did not.
    pub fn verify(&self, catalog: &Catalog) -> Result<(), Fault> {
        for (index, summary) in catalog.summaries.iter().enumerate() {
            for column in [Column::Steps, Column::Heap, Column::Events] {
                unpacked_size(&self.stored_column(index, summary, column)?, column.query_and_limit().1)?;
            }
        }
        let mut hashes: BTreeSet<_> = catalog.sources.iter().filter_map(|source| source.blob).collect();
        // Damage can hide a row from the table or from its index. The limit ends a tree that shares its pages.
        for query in ["SELECT hash FROM blobs NOT INDEXED LIMIT ?", "SELECT hash FROM blobs ORDER BY hash LIMIT ?"] {
            let most = i64::try_from(self.bytes / blake3::OUT_LEN)?;
            for hash in self.connection.prepare(query)?.query_map([most], |row| row.get(0))? {
                hashes.insert(hash?);
            }
        }
        hashes.iter().try_for_each(|hash| self.blob(hash, limits::BLOCK_BYTES).map(drop))
    }

    pub fn column(&self, chunk: usize, summary: &ChunkSummary, column: Column) -> Result<Vec<u8>, Fault> {
        self.unpack(&self.stored_column(chunk, summary, column)?, column.query_and_limit().1)
    }

    pub fn blob(&self, hash: &[u8; 32], limit: Limit) -> Result<Vec<u8>, Fault> {
        let frame = self.cell("SELECT data FROM blobs WHERE hash = ?", hash)?;
        match self.unpack(&frame, limit) {
            Ok(bytes) if blake3::hash(&bytes) == *hash => Ok(bytes),
            Err(fault @ Fault(_, Cause::Limit)) => Err(fault),
            _ => Err(Fault::new("a stored text fails its check")),
        }
    }

    /// What looks like damage is none if the file was written to meanwhile, as when its secrets are scrubbed.
    pub fn explain(&self, fault: Fault) -> Fault {
        let has_changed = || pragma(&self.connection, "data_version").is_ok_and(|version| version != self.version);
        if fault.1 == Cause::Damage && has_changed() { Fault(fault.0, Cause::Changed) } else { fault }
    }

    fn stored_column(&self, chunk: usize, summary: &ChunkSummary, column: Column) -> Result<Vec<u8>, Fault> {
        let frame = self.cell(column.query_and_limit().0, i64::try_from(chunk)?)?;
        if blake3::hash(&frame) != *summary.checks[column as usize] {
            return Err(Fault::new(format!("chunk {chunk} fails its check")));
        }
        Ok(frame)
    }

    fn cell(&self, query: &str, key: impl ToSql) -> Result<Vec<u8>, Fault> {
        /// What SQLite's locks and its search cost.
        const QUERY_WORK: usize = 8 << 10;
        let cell: Vec<u8> = self.connection.prepare_cached(query)?.query_row([key], |row| row.get(0))?;
        self.allowance.spend(QUERY_WORK + cell.len())?;
        Ok(cell)
    }

    fn unpack(&self, frame: &[u8], limit: Limit) -> Result<Vec<u8>, Fault> {
        self.allowance.spend(unpacked_size(frame, limit)?)?;
        self.unpacker.borrow_mut().unpack(frame)
    }
}

fn connect(path: &Path, access: Access) -> Result<Connection, Fault> {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}"));
    let uri = format!("file:{}?immutable={}", String::from_iter(escaped), matches!(access, Access::Alone));
    let connection = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.execute_batch("PRAGMA cell_size_check = ON")?;
    Ok(connection)
}

/// SQLite parses a file's whole schema before its first query, so that is done on a short leash.
fn check_schema(connection: &mut Connection) -> Result<(), Fault> {
    const LONGEST_DEFINITION: i32 = 16 << 10;
    /// Enough for a hundred tables.
    const INSTRUCTIONS: i32 = 1000;
    connection.set_limit(SqliteLimit::SQLITE_LIMIT_LENGTH, LONGEST_DEFINITION)?;
    connection.progress_handler(INSTRUCTIONS, Some(|| true))?;
    schema::check(connection).map_err(|fault| match fault {
        Fault(detail, Cause::Damage) => Fault::new(format!("its schema is not adb's: {detail}")),
        fault => fault,
    })?;
    Ok(connection.progress_handler(0, None::<fn() -> bool>)?)
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}
