//! A trace taken apart, to be changed and sealed again. It follows `docs/trace-format.md`, as a stranger would.

use std::fs;
use std::path::Path;

use rmpv::Value;
use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params_from_iter};

use crate::edit::leb128;

/// Everything that the seal covers, unpacked. Blobs stay as they are, since their hashes are their names.
#[derive(Clone)]
pub struct Forgery {
    /// The JSON of the one row.
    pub metadata: Value,
    /// A list of rows, each without its id.
    pub spans: Value,
    /// Likewise.
    pub sources: Value,
    /// The timeline.
    pub chunks: Vec<Chunk>,
    original: &'static [u8],
}

/// A chunk and its summary. A binary value stands for those very bytes, and any other for its MessagePack.
#[derive(Clone)]
#[allow(missing_docs, reason = "the format's page documents them")]
pub struct Chunk {
    pub summary: Value,
    pub steps: Value,
    pub structure: Value,
    pub data: Value,
    pub events: Value,
}

impl Forgery {
    /// Takes apart the trace that has these bytes.
    pub fn of(original: &'static [u8]) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, original).unwrap();
        let database = Connection::open(&file).unwrap();
        let [metadata, spans, sources, summaries, chunks] =
            ["metadata", "spans", "sources", "summaries", "chunks"].map(|table| rows(&database, table));
        let chunks = summaries.iter().zip(&chunks).map(|(summary, columns)| Chunk::of(&summary[0], columns));
        Self {
            metadata: serde_json::from_str(metadata[0][0].as_str().unwrap()).unwrap(),
            spans: Value::Array(spans),
            sources: Value::Array(sources),
            chunks: chunks.collect(),
            original,
        }
    }

    pub(crate) fn parts(&mut self) -> Vec<&mut Value> {
        let chunks = self.chunks.iter_mut();
        let columns =
            chunks.flat_map(|it| [&mut it.summary, &mut it.steps, &mut it.structure, &mut it.data, &mut it.events]);
        [&mut self.metadata, &mut self.spans, &mut self.sources].into_iter().chain(columns).collect()
    }

    /// Writes a file that passes every check.
    pub fn write(&self, path: &Path) {
        fs::write(path, self.original).unwrap();
        let database = Connection::open(path).unwrap();
        database.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN").unwrap();
        let (summaries, columns): (Vec<_>, Vec<_>) = self.chunks.iter().map(Chunk::rows).unzip();
        fill(&database, "chunks", columns);
        let metadata = vec![vec![serde_json::to_string(&self.metadata).unwrap_or_default().into()]];
        let sealed = [
            ("metadata", metadata),
            ("spans", cells(&self.spans)),
            ("sources", cells(&self.sources)),
            ("summaries", summaries),
        ];
        let mut seal = vec![0; blake3::OUT_LEN];
        for hash in sealed.into_iter().flat_map(|(table, rows)| fill(&database, table, rows)) {
            seal.iter_mut().zip(hash.as_bytes()).for_each(|(sealed, byte)| *sealed ^= byte);
        }
        fill(&database, "seal", vec![vec![seal.into()]]);
        database.execute_batch("COMMIT").unwrap();
    }
}

impl Chunk {
    fn of(summary: &Value, columns: &Value) -> Self {
        let unpack = |frame: &Value| zstd::decode_all(frame.as_slice().unwrap()).unwrap();
        let parse = |frame: &Value| rmpv::decode::read_value(&mut &unpack(frame)[..]).unwrap();
        let heap = unpack(&columns[1]);
        let (prefix, streams) = heap.split_at(heap.iter().position(|&byte| byte < 0x80).unwrap() + 1);
        let length = prefix.iter().rfold(0, |length, &byte| length << 7 | usize::from(byte & 0x7f));
        let (structure, data) = streams.split_at(length);
        let (summary, steps, events) = (parse(summary), unpack(&columns[0]).into(), parse(&columns[2]));
        Self { summary, steps, structure: structure.into(), data: data.into(), events }
    }

    /// Its row of `summaries` and its row of `chunks`.
    fn rows(&self) -> (Vec<Cell>, Vec<Cell>) {
        let pack = |bytes: Vec<u8>| zstd::bulk::compress(&bytes, 1).unwrap();
        let structure = encode(&self.structure);
        let heap = [leb128(structure.len() as u64), structure, encode(&self.data)].concat();
        let columns = [encode(&self.steps), heap, encode(&self.events)].map(pack);
        let mut summary = self.summary.clone();
        if summary.is_map() {
            let checks = columns.iter().map(|column| Value::from(&blake3::hash(column).as_bytes()[..]));
            *entry(&mut summary, "checks") = checks.collect();
        }
        (vec![pack(encode(&summary)).into()], columns.map(Cell::from).into())
    }
}

/// What a map has under a key, which is added if it is missing.
pub fn entry<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    let Value::Map(entries) = map else { panic!("{map} is no map") };
    let index = entries.iter().position(|(name, _)| name.as_str() == Some(key)).unwrap_or_else(|| {
        entries.push((key.into(), Value::Nil));
        entries.len() - 1
    });
    &mut entries[index].1
}

fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    match value {
        Value::Binary(raw) => bytes.clone_from(raw),
        _ => rmpv::encode::write_value(&mut bytes, value).unwrap(),
    }
    bytes
}

fn rows(database: &Connection, table: &str) -> Vec<Value> {
    let mut statement = database.prepare(&format!("SELECT * FROM {table} ORDER BY id")).unwrap();
    let columns = statement.column_count();
    let value = |cell| match cell {
        Cell::Integer(number) => number.into(),
        Cell::Text(text) => text.into(),
        Cell::Blob(bytes) => bytes.into(),
        Cell::Null | Cell::Real(_) => Value::Nil,
    };
    let rows = statement.query_map([], |row| (1..columns).map(|column| row.get(column).map(value)).collect());
    rows.unwrap().map(|row| Value::Array(row.unwrap())).collect()
}

fn cells(rows: &Value) -> Vec<Vec<Cell>> {
    let cell = |value: &Value| match value {
        Value::String(text) => text.as_str().map(String::from).into(),
        Value::Binary(bytes) => bytes.clone().into(),
        _ => value.as_i64().or(value.as_u64().map(u64::cast_signed)).into(),
    };
    let rows = rows.as_array().into_iter().flatten().filter_map(Value::as_array);
    rows.map(|row| row.iter().map(cell).collect()).collect()
}

/// Replaces a table's rows by those that SQLite takes, and returns their hashes as it stored them.
fn fill(database: &Connection, table: &str, rows: Vec<Vec<Cell>>) -> Vec<blake3::Hash> {
    database.execute(&format!("DELETE FROM {table}"), []).unwrap();
    let mut hashes = Vec::new();
    for row in rows {
        let insert = format!("INSERT INTO {table} VALUES (?{}) RETURNING *", ", ?".repeat(row.len()));
        let cells = [Cell::Integer(hashes.len() as i64)].into_iter().chain(row);
        let stored = database.prepare_cached(&insert).and_then(|mut statement| {
            let columns = statement.column_count();
            statement.query_row(params_from_iter(cells), |row| (0..columns).map(|column| row.get(column)).collect())
        });
        hashes.extend(stored.map(|cells| hash(table, cells)));
    }
    hashes
}

fn hash(table: &str, cells: Vec<Cell>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for cell in [Cell::Text(table.into())].into_iter().chain(cells) {
        let (tag, bytes) = match cell {
            Cell::Integer(number) => (b'i', number.to_le_bytes().into()),
            Cell::Text(text) => (b't', text.into_bytes()),
            Cell::Blob(bytes) => (b'b', bytes),
            Cell::Null | Cell::Real(_) => (b'n', Vec::new()),
        };
        hasher.update(&[tag]).update(&(bytes.len() as u64).to_le_bytes()).update(&bytes);
    }
    hasher.finalize()
}
