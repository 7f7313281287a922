//! Changing what was written. All but [`record_exit`] work within a transaction.

use std::path::Path;

use rusqlite::Row;

use super::Database;
use crate::error::Fault;
use crate::redact::Renamed;
use crate::store::rows;
use crate::store::seal::{Seal, Table};
use crate::write::batch::Blob;
use crate::write::unwritable;
use crate::{ChunkSummary, Metadata, Result, Source, SourceId, Span, SpanId, Status};

impl Database {
    /// Goes up with each row that is written.
    pub fn changes(&self) -> u64 {
        self.connection.total_changes()
    }

    /// Opens a trace that was closed, in a transaction.
    pub fn reopen(path: &Path) -> Result<Self, Fault> {
        let mut database = Self::open(path)?;
        database.begin()?;
        database.seal = Seal::load(&database.connection)?;
        Ok(database)
    }

    pub fn metadata(&self) -> Result<Metadata, Fault> {
        let stored = Seal::default().read_all(&self.connection, Table::Metadata, rows::to_metadata)?.pop();
        stored.ok_or_else(|| Fault::new("it has no metadata"))
    }

    pub fn chunk_count(&self) -> Result<usize, Fault> {
        Ok(self.connection.query_row("SELECT count(*) FROM summaries", [], |row| row.get::<_, u32>(0))? as usize)
    }

    pub fn each_summary(&mut self, mut visit: impl FnMut(ChunkSummary)) -> Result<(), Fault> {
        let visit = |row: &Row<'_>| {
            visit(rmp_serde::from_slice(&self.unpacker.unpack(row.get_ref(1)?.as_blob()?)?)?);
            Ok(())
        };
        Seal::default().read_all(&self.connection, Table::Summaries, visit).map(drop)
    }

    pub fn edit_metadata(&mut self, edit: impl FnOnce(&mut Metadata)) -> Result<(), Fault> {
        let mut metadata = self.metadata()?;
        edit(&mut metadata);
        self.write_metadata(&metadata)
    }

    pub fn edit_sources(&mut self, edit: impl FnMut(&mut Source)) -> Result<(), Fault> {
        let changed = self.changed_rows(Table::Sources, rows::to_source, edit)?;
        changed.into_iter().try_for_each(|(id, source)| self.write_source(SourceId(id), source))
    }

    pub fn edit_spans(&mut self, edit: impl FnMut(&mut Span)) -> Result<(), Fault> {
        let changed = self.changed_rows(Table::Spans, rows::to_span, edit)?;
        changed.into_iter().try_for_each(|(id, span)| self.write_span(SpanId(id), span))
    }

    fn changed_rows<T: Clone + PartialEq>(
        &self,
        table: Table,
        parse: fn(&Row<'_>) -> Result<T, Fault>,
        mut edit: impl FnMut(&mut T),
    ) -> Result<Vec<(u32, T)>, Fault> {
        let mut changed = Vec::new();
        Seal::default().read_all(&self.connection, table, |row| {
            let old = parse(row)?;
            let mut new = old.clone();
            edit(&mut new);
            changed.extend((new != old).then_some((row.get(0)?, new)));
            Ok(())
        })?;
        Ok(changed)
    }

    /// Replaces each blob for which `change` has a replacement. What refers to them must follow.
    pub fn edit_blobs(&mut self, mut change: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> Result<Renamed, Fault> {
        let hashes: Vec<[u8; 32]> = self
            .connection
            .prepare("SELECT hash FROM blobs")?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let mut renamed = Renamed::default();
        for hash in hashes {
            let frame: Vec<u8> =
                self.connection.query_row("SELECT data FROM blobs WHERE hash = ?", [hash], |row| row.get(0))?;
            if let Some(blob) = change(&self.unpacker.unpack(&frame)?).map(Blob::new) {
                self.connection.execute("DELETE FROM blobs WHERE hash = ?", [hash])?;
                self.write_blob(&blob)?;
                renamed.insert(hash, blob.hash);
            }
        }
        Ok(renamed)
    }

    /// Replaces a chunk's heap and events if `change` has replacements.
    pub fn edit_chunk(
        &mut self,
        id: u32,
        change: impl FnOnce(&ChunkSummary, [&[u8]; 2]) -> Result<Option<[Vec<u8>; 2]>, Fault>,
    ) -> Result<(), Fault> {
        let query = "SELECT summary, steps, heap, events FROM summaries JOIN chunks USING (id) WHERE id = ?";
        let (summary, steps, heap, events): (Vec<u8>, Vec<u8>, Vec<u8>, Vec<u8>) =
            self.connection.prepare_cached(query)?.query_row([id], |row| row.try_into())?;
        let summary = rmp_serde::from_slice(&self.unpacker.unpack(&summary)?)?;
        match change(&summary, [&self.unpacker.unpack(&heap)?, &self.unpacker.unpack(&events)?])? {
            Some([heap, events]) => {
                let steps = self.unpacker.unpack(&steps)?;
                self.write_chunk(id, summary, [&steps, &heap, &events])
            }
            None => Ok(()),
        }
    }

    /// Rewrites the file, because rows that SQLite moved between pages can leave copies that `secure_delete` misses.
    /// Without room for that, the file stays as it is.
    pub fn vacuum(&mut self) {
        _ = self.connection.execute_batch("VACUUM");
    }
}

/// Notes in a trace how its process ended: an exit status, or minus a signal's number.
///
/// This also rolls back a commit that the process died in, so the file stands without its journal.
pub fn record_exit(path: &Path, exit_code: i32) -> Result<()> {
    let update = || -> Result<(), Fault> {
        let mut database = Database::reopen(path)?;
        database.edit_metadata(|metadata| {
            metadata.exit_code = Some(exit_code);
            if metadata.status == Status::Finished && exit_code != 0 {
                metadata.status = Status::Failed;
            }
        })?;
        database.commit()
    };
    update().map_err(unwritable(path))
}
