//! One digest over all the rows that a reader loads when it opens a trace.
//!
//! It is the exclusive or of the rows' hashes, so the writer can update it row by row, and a row
//! that is changed, stale or missing shows alike.

use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter};

use crate::error::Fault;

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    Metadata,
    Spans,
    Sources,
    Summaries,
}

#[derive(Default, PartialEq, Eq)]
pub struct Seal([u8; 32]);

impl Seal {
    pub fn load(database: &Connection) -> Result<Self, Fault> {
        Ok(Self(database.query_row("SELECT digest FROM seal WHERE id = 0", [], |row| row.get(0))?))
    }

    pub fn save(&self, database: &Connection) -> Result<(), Fault> {
        database.prepare_cached("REPLACE INTO seal VALUES (0, ?)")?.execute([self.0])?;
        Ok(())
    }

    /// Inserts a row, or replaces the one with the same id, which is the first cell.
    pub fn put(&mut self, database: &Connection, table: Table, cells: &[Cell]) -> Result<(), Fault> {
        self.put_all(database, table, [cells])
    }

    /// The same for any number of rows.
    pub fn put_all<R: AsRef<[Cell]>>(
        &mut self,
        database: &Connection,
        table: Table,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<(), Fault> {
        let (name, mut rows) = (<&str>::from(table), rows.into_iter().peekable());
        let Some(places) = rows.peek().map(|cells| vec!["?"; cells.as_ref().len()].join(",")) else { return Ok(()) };
        let mut select = database.prepare_cached(&format!("SELECT * FROM {name} WHERE id = ?"))?;
        let mut replace = database.prepare_cached(&format!("REPLACE INTO {name} VALUES ({places})"))?;
        for row in rows {
            let cells = row.as_ref();
            select.query_row([&cells[0]], |old| self.toggle_row(table, old)).optional()?;
            replace.execute(params_from_iter(cells))?;
            self.toggle(table, cells.iter().map(ValueRef::from));
        }
        Ok(())
    }

    /// Parses every row of a table, adding each to the seal. Ids must count up from 0.
    pub fn read_all<T>(
        &mut self,
        database: &Connection,
        table: Table,
        mut parse: impl FnMut(&Row<'_>) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let name: &str = table.into();
        let mut statement = database.prepare(&format!("SELECT * FROM {name} ORDER BY id"))?;
        let mut rows = statement.query([])?;
        let mut parsed = Vec::new();
        while let Some(row) = rows.next()? {
            if usize::try_from(row.get::<_, i64>(0)?)? != parsed.len() {
                return Err(Fault::new(format!("a row of {name} is missing")));
            }
            self.toggle_row(table, row)?;
            parsed.push(parse(row)?);
        }
        Ok(parsed)
    }

    fn toggle_row(&mut self, table: Table, row: &Row<'_>) -> rusqlite::Result<()> {
        let cells = (0..row.as_ref().column_count()).map(|column| row.get_ref(column));
        self.toggle(table, cells.collect::<Result<Vec<_>, _>>()?.into_iter());
        Ok(())
    }

    fn toggle<'a>(&mut self, table: Table, cells: impl Iterator<Item = ValueRef<'a>>) {
        // Hashing it in one go is several times quicker than piece by piece.
        let mut row = Vec::with_capacity(512);
        let mut add = |tag: u8, bytes: &[u8]| {
            row.push(tag);
            row.extend((bytes.len() as u64).to_le_bytes());
            row.extend_from_slice(bytes);
        };
        add(b't', <&str>::from(table).as_bytes());
        for cell in cells {
            match cell {
                ValueRef::Null => add(b'n', &[]),
                ValueRef::Integer(number) => add(b'i', &number.to_le_bytes()),
                ValueRef::Real(number) => add(b'r', &number.to_le_bytes()),
                ValueRef::Text(text) => add(b't', text),
                ValueRef::Blob(bytes) => add(b'b', bytes),
            }
        }
        self.0.iter_mut().zip(blake3::hash(&row).as_bytes()).for_each(|(mine, byte)| *mine ^= byte);
    }
}
