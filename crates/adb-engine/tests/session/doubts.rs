//! Whatever rests on an uncertain value says so.

use adb_engine::{Doubt, Reply};
use adb_trace::{EventKind, SpanId, SpanKind, StepKind, Value};

use crate::script::{Replay, Script};

/// Line 1 runs at positions 3 to 6. `n`, which is also the state, is in doubt at 4 and 5.
fn record() -> Replay {
    let mut script = Script::new();
    let (frame, dict) = (script.frame(None), script.log.new_object());
    let values = script.log.snapshot(dict, script.dict, 2);
    values.push(&Value::str("a"));
    values.push(&Value::Int(1));
    script.assign(frame, Value::Object(dict));
    let (run, _) = script.begin(SpanKind::Run, SpanId::PROCESS, None);
    let state = vec![("state".into(), Value::Object(dict))];
    script.log.event(EventKind::Checkpoint, "it".into(), run, None, state);
    for _ in 0..3 {
        script.step(StepKind::Line, run, frame, 1);
    }
    script.log.doubt(dict, 4);
    script.step(StepKind::Line, run, frame, 1);
    script.replay()
}

#[test]
fn values_are_marked_inside_the_interval_only() {
    let mut replay = record();
    for (position, doubt) in [(3, None), (4, Some(Doubt::Interval)), (6, None)] {
        replay.go(&format!("goto {position}"));
        let Reply::Variables { variables } = replay.run("locals") else { panic!("no variables") };
        let Reply::State(state) = replay.run("state") else { panic!("no state") };
        for value in [&replay.print("n['a']"), &variables[0].value, &state.state[0].value] {
            assert_eq!((value.certainty.certain, value.certainty.doubt), (doubt.is_none(), doubt));
        }
    }
}

#[test]
fn a_key_that_an_uncertain_dict_lacks_is_unknown_and_not_an_error() {
    let mut replay = record();
    replay.go("goto 4");
    assert!(!replay.print("n['b']").certainty.certain);
    replay.go("goto 3");
    assert!(replay.session.execute("print n['b']").is_err());
}

#[test]
fn a_movement_counts_the_uncertain_conditions_that_it_passed() {
    let mut replay = record();
    replay.run("break main.py:1 if n['a'] == 2");
    let trouble = replay.movement("continue").conditions.remove(0);
    assert_eq!((trouble.uncertain, trouble.first_uncertain, trouble.failed), (2, Some(4), 0));
    replay.go("goto 5");
    assert_eq!(replay.movement("reverse-continue").conditions[0].uncertain, 1);
    replay.go("goto 5");
    assert!(replay.movement("continue").conditions.is_empty());
}

#[test]
fn doubt_about_an_earlier_hit_is_reported_from_either_side() {
    let mut replay = record();
    replay.run("break main.py:1 hit 4 if n['a'] == 1");
    replay.go("end");
    let movement = replay.movement("reverse-continue");
    assert_eq!((movement.stop.position, movement.conditions[0].uncertain), (6, 2));
}

#[test]
fn messages_hits_and_watches_carry_their_doubts() {
    let mut replay = record();
    let expected = [true, false, false, true];
    replay.run("break main.py:1 log \"{n['a']}\"");
    assert_eq!(Vec::from_iter(replay.movement("continue").logs.iter().map(|log| log.certainty.certain)), expected);
    let Reply::Hits(hits) = replay.run("hits 1 n['a']") else { panic!("no hits") };
    let values = hits.hits.iter().flat_map(|hit| &hit.happening.values[0].value);
    assert_eq!(Vec::from_iter(values.map(|value| value.certainty.certain)), expected);
    replay.run("watch n['a']");
    let watched = (3..7).flat_map(|at| replay.movement(&format!("goto {at}")).stop.watches.remove(0).reading.value);
    assert_eq!(Vec::from_iter(watched.map(|value| value.certainty.certain)), expected);
}
