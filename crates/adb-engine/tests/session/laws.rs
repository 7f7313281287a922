//! What must hold of every program: back undoes forward, and seeking equals stepping.

use adb_trace::{CallSite, ObjectId, Position, SpanId, SpanKind, StepKind, Value};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::script::{Replay, Script, seeded};

/// A line of a sequential program: its number, the value that it sees, and what it does.
#[derive(Clone, Debug)]
struct Line(u32, i64, Action);

#[derive(Clone, Debug)]
enum Action {
    Nothing,
    EndChunk,
    Call(Vec<Line>),
    Tool(Vec<Line>),
    Graph(Vec<Vec<Line>>),
}

fn program() -> impl Strategy<Value = Vec<Line>> {
    fn body(action: impl Strategy<Value = Action>) -> impl Strategy<Value = Vec<Line>> {
        vec((1..4_u32, 0..4_i64, action).prop_map(|(line, n, action)| Line(line, n, action)), 1..4)
    }
    let leaf = prop_oneof![3 => Just(Action::Nothing), 1 => Just(Action::EndChunk)];
    body(leaf.prop_recursive(3, 40, 3, |inner| {
        prop_oneof![
            body(inner.clone()).prop_map(Action::Call),
            body(inner.clone()).prop_map(Action::Tool),
            vec(body(inner), 1..3).prop_map(Action::Graph),
        ]
    }))
}

/// One line step that was written.
struct Truth {
    position: Position,
    line: u32,
    n: i64,
    frame: ObjectId,
    /// The line step that led to its frame.
    called_at: Position,
}

struct Writer(Script, Vec<Truth>);

impl Writer {
    fn function(&mut self, body: &[Line], span: SpanId, caller: Option<CallSite>, called_at: Position) {
        let frame = self.0.frame(caller);
        self.0.step(StepKind::Call, span, frame, 9);
        for &Line(line, n, ref action) in body {
            self.0.assign(frame, Value::Int(n));
            let position = self.0.step(StepKind::Line, span, frame, line);
            self.1.push(Truth { position, line, n, frame, called_at });
            let site = Some(CallSite { frame, line });
            match action {
                Action::Nothing => {}
                Action::EndChunk => self.0.log.flush(),
                Action::Call(body) => self.function(body, span, site, position),
                Action::Tool(body) => self.spanned(SpanKind::Tool, body, span, site, position),
                Action::Graph(nodes) => {
                    let run = self.0.begin(SpanKind::Run, span, site);
                    for body in nodes {
                        self.spanned(SpanKind::Task, body, run.0, None, position);
                    }
                    self.0.end(run);
                }
            }
        }
        self.0.step(StepKind::Return, span, frame, 9);
    }

    fn spanned(&mut self, kind: SpanKind, body: &[Line], parent: SpanId, site: Option<CallSite>, at: Position) {
        let span = self.0.begin(kind, parent, site);
        self.function(body, span.0, None, at);
        self.0.end(span);
    }
}

fn record(program: &[Line]) -> (Replay, Vec<Truth>) {
    let mut writer = Writer(Script::new(), Vec::new());
    writer.function(program, SpanId::PROCESS, None, 0);
    (writer.0.replay(), writer.1)
}

/// A movement visits these positions, and its reverse visits them on the way back.
#[track_caller]
fn check_both_ways(replay: &mut Replay, command: &str, mut expected: Vec<Position>) {
    replay.go("start");
    assert_eq!(replay.stops(command), expected);
    expected.reverse();
    assert_eq!(replay.stops(&format!("reverse-{command}")), expected);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn step_visits_every_line_and_back_undoes_forward(program in program()) {
        let (mut replay, truth) = record(&program);
        check_both_ways(&mut replay, "step", truth.iter().map(|it| it.position).collect());
    }

    #[test]
    fn seeking_equals_stepping(program in program()) {
        let (mut replay, truth) = record(&program);
        for (index, line) in truth.iter().enumerate().rev() {
            replay.go("start");
            prop_assert_eq!(replay.go(&format!("step {}", index + 1)), line.position);
            let stepped = replay.print("n");
            replay.go("end");
            replay.go(&format!("goto {}", line.position));
            prop_assert_eq!(&stepped.repr, &line.n.to_string());
            prop_assert_eq!(replay.print("n"), stepped);
        }
    }

    #[test]
    fn next_stays_in_its_frame_and_reverse_finish_finds_the_call(program in program()) {
        let (mut replay, truth) = record(&program);
        for (index, line) in truth.iter().enumerate() {
            replay.go(&format!("goto {}", line.position));
            if let Some(next) = truth[index + 1..].iter().find(|other| other.frame == line.frame) {
                prop_assert_eq!(replay.go("next"), next.position);
                prop_assert_eq!(replay.go("reverse-next"), line.position);
            }
            prop_assert_eq!(replay.go("reverse-finish"), line.called_at);
        }
    }

    #[test]
    fn a_breakpoint_has_the_same_hits_from_either_side(program in program()) {
        let (mut replay, truth) = record(&program);
        let (line, n) = (truth[0].line, truth[0].n);
        for condition in [String::new(), format!("if n == {n}")] {
            let holds = |it: &&Truth| it.line == line && (condition.is_empty() || it.n == n);
            let hits: Vec<_> = truth.iter().filter(holds).map(|it| it.position).collect();
            replay.run(&format!("break main.py:{line} {condition}"));
            check_both_ways(&mut replay, "continue", hits.clone());
            replay.run("delete");
            for (hit, &position) in (1..).zip(&hits) {
                replay.run(&format!("break main.py:{line} hit {hit} {condition}"));
                check_both_ways(&mut replay, "continue", vec![position]);
                replay.run("delete");
            }
        }
    }

    /// Each number in `turns` gives one task its next line.
    #[test]
    fn stepping_never_enters_a_sibling_in_mid_flight(turns in vec(0..3_usize, 1..20)) {
        let mut script = Script::new();
        let run = script.begin(SpanKind::Run, SpanId::PROCESS, None);
        let tasks = [(); 3].map(|()| (script.begin(SpanKind::Task, run.0, None), script.frame(None)));
        let mut lines = [const { Vec::new() }; 3];
        for turn in turns {
            let ((span, _), frame) = tasks[turn];
            lines[turn].push(script.step(StepKind::Line, span, frame, 1));
        }
        tasks.into_iter().for_each(|(task, _)| script.end(task));
        let (after, frame) = (script.begin(SpanKind::Task, run.0, None), script.frame(None));
        let join = script.step(StepKind::Line, after.0, frame, 2);
        let mut replay = script.replay();
        for own in lines.iter().filter(|own| !own.is_empty()) {
            for command in ["step", "next"] {
                replay.go(&format!("goto {}", own[0]));
                prop_assert_eq!(replay.stops(command), [&own[1..], &[join]].concat());
            }
        }
    }
}
