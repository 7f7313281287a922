//! The writing side of the SQLite file.

use std::fs::OpenOptions;
use std::path::Path;

use rusqlite::{Connection, OpenFlags, params};

use super::chunk::OpenChunk;
use super::source::SourceText;
use crate::error::Fault;
use crate::store::packing::Packer;
use crate::store::seal::{Seal, Table};
use crate::store::{APPLICATION_ID, FORMAT, SCHEMA, rows};
use crate::{Error, Metadata, Result, Source, SourceId, Span, SpanId, Status};

/// Everything that a [`Log`](super::Log) gathered since the last batch. It is committed whole or not at all.
#[derive(Default)]
pub struct Batch {
    pub chunk: OpenChunk,
    pub spans: rustc_hash::FxHashMap<SpanId, Span>,
    pub sources: Vec<(SourceId, String, SourceText)>,
    pub blobs: Vec<([u8; 32], Vec<u8>)>,
    pub metadata: Metadata,
}

pub struct Database {
    connection: Connection,
    seal: Seal,
    packer: Packer,
    chunks: u32,
}

impl Database {
    /// Creates the file, which must not exist, with `first` in it.
    pub fn create(path: &Path, first: Batch) -> Result<Self, Fault> {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.open(path)?;

        let connection = open_for_writing(path)?;
        connection.execute_batch(&format!(
            "PRAGMA page_size = 2048; PRAGMA synchronous = NORMAL; BEGIN;
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; {SCHEMA}"
        ))?;
        let mut database = Self { connection, seal: Seal::default(), packer: Packer::new()?, chunks: 0 };
        database.write(first)?;
        database.commit()?;
        Ok(database)
    }

    pub fn write(&mut self, batch: Batch) -> Result<(), Fault> {
        if self.connection.is_autocommit() {
            self.connection.execute_batch("BEGIN")?;
        }
        for (id, path, text) in batch.sources {
            self.write_source(id, path, text)?;
        }
        for (hash, bytes) in &batch.blobs {
            self.write_blob(hash, bytes)?;
        }
        let mut spans = Vec::from_iter(batch.spans);
        spans.sort_unstable_by_key(|(id, _)| *id);
        for (id, span) in spans {
            self.seal.put(&self.connection, Table::Spans, &rows::from_span(id, span))?;
        }
        if !batch.chunk.is_empty() {
            self.write_chunk(batch.chunk)?;
        }
        self.seal.put(&self.connection, Table::Metadata, &rows::from_metadata(&batch.metadata)?)
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        if !self.connection.is_autocommit() {
            self.seal.save(&self.connection)?;
            self.connection.execute_batch("COMMIT")?;
        }
        Ok(())
    }

    fn write_source(&mut self, id: SourceId, path: String, text: SourceText) -> Result<(), Fault> {
        let (text, modified) = text.load();
        let mut blob = None;
        if let Some(text) = text {
            self.write_blob(blob.insert(blake3::hash(text.as_bytes()).into()), text.as_bytes())?;
        }
        self.seal.put(&self.connection, Table::Sources, &rows::from_source(id, Source { path, modified, blob }))
    }

    fn write_blob(&mut self, hash: &[u8; 32], bytes: &[u8]) -> Result<(), Fault> {
        if !self.connection.prepare_cached("SELECT 1 FROM blobs WHERE hash = ?")?.exists([hash])? {
            let data = self.packer.pack(bytes)?;
            self.connection.prepare_cached("INSERT INTO blobs VALUES (?, ?)")?.execute(params![hash, data])?;
        }
        Ok(())
    }

    fn write_chunk(&mut self, chunk: OpenChunk) -> Result<(), Fault> {
        let (mut summary, mut columns) = chunk.finish()?;
        for (column, check) in columns.iter_mut().zip(&mut summary.checks) {
            *column = self.packer.pack(column)?;
            **check = blake3::hash(column).into();
        }
        let [steps, heap, events] = columns;
        self.connection.prepare_cached("INSERT INTO chunks VALUES (?, ?, ?, ?)")?.execute(params![
            self.chunks,
            steps,
            heap,
            events
        ])?;
        let summary = self.packer.pack(&rmp_serde::to_vec_named(&summary)?)?;
        self.seal.put(&self.connection, Table::Summaries, &[self.chunks.into(), summary.into()])?;
        self.chunks += 1;
        Ok(())
    }
}

fn open_for_writing(path: &Path) -> Result<Connection, Fault> {
    // An absolute path cannot be mistaken for a `file:` URI or for `:memory:`.
    Ok(Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?)
}

/// Notes in a trace how its process ended: an exit status, or minus a signal's number.
///
/// This also rolls back a commit that the process died in, so the file stands without its journal.
pub fn record_exit(path: &Path, exit_code: i32) -> Result<()> {
    let update = || -> Result<(), Fault> {
        let mut connection = open_for_writing(path)?;
        let transaction = connection.transaction()?;
        let mut seal = Seal::load(&transaction)?;
        for mut metadata in Seal::default().read_all(&transaction, Table::Metadata, rows::to_metadata)? {
            metadata.exit_code = Some(exit_code);
            if metadata.status == Status::Finished && exit_code != 0 {
                metadata.status = Status::Failed;
            }
            seal.put(&transaction, Table::Metadata, &rows::from_metadata(&metadata)?)?;
        }
        seal.save(&transaction)?;
        Ok(transaction.commit()?)
    };
    update().map_err(|fault| Error::Unwritable { path: path.into(), cause: fault.0 })
}
