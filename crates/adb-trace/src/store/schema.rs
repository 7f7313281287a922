//! Holding a file's tables against those that adb writes.
//!
//! A view, a virtual table or a generated column in their place would run SQL of the sender's choosing.
//! What a file has besides them, such as its user's index, is never queried.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rusqlite::Connection;

use super::SCHEMA;
use crate::error::Fault;

type Definitions = BTreeMap<String, Vec<String>>;

pub fn check(database: &Connection) -> Result<(), Fault> {
    static EXPECTED: OnceLock<Definitions> = OnceLock::new();
    let expected = match EXPECTED.get() {
        Some(expected) => expected,
        None => {
            let model = Connection::open_in_memory()?;
            model.execute_batch(SCHEMA)?;
            let expected = definitions(&model)?;
            EXPECTED.get_or_init(|| expected)
        }
    };
    let found = definitions(database)?;
    match expected.iter().find(|&(name, sql)| found.get(name) != Some(sql)) {
        Some((name, _)) => Err(Fault::new(format!("`{name}` is changed or missing"))),
        None => Ok(()),
    }
}

/// The words of each table's and each index's SQL, without comments, which differ between versions of adb.
fn definitions(database: &Connection) -> Result<Definitions, Fault> {
    let mut statement = database.prepare("SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'index')")?;
    let rows = statement.query_and_then([], |row| {
        let sql = String::from_utf8_lossy(row.get_ref(1)?.as_bytes_or_null()?.unwrap_or_default());
        let code = sql.split('\n').filter_map(|line| line.split("--").next());
        Ok((row.get(0)?, code.flat_map(str::split_ascii_whitespace).map(String::from).collect()))
    })?;
    rows.collect()
}
