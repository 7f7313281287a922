//! The writing side of the SQLite file.

mod descriptor;
mod revise;

use std::fs::OpenOptions;
use std::path::Path;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, OpenFlags, params};

use self::descriptor::Descriptor;
pub use self::revise::record_exit;
use super::batch::{Blob, Columns, Contents, SourceFile};
use crate::error::Fault;
use crate::store::packing::{Packer, Unpacker};
use crate::store::seal::{Seal, Table};
use crate::store::{APPLICATION_ID, FORMAT, SCHEMA, rows};
use crate::{ChunkSummary, Gap, Metadata, Position, Result, Source, SourceId, Span, SpanId, Status, codec};

/// The metadata of an unfinished trace is padded by this much, so that a gap can be marked on a full disk.
const ROOM_FOR_A_GAP: usize = 256;

pub struct Database {
    connection: Connection,
    descriptor: Option<Descriptor>,
    seal: Seal,
    packer: Packer,
    unpacker: Unpacker,
    chunks: u32,
    /// The position after the last that was written, and after the last that was committed.
    end: Position,
    committed_end: Position,
}

impl Database {
    /// Creates the file, which must not exist. It is a trace from its first commit on.
    pub fn create(path: &Path) -> Result<Self, Fault> {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let descriptor = Descriptor::of(options.open(path)?);

        let mut database = Self::open(path)?;
        // SQLite does not tell its descriptor, but gets the lowest free one, unless another thread was quicker.
        database.descriptor = descriptor.filter(Descriptor::is_intact);
        database.connection.execute_batch(&format!(
            "PRAGMA page_size = 2048; PRAGMA synchronous = NORMAL;
             PRAGMA cache_size = -512; BEGIN;
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; {SCHEMA}"
        ))?;
        Ok(database)
    }

    fn open(path: &Path) -> Result<Self, Fault> {
        let connection = connect(path)?;
        connection.execute_batch("PRAGMA secure_delete = ON")?;
        let (seal, unpacker) = Default::default();
        Ok(Self {
            connection,
            descriptor: None,
            seal,
            packer: Packer::new()?,
            unpacker,
            chunks: 0,
            end: 1,
            committed_end: 1,
        })
    }

    /// Whether the program has closed the file behind SQLite's back. The number may be another file's by now.
    pub fn is_taken_away(&self) -> bool {
        self.descriptor.as_ref().is_some_and(|descriptor| !descriptor.is_intact())
    }

    pub fn begin(&mut self) -> Result<(), Fault> {
        if self.connection.is_autocommit() {
            self.connection.execute_batch("BEGIN")?;
        }
        Ok(())
    }

    pub fn write(&mut self, contents: Contents) -> Result<(), Fault> {
        self.begin()?;
        for SourceFile { id, path, text, modified } in contents.sources {
            let blob = text.map(Blob::new);
            blob.iter().try_for_each(|blob| self.write_blob(blob))?;
            self.write_source(id, Source { path, modified, blob: blob.map(|blob| blob.hash) })?;
        }
        contents.blobs.iter().try_for_each(|blob| self.write_blob(blob))?;
        let spans = contents.spans.into_iter().map(|(id, span)| rows::from_span(id, span));
        self.seal.put_all(&self.connection, Table::Spans, spans)?;
        if let Some(Columns { summary, steps, heap, events, is_hot, .. }) = contents.chunk {
            self.end = summary.positions().end;
            self.packer.hurry(is_hot)?;
            self.write_chunk(self.chunks, summary, [&steps, &heap, &codec::events::encode(events)?])?;
            self.packer.hurry(false)?;
            self.chunks += 1;
        }
        self.write_metadata(&contents.metadata)
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        if !self.connection.is_autocommit() {
            self.seal.save(&self.connection)?;
            self.connection.execute_batch("COMMIT")?;
            self.committed_end = self.end;
        }
        Ok(())
    }

    /// Has later commits not wait for the disk. They still outlast a kill, though not a loss of power.
    pub fn stop_syncing(&self) -> Result<(), Fault> {
        Ok(self.connection.execute_batch("PRAGMA synchronous = OFF")?)
    }

    /// The size of the file once what was written is committed.
    pub fn size(&self) -> Result<u64, Fault> {
        let number = |name| self.connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        Ok(u64::from(number("page_count")?) * u64::from(number("page_size")?))
    }

    /// Drops what is not committed, and notes in the file that it ends there. This needs no space on the disk.
    pub fn mark_end(&mut self, reason: String) -> Result<(), Fault> {
        if !self.connection.is_autocommit() {
            self.connection.execute_batch("ROLLBACK")?;
        }
        self.connection.execute_batch("PRAGMA journal_mode = MEMORY; BEGIN")?;
        self.seal = Seal::load(&self.connection)?;
        let position = self.committed_end;
        self.edit_metadata(|metadata| metadata.gaps.push(Gap { position, reason }))?;
        self.commit()
    }

    fn write_source(&mut self, id: SourceId, source: Source) -> Result<(), Fault> {
        self.seal.put(&self.connection, Table::Sources, &rows::from_source(id, source))
    }

    fn write_span(&mut self, id: SpanId, span: Span) -> Result<(), Fault> {
        self.seal.put(&self.connection, Table::Spans, &rows::from_span(id, span))
    }

    fn write_metadata(&mut self, metadata: &Metadata) -> Result<(), Fault> {
        let mut cells = rows::from_metadata(metadata)?;
        if let (Cell::Text(json), Status::Unfinished) = (&mut cells[1], metadata.status) {
            let used: usize = metadata.gaps.last().map_or(0, |gap| gap.reason.len() + 40);
            json.extend(std::iter::repeat_n(' ', ROOM_FOR_A_GAP.saturating_sub(used)));
        }
        self.seal.put(&self.connection, Table::Metadata, &cells)
    }

    fn write_blob(&mut self, Blob { hash, bytes }: &Blob) -> Result<(), Fault> {
        if !self.connection.prepare_cached("SELECT 1 FROM blobs WHERE hash = ?")?.exists([hash])? {
            let data = self.packer.pack(bytes)?;
            self.connection.prepare_cached("INSERT INTO blobs VALUES (?, ?)")?.execute(params![hash, data])?;
        }
        Ok(())
    }

    fn write_chunk(&mut self, id: u32, mut summary: ChunkSummary, columns: [&[u8]; 3]) -> Result<(), Fault> {
        let mut packed = Vec::new();
        for (column, check) in columns.iter().zip(&mut summary.checks) {
            let frame = self.packer.pack(column)?;
            **check = blake3::hash(&frame).into();
            packed.push(frame);
        }
        let row = params![id, packed[0], packed[1], packed[2]];
        self.connection.prepare_cached("REPLACE INTO chunks VALUES (?, ?, ?, ?)")?.execute(row)?;
        let summary = self.packer.pack(&codec::summary::encode(&summary)?)?;
        self.seal.put(&self.connection, Table::Summaries, &[id.into(), summary.into()])
    }
}

pub fn connect(path: &Path) -> Result<Connection, Fault> {
    // An absolute path cannot be mistaken for a `file:` URI or for `:memory:`.
    Ok(Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?)
}
