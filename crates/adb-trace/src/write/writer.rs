//! What the writer's thread does with each order: the life of one file after another.

use std::fs;
use std::path::{Path, PathBuf};

use super::batch::{Batch, Contents};
use super::censor::Censor;
use super::database::Database;
use super::make_room;
use crate::error::Fault;
use crate::redact::{Numbers, Redactor, Sightings};

/// A deferred file is made after all when this much waits for it.
const HELD_BYTES: usize = 8 << 20;

pub struct Writer {
    path: PathBuf,
    censor: Option<Censor>,
    database: Option<Database>,
    /// What came before there was a reason to make the file.
    held: Vec<Batch>,
    parts: Vec<Part>,
}

/// A file that was full.
struct Part {
    path: PathBuf,
    id: String,
    /// Whether a secret has become known since it was closed.
    is_behind: bool,
}

impl Writer {
    pub fn new(path: PathBuf, redaction: Option<(Redactor, Numbers)>) -> Self {
        let censor = redaction.map(|(redactor, numbers)| Censor::new(redactor, numbers));
        Self { path, censor, database: None, held: Vec::new(), parts: Vec::new() }
    }

    /// Makes the file, with `first` in it.
    pub fn create(&mut self, first: Batch) -> Result<(), Fault> {
        // The file is empty for as short a time as can be, since the process may be killed.
        self.censor.iter_mut().for_each(|censor| censor.has_unknown_secret = first.metadata.unscrubbed);
        let contents = prepare(&mut self.censor, first, true)?;
        let database = self.database.insert(Database::create(&self.path)?);
        let created = database.write(contents).and_then(|()| database.commit());
        if created.is_err() {
            // What is not a trace would be refused by the next recording.
            self.database = None;
            _ = fs::remove_file(&self.path);
        }
        created
    }

    /// SQLite must not write to a descriptor that is now the program's, nor close it.
    fn check_descriptor(&mut self) -> Result<(), Fault> {
        let Some(database) = self.database.take_if(|database| database.is_taken_away()) else { return Ok(()) };
        std::mem::forget(database);
        Err(Fault::new("the program closed its descriptor"))
    }

    pub fn write(&mut self, batch: Batch) -> Result<(), Fault> {
        if self.database.is_some() {
            let contents = prepare(&mut self.censor, batch, false)?;
            self.check_descriptor()?;
            return self.database.as_mut().map_or(Ok(()), |database| database.write(contents));
        }
        let is_needed = batch.has_work();
        self.held.push(batch);
        if !is_needed && self.held.iter().map(|batch| batch.chunk.bytes()).sum::<usize>() < HELD_BYTES {
            return Ok(());
        }
        make_room(&self.path).map_err(Fault::new)?;
        let mut held = std::mem::take(&mut self.held).into_iter();
        held.next().into_iter().try_for_each(|first| self.create(first))?;
        held.try_for_each(|batch| self.write(batch))
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        self.check_descriptor()?;
        let Some(database) = &mut self.database else { return Ok(()) };
        database.commit()?;
        self.censor.iter_mut().try_for_each(|censor| censor.scrub_if_due(database))
    }

    /// The same for a debugger that is waiting, as it may be at every line.
    pub fn commit_for_a_reader(&mut self) -> Result<(), Fault> {
        self.commit()?;
        self.database.iter().try_for_each(Database::stop_syncing)
    }

    /// Whether a later [`commit`](Self::commit) has something to do even if nothing more is written.
    pub fn has_chores(&self) -> bool {
        self.censor.as_ref().is_some_and(Censor::is_behind)
    }

    pub fn size(&self) -> Result<u64, Fault> {
        self.database.as_ref().map_or(Ok(0), Database::size)
    }

    /// Returns whether there was a file.
    pub fn close(&mut self) -> Result<bool, Fault> {
        let existed = self.close_newest()?.is_some();
        let parts = self.parts.drain(..).filter(|part| part.is_behind && part.path.exists());
        if let Some(censor) = &mut self.censor {
            parts.rev().try_for_each(|part| censor.scrub_earlier(&part.path, &part.id))?;
        }
        Ok(existed)
    }

    /// Returns the trace's id, if there was a file.
    fn close_newest(&mut self) -> Result<Option<String>, Fault> {
        self.check_descriptor()?;
        let Some(database) = &mut self.database else { return Ok(None) };
        database.commit()?;
        if let Some(censor) = &mut self.censor {
            censor.scrub(database)?;
            self.parts.iter_mut().for_each(|part| part.is_behind |= censor.has_learned);
        }
        self.database.take().map(|database| Ok(database.metadata()?.id)).transpose()
    }

    pub fn roll(
        &mut self,
        kept: &Path,
        removed: Option<&Path>,
        first: Batch,
        numbers: Option<Numbers>,
    ) -> Result<(), Fault> {
        if let Some(id) = self.close_newest()? {
            make_room(kept).map_err(Fault::new)?;
            fs::rename(&self.path, kept)?;
            self.parts.push(Part { path: kept.into(), id, is_behind: false });
        }
        self.parts.retain(|part| Some(&*part.path) != removed);
        // Someone may have moved it away, to keep it.
        removed.into_iter().for_each(|path| _ = fs::remove_file(path));
        self.censor = self.censor.take().zip(numbers).map(|(censor, numbers)| Censor::new(censor.redactor, numbers));
        self.held.clear();
        self.create(first)
    }

    /// Marks where the file ends, and why. `sightings` are the secrets that no batch has brought.
    pub fn give_up(&mut self, reason: String, sightings: Sightings) -> Result<bool, Fault> {
        self.check_descriptor()?;
        let Some(database) = &mut self.database else { return Ok(false) };
        database.mark_end(reason)?;
        if let Some(censor) = &mut self.censor {
            censor.hear(sightings);
        }
        self.close()
    }

    /// Closing the file, even in the child of a fork, would disturb the process that goes on writing it.
    pub fn into_redactor(self) -> Option<Redactor> {
        std::mem::forget(self.database);
        let mut censor = self.censor?;
        self.held.into_iter().for_each(|batch| censor.hear(batch.sightings));
        Some(censor.redactor)
    }

    pub fn redactor(&mut self) -> Option<&mut Redactor> {
        self.censor.as_mut().map(|censor| &mut censor.redactor)
    }
}

fn prepare(censor: &mut Option<Censor>, batch: Batch, is_first: bool) -> Result<Contents, Fault> {
    let (mut contents, sightings) = batch.open();
    if let Some(censor) = censor {
        censor.redact(&mut contents, sightings, is_first)?;
    }
    Ok(contents)
}
