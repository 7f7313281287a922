//! Spans, sources and metadata as rows, in the column order of `schema.sql`.

use rusqlite::Row;
use rusqlite::types::Value as Cell;

use crate::error::Fault;
use crate::{CallSite, Metadata, ObjectId, Source, SourceId, Span, SpanId};

fn number(number: Option<u64>) -> Cell {
    number.map(u64::cast_signed).into()
}

fn word(word: Option<impl Into<&'static str>>) -> Cell {
    word.map(|word| word.into().to_owned()).into()
}

pub fn from_span(id: SpanId, span: Span) -> [Cell; 14] {
    [
        id.0.into(),
        span.parent.map(|parent| parent.0).into(),
        word(Some(span.kind)),
        span.name.into(),
        number(span.caller.map(|site| site.frame.0)),
        span.caller.map(|site| site.line).into(),
        span.step.into(),
        span.path.into(),
        number(Some(span.start)),
        number(span.end),
        number(Some(span.start_micros)),
        number(span.end_micros),
        word(span.outcome),
        number(span.called_at),
    ]
}

pub fn to_span(row: &Row<'_>) -> Result<Span, Fault> {
    let number = |column: usize| row.get::<_, Option<i64>>(column).map(|number| number.map(i64::cast_unsigned));
    let (id, parent): (u32, Option<u32>) = (row.get(0)?, row.get(1)?);
    // Readers walk up the tree and rely on reaching its root.
    if parent.map_or(id != 0, |parent| parent >= id) {
        return Err(Fault::new("the spans do not form a tree"));
    }
    Ok(Span {
        parent: parent.map(SpanId),
        kind: row.get_ref(2)?.as_str()?.parse()?,
        name: row.get(3)?,
        caller: number(4)?.zip(row.get(5)?).map(|(frame, line)| CallSite { frame: ObjectId(frame), line }),
        called_at: number(13)?,
        step: row.get(6)?,
        path: row.get(7)?,
        start: number(8)?.unwrap_or_default(),
        end: number(9)?,
        start_micros: number(10)?.unwrap_or_default(),
        end_micros: number(11)?,
        outcome: row.get_ref(12)?.as_str_or_null()?.map(str::parse).transpose()?,
    })
}

pub fn from_source(id: SourceId, source: Source) -> [Cell; 4] {
    [id.0.into(), source.path.into(), source.blob.map(Vec::from).into(), source.modified.into()]
}

pub fn to_source(row: &Row<'_>) -> Result<Source, Fault> {
    Ok(Source { path: row.get(1)?, blob: row.get(2)?, modified: row.get(3)? })
}

pub fn from_metadata(metadata: &Metadata) -> Result<[Cell; 2], Fault> {
    Ok([0.into(), serde_json::to_string(metadata)?.into()])
}

pub fn to_metadata(row: &Row<'_>) -> Result<Metadata, Fault> {
    Ok(serde_json::from_str(row.get_ref(1)?.as_str()?)?)
}
