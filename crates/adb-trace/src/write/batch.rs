//! What goes from the program's threads to the writer's, and what becomes of it there.

use rustc_hash::FxHashMap;

use super::chunk::OpenChunk;
use super::source::SourceText;
use crate::redact::Sightings;
use crate::{ChunkSummary, Event, Metadata, SourceId, Span, SpanId, SpanKind};

/// Everything that a [`Log`](super::Log) gathered since the last batch. It is committed whole or not at all.
#[derive(Default)]
pub struct Batch {
    pub chunk: OpenChunk,
    pub spans: FxHashMap<SpanId, Span>,
    pub sources: Vec<(SourceId, String, SourceText)>,
    pub blobs: Vec<Blob>,
    pub sightings: Sightings,
    pub metadata: Metadata,
}

pub struct Blob {
    pub hash: [u8; 32],
    pub bytes: Vec<u8>,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { hash: blake3::hash(&bytes).into(), bytes }
    }
}

/// A batch with its sources read and its chunk encoded.
pub struct Contents {
    pub chunk: Option<Columns>,
    pub spans: Vec<(SpanId, Span)>,
    pub sources: Vec<SourceFile>,
    pub blobs: Vec<Blob>,
    pub metadata: Metadata,
}

/// A chunk before compression. Its summary lacks only its checks.
pub struct Columns {
    pub summary: ChunkSummary,
    pub steps: Vec<u8>,
    pub heap: Vec<u8>,
    pub events: Vec<Event>,
    /// Whether it is all lines in quick succession, with no event and no text that continues another.
    pub is_hot: bool,
    /// Whether its heap records have any text.
    pub has_text: bool,
}

pub struct SourceFile {
    pub id: SourceId,
    pub path: String,
    pub text: Option<Vec<u8>>,
    pub modified: bool,
}

impl Batch {
    /// Whether a line of user code or a graph ran in it.
    pub fn has_work(&self) -> bool {
        self.chunk.has_lines() || self.spans.values().any(|span| span.kind == SpanKind::Run)
    }

    pub fn open(self) -> (Contents, Sightings) {
        let mut spans = Vec::from_iter(self.spans);
        spans.sort_unstable_by_key(|(id, _)| *id);
        let sources = self.sources.into_iter().map(|(id, path, text)| {
            let (text, modified) = text.load();
            SourceFile { id, path, text: text.map(String::into_bytes), modified }
        });
        let chunk = (!self.chunk.is_empty()).then(|| self.chunk.finish());
        let contents =
            Contents { chunk, spans, sources: sources.collect(), blobs: self.blobs, metadata: self.metadata };
        (contents, self.sightings)
    }
}
