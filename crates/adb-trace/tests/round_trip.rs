//! Whatever is written is read back, at any position and in any order, and damage is never silent.

#![cfg(test)]

use std::path::Path;

use adb_trace::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
enum Action {
    Create(Vec<Value>),
    Derive(Index, Index, Vec<Value>),
    Splice(Index, Index, Index, Vec<Value>),
    Doubt(Index, Index),
    Step(u32),
    Flush,
}

/// What a reader should find.
#[derive(Default)]
struct Truth {
    /// Each position's step, and every object's values there.
    positions: Vec<(Step, Vec<Vec<Value>>)>,
    doubts: Vec<(ObjectId, std::ops::Range<Position>)>,
}

fn values() -> impl Strategy<Value = Vec<Value>> {
    let value = prop_oneof![
        Just(Value::Unbound),
        Just(Value::None),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        // Near to one another, so that they are written as differences, also across the ends of the range.
        (prop::sample::select(&[0, 1 << 20, i64::MAX][..]), -200..200_i64)
            .prop_map(|(base, offset)| Value::Int(base.wrapping_add(offset))),
        any::<f64>().prop_map(Value::Float),
        any::<String>().prop_map(|text| Value::str(&text)),
        any::<Vec<u8>>().prop_map(|bytes| Value::Short(TextKind::Bytes, bytes.into())),
        (1..60_u64).prop_map(|id| Value::Object(ObjectId(id))),
        (1..1_u64 << 40).prop_map(|id| Value::Long(ObjectId(id))),
        any::<u32>().prop_map(|class| Value::Class(ClassId(class))),
        any::<(u32, u64)>().prop_map(|(class, address)| Value::Opaque { class: ClassId(class), address }),
    ];
    vec(value, 0..5)
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let index = any::<Index>;
    let action = prop_oneof![
        1 => values().prop_map(Action::Create),
        1 => (index(), index(), values()).prop_map(|(base, shared, tail)| Action::Derive(base, shared, tail)),
        4 => (index(), index(), index(), values()).prop_map(|(id, start, end, new)| Action::Splice(id, start, end, new)),
        1 => (index(), index()).prop_map(|(id, since)| Action::Doubt(id, since)),
        4 => (1..300_u32).prop_map(Action::Step),
        1 => Just(Action::Flush),
    ];
    vec(action, 20..80)
}

fn push_all(out: &mut Values, values: &[Value]) {
    values.iter().for_each(|value| out.push(value));
}

fn write(path: &Path, actions: Vec<Action>) -> Truth {
    let mut log = Log::create(path, Metadata::default(), None).unwrap();
    let class = log.add_class(Class { kind: Kind::List, ..Class::default() });
    let (mut truth, mut objects, mut debts) = (Truth::default(), Vec::<Vec<Value>>::new(), Vec::new());
    let id_of = |index: usize| ObjectId(index as u64 + 1);
    for action in [Action::Create(Vec::new()), Action::Step(1)].into_iter().chain(actions) {
        debts.resize(objects.len(), KeyframeDebt::default());
        match action {
            Action::Create(values) => {
                let id = log.new_object();
                push_all(log.snapshot(id, class, values.len()), &values);
                objects.push(values);
            }
            Action::Derive(base, shared, tail) => {
                let (id, base) = (log.new_object(), base.index(objects.len()));
                let shared = shared.index(objects[base].len() + 1);
                push_all(log.derived(id, id_of(base), shared, tail.len()), &tail);
                objects.push([&objects[base][..shared], &tail].concat());
            }
            Action::Splice(index, start, end, new) => {
                let index = index.index(objects.len());
                let (id, values) = (id_of(index), &mut objects[index]);
                let start = start.index(values.len() + 1);
                let replaced = start..start + end.index(values.len() - start + 1);
                push_all(log.splice(id, replaced.clone(), new.len()), &new);
                values.splice(replaced, new);
                // Claiming that it is large leaves some long chains without a keyframe.
                if log.needs_keyframe(id, &mut debts[index], 1, index * 300) {
                    push_all(log.snapshot(id, class, values.len()), values);
                }
            }
            Action::Doubt(index, since) => {
                let (id, since) = (id_of(index.index(objects.len())), since.index(log.position() as usize) as u64 + 1);
                log.doubt(id, since);
                truth.doubts.push((id, since..log.position()));
            }
            Action::Step(line) => {
                let frame = u64::from(line % 40 + 1);
                let place = Place { frame: ObjectId(frame), code: CodeId(frame as u32), line };
                let step =
                    Step { kind: StepKind::Line, span: SpanId(line % 3), place: Some(place).filter(|_| line % 7 > 0) };
                log.step(step);
                truth.positions.push((step, objects.clone()));
            }
            Action::Flush => log.flush(),
        }
    }
    log.metadata().verified_until = Position::MAX;
    log.finish(Status::Finished).unwrap();
    truth
}

/// Fails the test on a wrong answer, and returns an error if the reader does.
fn verify(path: &Path, truth: &Truth, order: &[Index]) -> Result<()> {
    let trace = Trace::open(path)?;
    assert_eq!(trace.end(), truth.positions.len() as u64 + 1);
    let count = truth.positions.len();
    for index in (0..count).chain(order.iter().map(|index| index.index(count))) {
        let (position, (step, objects)) = (index as u64 + 1, &truth.positions[index]);
        assert_eq!(trace.step(position)?, Some(*step));
        for (id, values) in (1..).map(ObjectId).zip(objects) {
            let object = trace.object(id, position)?;
            assert_eq!(&*object.values, values);
            let is_doubted =
                truth.doubts.iter().any(|(doubted, interval)| *doubted == id && interval.contains(&position));
            assert_eq!(trace.is_certain(id, object.class, position)?, !is_doubted);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn seeking_gives_what_was_written(actions in actions(), order in vec(any::<Index>(), 30)) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.adb");
        verify(&path, &write(&path, actions), &order).unwrap();
    }

    #[test]
    fn damage_gives_the_truth_or_an_error(actions in actions(), flips in vec((any::<Index>(), 0..8), 12)) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.adb");
        let truth = write(&path, actions);
        let mut bytes = std::fs::read(&path).unwrap();
        for (place, bit) in flips {
            *place.get_mut(&mut bytes) ^= 1_u8 << bit;
            std::fs::write(&path, &bytes).unwrap();
            if let Err(error) = verify(&path, &truth, &[]) {
                prop_assert!(error.to_string().contains("trace.adb"));
            }
        }
    }
}

#[test]
fn texts_are_stored_once_and_can_extend_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.adb");
    let mut log = Log::create(&path, Metadata::default(), None).unwrap();
    let large = vec![b'x'; 100_000];
    let base = log.text(TextKind::Str, &large, None);
    log.flush();
    assert_eq!(log.text(TextKind::Str, &large, None), base);
    let cut = log.text(TextKind::Str, &large, Some(1 << 30));
    let longer = log.extended_text(TextKind::Str, base, b"a");
    let longest = log.extended_text(TextKind::Str, longer, b"b");
    log.finish(Status::Finished).unwrap();

    let trace = Trace::open(&path).unwrap();
    assert_eq!(*trace.text(longest).unwrap().bytes, [&large[..], b"ab"].concat());
    assert_eq!((trace.text(base).unwrap().cut_from, trace.text(cut).unwrap().cut_from), (None, Some(1 << 30)));
}

#[test]
fn an_earlier_trace_is_kept_and_any_other_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let record =
        |name| Log::create(&path(name), Metadata::default(), None).and_then(|log| log.finish(Status::Finished));
    let id = |name| Trace::open(&path(name)).unwrap().metadata().id.clone();
    std::fs::write(path("trace.1.adb"), "notes").unwrap();
    record("trace.adb").unwrap();
    let first = id("trace.adb");
    record("trace.adb").unwrap();

    assert_eq!(id("trace.2.adb"), first);
    assert!(matches!(record("trace.1.adb"), Err(Error::Occupied { .. })));
    assert_eq!(std::fs::read(path("trace.1.adb")).unwrap(), b"notes");
    assert!(matches!(record("missing/trace.adb"), Err(Error::Unwritable { .. })));
}

#[test]
fn a_commit_that_was_cut_short_is_rolled_back_in_a_copy() {
    let folder = tempfile::tempdir().unwrap();
    let (live, killed) = (folder.path().join("live.adb"), folder.path().join("killed.adb"));
    let truth = write(&live, vec![Action::Step(2)]);
    let database = rusqlite::Connection::open(&live).unwrap();
    database.execute_batch("BEGIN; DELETE FROM summaries").unwrap();
    database.cache_flush().unwrap();
    for suffix in ["adb", "adb-journal"] {
        std::fs::copy(live.with_extension(suffix), killed.with_extension(suffix)).unwrap();
    }

    let torn = std::fs::read(&killed).unwrap();
    verify(&killed, &truth, &[]).unwrap();
    assert_eq!(std::fs::read(&killed).unwrap(), torn);
    record_exit(&killed, -9).unwrap();
    assert!(!killed.with_extension("adb-journal").exists());
    assert_eq!(Trace::open(&killed).unwrap().metadata().exit_code, Some(-9));
}
