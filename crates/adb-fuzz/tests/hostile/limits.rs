//! Traces that pass every check, and are built to exhaust memory or time.

use std::fs;

use adb_engine::{Reply, Session};
use adb_fuzz::{entry, leb128};
use adb_trace::{Class, ClassId, Error, Log, Metadata, ObjectId, Span, SpanId, SpanKind, Status, TextKind, Trace};
use rmpv::Value;

use crate::Copy;

const MIB: usize = 1 << 20;

/// A zstd frame of zeros, which takes four bytes for each 128 KiB.
fn bomb(bytes: usize) -> Vec<u8> {
    let header = [&[0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0x38][..], &(bytes as u64).to_le_bytes()].concat();
    [header, [2, 0, 0x10, 0].repeat(bytes / (128 << 10) - 1), vec![3, 0, 0x10, 0]].concat()
}

/// A MessagePack list that claims so many items, and has them if they take a byte each.
fn list_of(count: usize, item: u8) -> Vec<u8> {
    [&[0xdd][..], &(count as u32).to_be_bytes(), &vec![item; count]].concat()
}

fn with_summary(key: &str, value: Value) -> Copy {
    Copy::forged(|it| *entry(&mut it.chunks[0].summary, key) = value)
}

/// A summary of one key, whose value is this MessagePack.
fn with_raw_summary(key: &str, value: &[u8]) -> Copy {
    Copy::forged(|it| it.chunks[0].summary = [&[0x81, 0xa0 + key.len() as u8], key.as_bytes(), value].concat().into())
}

fn written(write: impl FnOnce(&mut Log, ClassId)) -> Copy {
    let copy = Copy::new();
    fs::remove_file(&copy.path).unwrap();
    let mut log = Log::create(&copy.path, Metadata::default(), None).unwrap();
    let class = log.add_class(Class::default());
    write(&mut log, class);
    log.finish(Status::Finished).unwrap();
    copy
}

#[test]
fn a_block_is_refused_by_the_size_that_it_states() {
    assert_eq!(zstd::bulk::decompress(&bomb(MIB), MIB).unwrap(), vec![0; MIB]);
    let copy = Copy::new();
    copy.connect().execute("UPDATE blobs SET data = ?", [bomb(512 * MIB)]).unwrap();
    copy.is_refused("bytes in a compressed block");
    let zeros = |bytes| Value::Binary(vec![0; bytes]);
    Copy::forged(|it| it.chunks[0].steps = zeros(2 * MIB)).is_refused("bytes of steps");
    Copy::forged(|it| it.chunks[0].events = zeros(65 * MIB)).is_refused("bytes of events");
    Copy::forged(|it| it.chunks[0].summary = zeros(17 * MIB)).is_refused("bytes in a summary");
}

#[test]
fn summaries_that_each_fit_do_not_add_up() {
    let copy = Copy::forged(|it| it.chunks = vec![it.chunks[0].clone()]);
    assert!(Trace::open(&copy.path).is_ok());
    Copy::forged(|it| {
        let mut chunk = it.chunks[0].clone();
        *entry(&mut chunk.summary, "filler") = Value::Binary(vec![0; 15 * MIB]);
        it.chunks = vec![chunk; 20];
    })
    .is_refused("bytes of index");
}

#[test]
fn a_byte_cannot_become_many_without_end() {
    let snapshot = |count| [vec![0, 0, 4, 0], leb128(count)].concat();
    Copy::forged(|it| it.chunks[0].structure = snapshot(200_000_000).into()).is_refused("values in a chunk");
    Copy::forged(|it| it.chunks[0].structure = snapshot(30_000_000).into()).is_refused("ends early");
    with_raw_summary("classes", &list_of(2 * MIB, 0x80)).is_refused("a list of at most");
    Copy::forged(|it| it.chunks.last_mut().unwrap().events = list_of(MIB, 0x90).into()).is_refused("a list of at most");
    with_raw_summary("objects", &[0xdd, 0xff, 0xff, 0xff, 0xff]).is_refused("is damaged");
    with_raw_summary("newer", &[0x91; MIB]).is_refused("depth limit");
}

#[test]
fn definitions_have_limits() {
    let class = |key: &str, value| Value::Array(vec![Value::Map(vec![(key.into(), value)])]);
    with_summary("classes", class("name", "n".repeat(MIB).into())).is_refused("bytes in a name");
    with_summary("classes", class("fields", Value::Array(vec!["".into(); 20_000]))).is_refused("names in a definition");
}

#[test]
fn counts_in_a_summary_must_fit_its_chunk() {
    let row = |numbers: &[u64]| Value::Array(vec![numbers.iter().copied().map(Value::from).collect()]);
    with_summary("steps", u32::MAX.into()).is_refused("steps in a chunk");
    with_summary("first_position", u64::MAX.into()).is_refused("do not join up");
    with_summary("first_object", u64::MAX.into()).is_refused("do not join up");
    with_summary("lines", row(&[0, 1, u32::MAX.into()])).is_refused("contradicts itself");
    with_summary("objects", Value::Array(vec![7.into(); 2])).is_refused("contradicts itself");
}

#[test]
fn derivations_end() {
    let copy = written(|log, class| {
        let mut base = log.new_object();
        log.snapshot(base, class, 0);
        for _ in 0..1000 {
            let derived = log.new_object();
            log.derived(derived, base, 0, 0);
            base = derived;
        }
    });
    let trace = Trace::open(&copy.path).unwrap();
    assert!(matches!(trace.object(ObjectId(1000), trace.end()), Err(Error::TooLarge { .. })));
    assert!(trace.object(ObjectId(100), trace.end()).is_ok());
}

#[test]
fn a_request_may_do_only_so_much_and_the_next_starts_afresh() {
    let mut texts = Vec::new();
    let copy = written(|log, _| {
        let base = log.text(TextKind::Str, &vec![b'x'; 16 * MIB], None);
        texts.extend((0..100).map(|_| log.extended_text(TextKind::Str, base, b"y")));
    });
    let trace = Trace::open(&copy.path).unwrap();
    // What every file is allowed, whatever its size.
    trace.spend(4 << 30).unwrap();
    let failure = texts.iter().find_map(|&text| trace.text(text).err());
    assert!(matches!(failure, Some(Error::TooLarge { .. })));
    trace.renew_allowance();
    assert_eq!(trace.text(texts[99]).unwrap().bytes.len(), 16 * MIB + 1);
}

#[test]
fn a_long_queue_is_rebuilt_within_the_allowance() {
    const LENGTH: i64 = 200_000;
    let copy = written(|log, class| {
        let queue = log.new_object();
        let values = log.snapshot(queue, class, LENGTH as usize);
        (0..LENGTH).for_each(|_| values.push(&adb_trace::Value::None));
        for number in 0..LENGTH {
            log.splice(queue, 0..1, 0);
            log.splice(queue, LENGTH as usize - 1..LENGTH as usize - 1, 1).push(&adb_trace::Value::Int(number));
        }
    });
    let trace = Trace::open(&copy.path).unwrap();
    let queue = trace.object(ObjectId(1), trace.end()).unwrap();
    assert!(queue.values.iter().cloned().eq((0..LENGTH).map(adb_trace::Value::Int)));
}

#[test]
fn objects_all_over_a_large_heap_are_read_within_the_allowance() {
    const OBJECTS: u64 = 40_000;
    let copy = written(|log, class| {
        for _ in 0..OBJECTS {
            let object = log.new_object();
            let values = log.snapshot(object, class, 150);
            (0..150).for_each(|_| values.push(&adb_trace::Value::None));
        }
    });
    let trace = Trace::open(&copy.path).unwrap();
    for turn in 0..2000 {
        trace.object(ObjectId(1 + turn * 6997 % OBJECTS), trace.end()).unwrap();
    }
}

#[test]
fn a_deep_tree_of_spans_is_walked_without_recursion() {
    const DEPTH: usize = 20_000;
    let copy = written(|log, _| {
        let nest = |parent, _| log.add_span(Span::new(Some(parent), SpanKind::Task, "deep".into(), 1, 0));
        let span = (0..DEPTH).fold(SpanId::PROCESS, nest);
        log.event(adb_trace::EventKind::NodeStart, "deep".into(), span, None, Vec::new());
    });
    let mut session = Session::open(&copy.path).unwrap();
    for command in ["step", "finish", "reverse-next", "tasks", "goto 1"] {
        adb_text::plain_text(&session.execute(command).unwrap());
    }
    assert!(matches!(session.execute("where"), Ok(Reply::Stack { stack, .. }) if stack.len() == DEPTH));
}
