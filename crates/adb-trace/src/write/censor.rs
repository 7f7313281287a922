//! Redaction as the writer applies it: to each batch before it is stored, and to the file when a secret was
//! recognised too late for that.

use std::mem::take;
use std::path::Path;
use std::time::{Duration, Instant};

use super::batch::{Blob, Contents};
use super::database::Database;
use crate::codec::events;
use crate::error::Fault;
use crate::redact::{Chunks, Numbers, Opened, Prose, Redactor, Renamed, Sightings};
use crate::{Metadata, Span};

/// A file up to this size is scrubbed as the program runs, since it may be killed. A larger one would hold up
/// the commits, and waits until it is closed.
const SCRUBBED_EARLY: u64 = 8 << 20;

/// Scrubs take no more than one part in this many of the time.
const SCRUB_SHARE: u32 = 20;

pub struct Censor {
    pub redactor: Redactor,
    chunks: Chunks,
    /// Which of the file's chunks are hot.
    hot: Vec<bool>,
    /// Whether the file may have a secret that is known by now.
    is_behind: bool,
    /// Whether a secret has become known since the file was begun, which earlier files may therefore have.
    pub has_learned: bool,
    /// Whether the file is a copy of one that was left unscrubbed. What gave that secret away is masked by now.
    pub has_unknown_secret: bool,
    next_scrub: Instant,
}

impl Censor {
    pub fn new(mut redactor: Redactor, numbers: Numbers) -> Self {
        redactor.follow(numbers);
        Self {
            redactor,
            chunks: Chunks::default(),
            hot: Vec::new(),
            is_behind: false,
            has_learned: false,
            has_unknown_secret: false,
            next_scrub: Instant::now(),
        }
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Learns of secrets that come without a batch.
    pub fn hear(&mut self, sightings: Sightings) {
        self.redactor.hear(sightings);
        let has_learned = self.redactor.take_news();
        self.is_behind |= has_learned;
        self.has_learned |= has_learned;
    }

    /// Everything is studied before anything is masked, so that a secret's order in the batch does not matter.
    pub fn redact(&mut self, contents: &mut Contents, sightings: Sightings, is_first: bool) -> Result<(), Fault> {
        let redactor = &mut self.redactor;
        redactor.hear(sightings);
        let mut renamed = Renamed::default();
        edit(contents, &mut renamed, |text, prose| redactor.study(text, prose));
        let mut opened = None;
        if let Some(chunk) = &mut contents.chunk {
            self.hot.push(chunk.is_hot);
            self.chunks.define(&chunk.summary.classes);
            let is_suspect = || chunk.has_text && redactor.may_have_secret(&chunk.heap);
            let needs_look = !chunk.is_hot || !contents.blobs.is_empty() || is_suspect();
            opened = needs_look.then(|| Opened::new(&chunk.summary, take(&mut chunk.heap), take(&mut chunk.events)));
            opened.iter_mut().try_for_each(|opened| self.chunks.study(redactor, opened))?;
        }
        let has_learned = redactor.take_news() && !is_first;
        self.is_behind |= has_learned;
        self.has_learned |= has_learned;

        edit(contents, &mut renamed, |text, _| redactor.mask(text));
        if let Some((chunk, mut opened)) = contents.chunk.as_mut().zip(opened) {
            self.chunks.mask(redactor, &mut opened, &renamed)?;
            (chunk.heap, chunk.events) = (opened.heap, opened.events);
            self.is_behind |= self.chunks.take_reach_back();
            if !self.is_behind {
                self.chunks.streams.forget_before(chunk.summary.positions().end);
            }
        }
        self.report(&mut contents.metadata);
        Ok(())
    }

    fn report(&self, metadata: &mut Metadata) {
        metadata.redactions = Some(self.redactor.count());
        metadata.unscrubbed = self.is_behind || self.has_unknown_secret;
    }

    /// Turns to a file that was closed earlier, and scrubs it. Its chunks get only a glance each.
    pub fn scrub_earlier(&mut self, path: &Path, id: &str) -> Result<(), Fault> {
        let mut database = Database::reopen(path)?;
        let metadata = database.metadata()?;
        if metadata.id != id {
            return Ok(());
        }
        self.redactor.follow(Numbers::after(metadata.redactions.unwrap_or(0)));
        (self.chunks, self.hot, self.is_behind) = (Chunks::default(), Vec::new(), true);
        database.each_summary(|summary| {
            self.chunks.define(&summary.classes);
            self.hot.push(true);
        })?;
        self.scrub(&mut database)
    }

    pub fn scrub_if_due(&mut self, database: &mut Database) -> Result<(), Fault> {
        let is_due = Instant::now() >= self.next_scrub && database.size()? <= SCRUBBED_EARLY;
        if is_due { self.scrub(database) } else { Ok(()) }
    }

    /// Masks the known secrets in all that the file has, and commits.
    pub fn scrub(&mut self, database: &mut Database) -> Result<(), Fault> {
        if !self.is_behind {
            return Ok(());
        }
        let (started, redactor) = (Instant::now(), &self.redactor);
        let mut mask = |text: &[u8]| redactor.mask(text);
        // After a failure to write, the last of them are not in the file.
        self.hot.truncate(database.chunk_count()?);
        database.begin()?;
        let changes = database.changes();
        let renamed = database.edit_blobs(&mut mask)?;
        database.edit_sources(|source| {
            source.blob = source.blob.map(|hash| renamed.get(&hash).copied().unwrap_or(hash));
            edit_string(&mut source.path, &mut mask);
        })?;
        database.edit_spans(|span| edit_span(span, &mut mask))?;

        // A secret that is found across two chunks taints pieces that the first pass has gone by.
        let mut latest = Chunks::default();
        self.chunks.streams.swap_lanes(&mut latest.streams);
        for _ in 0..2 {
            for (index, is_hot) in (0..).zip(&self.hot) {
                database.edit_chunk(index, |summary, columns| {
                    if *is_hot && renamed.is_empty() && !columns.iter().any(|column| redactor.has_known_secret(column))
                    {
                        return Ok(None);
                    }
                    let events = events::decode(columns[1], summary.positions())?;
                    let mut opened = Opened::new(summary, columns[0].into(), events);
                    self.chunks.follow(&mut opened)?;
                    self.chunks.mask(redactor, &mut opened, &renamed)?;
                    opened.is_changed.then(|| Ok([opened.heap, events::encode(opened.events)?])).transpose()
                })?;
            }
            self.chunks.streams.swap_lanes(&mut Chunks::default().streams);
            if !self.chunks.take_reach_back() {
                break;
            }
        }
        self.chunks.streams.swap_lanes(&mut latest.streams);
        let has_changed = database.changes() > changes;
        self.is_behind = false;
        database.edit_metadata(|metadata| {
            edit_metadata(metadata, &mut mask);
            self.report(metadata);
        })?;
        database.commit()?;
        if has_changed {
            database.vacuum();
        }
        self.next_scrub = Instant::now() + (started.elapsed() * SCRUB_SHARE).min(Duration::from_secs(60));
        Ok(())
    }
}

/// Replaces each text outside the chunk for which `change` has a replacement.
fn edit(contents: &mut Contents, renamed: &mut Renamed, mut change: impl FnMut(&[u8], Prose) -> Option<Vec<u8>>) {
    for text in contents.sources.iter_mut().filter_map(|source| source.text.as_mut()) {
        if let Some(changed) = change(text, Prose::Source) {
            *text = changed;
        }
    }
    let mut change = |text: &[u8]| change(text, Prose::Other);
    for blob in &mut contents.blobs {
        if let Some(changed) = change(&blob.bytes) {
            let old = std::mem::replace(blob, Blob::new(changed)).hash;
            renamed.values_mut().filter(|hash| **hash == old).for_each(|hash| *hash = blob.hash);
            renamed.insert(old, blob.hash);
        }
    }
    contents.sources.iter_mut().for_each(|source| edit_string(&mut source.path, &mut change));
    contents.spans.iter_mut().for_each(|(_, span)| edit_span(span, &mut change));
    edit_metadata(&mut contents.metadata, &mut change);
}

fn edit_span(span: &mut Span, change: &mut impl FnMut(&[u8]) -> Option<Vec<u8>>) {
    span.path.iter_mut().chain([&mut span.name]).for_each(|text| edit_string(text, change));
}

fn edit_metadata(metadata: &mut Metadata, change: &mut impl FnMut(&[u8]) -> Option<Vec<u8>>) {
    let reasons = metadata.gaps.iter_mut().map(|gap| &mut gap.reason);
    let texts = metadata.command.iter_mut().chain([&mut metadata.directory]).chain(reasons);
    let texts = texts.chain(metadata.bookmarks.values_mut());
    texts.for_each(|text| edit_string(text, change));
}

fn edit_string(text: &mut String, change: &mut impl FnMut(&[u8]) -> Option<Vec<u8>>) {
    if let Some(changed) = change(text.as_bytes()) {
        *text = String::from_utf8_lossy(&changed).into();
    }
}
