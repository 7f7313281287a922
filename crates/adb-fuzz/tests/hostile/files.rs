//! Files that are cut, foreign, newer, or changed behind SQLite's back.

use std::fs;

use adb_fuzz::{SEEDS, entry};
use adb_trace::{Error, SourceId, Trace};
use rmpv::Value;

use crate::Copy;

const PAGE: usize = 2048;

fn with_bytes(bytes: &[u8]) -> Copy {
    let copy = Copy::new();
    fs::write(&copy.path, bytes).unwrap();
    copy
}

#[test]
fn a_forgery_that_changes_nothing_is_read() {
    assert_eq!(Copy::forged(|_| {}).read().unwrap().metadata(), Copy::new().read().unwrap().metadata());
}

#[test]
fn a_cut_anywhere_is_called_one() {
    let length = SEEDS[0].len();
    for kept in [1, 16, 71, 99, 100, PAGE, length / 2, length - PAGE, length - 1] {
        with_bytes(&SEEDS[0][..kept]).is_refused(&format!("is truncated: it has only {kept} of"));
    }
}

#[test]
fn a_foreign_file_is_called_what_it_is() {
    with_bytes(b"").is_refused("it is empty");
    with_bytes(b"PK\x03\x04").is_refused("an archive");
    with_bytes(b"<html>").is_refused("a web page");
    with_bytes(b"print(1)").is_refused("no SQLite database");
    Copy::after("PRAGMA application_id = 0").is_refused("another program's");
}

#[test]
fn what_a_newer_adb_wrote_asks_for_an_upgrade() {
    let set = |list: &mut Value, index: usize, value: Value| match list {
        Value::Array(items) => items[index] = value,
        _ => panic!("no list"),
    };
    let first = |list: &mut Value, change: &dyn Fn(&mut Value)| match list {
        Value::Array(items) => change(&mut items[0]),
        _ => panic!("no list"),
    };
    let copies = [
        Copy::after("PRAGMA user_version = 2"),
        Copy::forged(|it| *entry(&mut it.metadata, "status") = "paused".into()),
        Copy::forged(|it| first(&mut it.spans, &|span| set(span, 1, "agent".into()))),
        Copy::forged(|it| {
            first(entry(&mut it.chunks[0].summary, "classes"), &|class| *entry(class, "kind") = "tensor".into())
        }),
        Copy::forged(|it| first(&mut it.chunks.last_mut().unwrap().events, &|event| set(event, 3, "handoff".into()))),
        Copy::forged(|it| it.chunks[0].steps = vec![0x80_u8].into()),
        Copy::forged(|it| it.chunks[0].structure = vec![9_u8, 0, 4].into()),
        Copy::forged(|it| it.chunks[0].structure = vec![0_u8, 0, 4, 0, 1, 99].into()),
    ];
    copies.iter().for_each(|copy| copy.is_refused("upgrade adb"));
    Copy::after("UPDATE spans SET kind = 'agent'").is_refused("is damaged");
}

#[test]
fn tables_that_are_not_adbs_are_never_queried() {
    let endless = "WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id FROM n)";
    for sql in [
        &format!("DROP TABLE seal; CREATE VIEW seal AS {endless} SELECT id, 0 AS digest FROM n WHERE id"),
        "DROP TABLE seal; CREATE VIRTUAL TABLE seal USING fts5(id, digest)",
        "ALTER TABLE spans ADD COLUMN filler AS (zeroblob(900000000))",
        "DROP TABLE chunks; CREATE TABLE chunks (id PRIMARY KEY, steps, heap, events) WITHOUT ROWID",
        "DROP TABLE blobs; CREATE TABLE blobs (hash BLOB, data BLOB NOT NULL)",
        "DROP TABLE sources",
        "PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE type = 'index'",
        &format!("CREATE VIEW long AS SELECT '{}'", "x".repeat(100_000)),
        &String::from_iter(
            (0..300).map(|number| format!("PRAGMA synchronous = OFF; CREATE VIEW v{number} AS SELECT 1;")),
        ),
    ] {
        Copy::after(sql).is_refused("its schema is not adb's");
    }
}

#[test]
fn what_a_user_adds_to_query_it_does_no_harm() {
    let sql = "CREATE INDEX names ON spans (name); CREATE TABLE notes (text); ANALYZE; VACUUM;
               CREATE TRIGGER guard BEFORE DELETE ON spans BEGIN SELECT RAISE(ABORT, 'no'); END";
    Copy::after(sql).read().unwrap();
}

#[test]
fn a_tree_of_pages_may_lead_to_itself_or_share_its_branches() {
    /// An interior page of a table, all of whose 200 children are one page.
    fn fork(child: usize) -> Vec<u8> {
        let (child, cell) = ((child as u32).to_be_bytes(), (PAGE as u16 - 5).to_be_bytes());
        let mut page = [&[5, 0, 0, 0, 199], &cell[..], &[0], &child, &cell.repeat(199)].concat();
        page.resize(PAGE - 5, 0);
        [page, child.into(), vec![1]].concat()
    }
    for table in ["metadata", "spans", "summaries", "blobs"] {
        let query = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
        let root = Copy::new().connect().query_row(query, [table], |row| row.get::<_, u32>(0)).unwrap() as usize;
        let (place, pages) = ((root - 1) * PAGE..root * PAGE, SEEDS[0].len() / PAGE);

        let mut ring = SEEDS[0].to_vec();
        ring.splice(place.clone(), fork(root));
        with_bytes(&ring).is_refused("is damaged");

        // Ten levels of forks lead to the real root in 200^10 ways.
        let mut bytes = SEEDS[0].to_vec();
        let real: Vec<_> = bytes.splice(place, fork(pages + 1)).collect();
        bytes.extend((2..=10).flat_map(|level| fork(pages + level)).chain(real));
        bytes[28..32].copy_from_slice(&(pages as u32 + 10).to_be_bytes());
        match with_bytes(&bytes).read() {
            Ok(_) => assert_eq!(table, "blobs", "only rows that are their own checks may come twice"),
            Err(error) => assert!(matches!(error, Error::Damaged { .. }), "{error}"),
        }
    }
}

#[test]
fn verifying_finds_damage_that_opening_does_not() {
    for sql in [
        "UPDATE chunks SET heap = steps",
        "DELETE FROM chunks WHERE id = 0",
        "UPDATE blobs SET data = (SELECT steps FROM chunks)",
        "DELETE FROM blobs",
    ] {
        let copy = Copy::after(sql);
        assert!(matches!(Trace::open(&copy.path).unwrap().verify(), Err(Error::Damaged { .. })), "{sql}");
    }
}

#[test]
fn a_file_that_is_rewritten_while_open_is_not_called_damaged() {
    let copy = Copy::new();
    let trace = Trace::open(&copy.path).unwrap();
    copy.connect().execute_batch("DELETE FROM blobs").unwrap();
    assert!(matches!(trace.source_text(SourceId(0)), Err(Error::Changed { .. })));
}

#[test]
fn a_lock_that_is_never_released_is_not_called_damage() {
    let copy = Copy::new();
    let writer = copy.connect();
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    copy.is_refused("is locked");
}
