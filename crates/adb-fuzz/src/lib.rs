//! What the targets in `fuzz/` run. It lives here so that `cargo test` runs it too.
//!
//! Each harness takes any bytes, and panics if adb does or if adb breaks a promise.

#![allow(clippy::unwrap_used, reason = "a panic is how a harness reports")]

mod edit;
mod forgery;
mod screens;
mod tour;

use std::fs;
use std::sync::LazyLock;

use adb_engine::diff::{Comparison, Options};
use adb_engine::{Error, Session};
use tempfile::TempDir;

use crate::edit::Edit;
pub use crate::edit::leb128;
pub use crate::forgery::{Chunk, Forgery, entry};

/// Real recordings: of an agent with a model, tools, a store and a subgraph, and of values of every kind.
pub const SEEDS: [&[u8]; 2] = [
    include_bytes!("../../../fixtures/traces/format-1-agent.adb"),
    include_bytes!("../../../fixtures/traces/format-1-kinds.adb"),
];

/// Edits what a trace unpacks to, seals it again, runs every command, shows every pane and compares it with the
/// sound one. Returns whether it opened.
pub fn sealed_trace(input: &[u8]) -> bool {
    static UNPACKED: LazyLock<[Forgery; 2]> = LazyLock::new(|| SEEDS.map(Forgery::of));
    let Some((&[seed, place, shape], edits)) = input.split_first_chunk() else { return false };
    let mut forgery = UNPACKED[usize::from(seed) % SEEDS.len()].clone();
    Edit::all(edits).for_each(|edit| edit.apply_to_one_of(forgery.parts()));
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("trace.adb");
    forgery.write(&path);
    let Ok(mut session) = Session::open(&path) else { return false };
    tour::everything(&mut session, place, shape);
    tour::share(&mut session, &folder.path().join("copy.adb"), place);
    tour::export(&mut session, shape);
    screens::every_pane(session, place);
    let sound = folder.path().join("sound.adb");
    std::fs::write(&sound, SEEDS[usize::from(seed) % SEEDS.len()]).unwrap();
    let mut sessions = [&sound, &path].map(|path| Session::open(path).unwrap());
    sessions.rotate_left(usize::from(place % 2));
    if let Ok(comparison) = Comparison::new(sessions, &Options { outside: true, ..Options::default() }) {
        screens::side_by_side(comparison);
    }
    true
}

/// Edits a trace's bytes. Every answer must be the sound trace's or an error. Returns whether it opened.
pub fn damaged_file(input: &[u8]) -> bool {
    static TRUTH: LazyLock<Vec<String>> = LazyLock::new(|| {
        let (mut session, _folder) = open(SEEDS[0]).unwrap();
        tour::answers(&mut session).into_iter().map(Result::unwrap).collect()
    });
    let mut bytes = SEEDS[0].to_vec();
    Edit::all(input).for_each(|edit| edit.apply_to_bytes(&mut bytes));
    let Ok((mut session, _folder)) = open(&bytes) else { return false };
    let is_called_sound = session.execute("info").is_ok();
    for (answer, truth) in tour::answers(&mut session).into_iter().zip(&*TRUTH) {
        match answer {
            Ok(answer) => assert_eq!(answer, *truth),
            Err(error) => assert!(!is_called_sound, "`info` missed that {error}"),
        }
    }
    true
}

/// Completes and runs each line as a command. Returns whether any succeeded.
pub fn commands(input: &[u8]) -> bool {
    let Some((&place, lines)) = input.split_first() else { return false };
    let (mut session, _folder) = open(SEEDS[usize::from(place) % SEEDS.len()]).unwrap();
    tour::go_to(&mut session, place);
    let mut has_succeeded = false;
    for line in String::from_utf8_lossy(lines).lines() {
        assert!(line.is_char_boundary(session.complete(line).start));
        match tour::run(&mut session, line) {
            Err(Error::Trace(error @ adb_trace::Error::Damaged { .. })) => panic!("a sound trace is blamed: {error}"),
            outcome => has_succeeded |= outcome.is_ok(),
        }
    }
    has_succeeded
}

fn open(bytes: &[u8]) -> Result<(Session, TempDir), Error> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("trace.adb");
    fs::write(&path, bytes).unwrap();
    Ok((Session::open(&path)?, folder))
}
