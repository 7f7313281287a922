//! What lies beside a trace is used only to undo a torn commit, and nothing in its folder is touched.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use adb_fuzz::SEEDS;
use adb_trace::Trace;

use crate::Copy;

const JOURNAL_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

impl Copy {
    fn beside(&self, suffix: &str) -> PathBuf {
        self.path.with_extension(format!("adb{suffix}"))
    }

    /// A trace and its journal as a kill in the middle of a commit leaves them.
    fn torn(seed: &[u8]) -> Self {
        let (live, torn) = (Self::new(), Self::new());
        fs::write(&live.path, seed).unwrap();
        let writer = live.connect();
        writer.execute_batch("BEGIN; DELETE FROM summaries; UPDATE metadata SET json = ''").unwrap();
        writer.cache_flush().unwrap();
        for suffix in ["", "-journal"] {
            fs::copy(live.beside(suffix), torn.beside(suffix)).unwrap();
        }
        torn
    }

    fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), path.is_file().then(|| fs::read(path).unwrap()))).collect()
    }

    /// The folder's own time shows a file that was made and deleted again.
    #[track_caller]
    fn is_read_whole_and_left_alone(&self) {
        let folder = File::open(&self.folder).unwrap();
        folder.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let before = self.contents();
        assert_eq!(self.read().unwrap().metadata(), Self::new().read().unwrap().metadata());
        assert!(self.contents() == before);
        assert_eq!(folder.metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    }
}

fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[test]
fn a_torn_commit_is_undone_in_a_copy() {
    let torn = Copy::torn(SEEDS[0]);
    torn.is_read_whole_and_left_alone();
    let link = Copy::new();
    fs::remove_file(&link.path).unwrap();
    std::os::unix::fs::symlink(&torn.path, &link.path).unwrap();
    link.is_read_whole_and_left_alone();
    fs::remove_file(torn.beside("-journal")).unwrap();
    torn.is_refused("is damaged");
}

#[test]
fn a_super_journal_is_neither_heeded_nor_deleted() {
    for name in ["notes", "missing"] {
        let torn = Copy::torn(SEEDS[0]);
        fs::write(torn.folder.path().join("notes"), "mine").unwrap();
        let named = torn.folder.path().join(name).into_os_string().into_encoded_bytes();
        let sum = named.iter().map(|&byte| u32::from(byte)).sum::<u32>();
        let [marker, length, sum] = [(1 << 30) / 2048 + 1, named.len() as u32, sum].map(u32::to_be_bytes);
        let journal = fs::read(torn.beside("-journal")).unwrap();
        fs::write(torn.beside("-journal"), [&journal[..], &marker, &named, &length, &sum, &JOURNAL_MAGIC].concat())
            .unwrap();
        torn.is_read_whole_and_left_alone();
    }
}

#[test]
fn a_journal_cannot_blow_its_trace_up() {
    let torn = Copy::torn(SEEDS[0]);
    let mut journal = fs::read(torn.beside("-journal")).unwrap();
    let pages_before_the_commit = 16..20;
    journal.splice(pages_before_the_commit, 100_000_u32.to_be_bytes());
    fs::write(torn.beside("-journal"), journal).unwrap();
    torn.is_refused("does not fit");
}

#[test]
fn a_sound_trace_ignores_what_strays_beside_it() {
    let other = Copy::new();
    let writer = other.connect();
    writer.execute_batch("PRAGMA journal_mode = WAL; UPDATE metadata SET json = ''").unwrap();
    let wal = fs::read(other.beside("-wal")).unwrap();
    let journal = fs::read(Copy::torn(SEEDS[1]).beside("-journal")).unwrap();
    for suffix in ["-journal", "-wal", "-shm"] {
        for content in [&journal[..], &wal, b"notes", b""] {
            let copy = Copy::new();
            fs::write(copy.beside(suffix), content).unwrap();
            copy.is_read_whole_and_left_alone();
        }
        let copy = Copy::new();
        make_pipe(&copy.beside(suffix));
        copy.is_read_whole_and_left_alone();
    }
}

#[test]
fn a_trace_that_a_tool_switched_to_wal_mode_gets_no_log() {
    Copy::after("PRAGMA journal_mode = WAL").is_read_whole_and_left_alone();
}

#[test]
fn only_a_file_is_opened() {
    let copy = Copy::new();
    make_pipe(&copy.beside("-pipe"));
    for (path, what) in [(copy.beside("-pipe"), "a pipe"), ("/dev/zero".into(), "a device"), (".".into(), "a folder")] {
        assert!(Trace::open(&path).err().unwrap().to_string().contains(what));
    }
}
