//! Random sequential programs, and the truth about their traces.

use adb_trace::{CallSite, ObjectId, Position, SpanId, SpanKind, StepKind, Value};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::script::{Replay, Script};

/// A line of a sequential program: its number, the value that it sees, and what it does.
#[derive(Clone, Debug)]
pub struct Line(u32, i64, Action);

#[derive(Clone, Debug)]
enum Action {
    Nothing,
    EndChunk,
    Mark,
    /// Calls so many functions deep, where an exception is raised that this line catches.
    Catch(u8),
    Call(Vec<Line>),
    Tool(Vec<Line>),
    Graph(Vec<Vec<Line>>),
}

pub fn program() -> impl Strategy<Value = Vec<Line>> {
    fn body(action: impl Strategy<Value = Action>) -> impl Strategy<Value = Vec<Line>> {
        vec((1..4_u32, 0..4_i64, action).prop_map(|(line, n, action)| Line(line, n, action)), 1..4)
    }
    let leaf = prop_oneof![
        Just(Action::Nothing),
        Just(Action::EndChunk),
        Just(Action::Mark),
        (0..3_u8).prop_map(Action::Catch)
    ];
    body(leaf.prop_recursive(3, 40, 3, |inner| {
        prop_oneof![
            body(inner.clone()).prop_map(Action::Call),
            body(inner.clone()).prop_map(Action::Tool),
            vec(body(inner), 1..3).prop_map(Action::Graph),
        ]
    }))
}

/// One line step that was written.
pub struct Truth {
    pub position: Position,
    pub line: u32,
    pub n: i64,
    pub frame: ObjectId,
    /// The line step that led to its frame.
    pub called_at: Position,
}

/// Where `break` with these arguments stops, and what `n` is there.
pub struct Site {
    pub arguments: String,
    pub position: Position,
    pub n: i64,
}

struct Writer(Script, Vec<Truth>, Vec<Site>);

impl Writer {
    fn function(&mut self, body: &[Line], span: SpanId, caller: Option<CallSite>, called_at: Position) {
        let frame = self.0.frame(caller);
        self.0.step(StepKind::Call, span, frame, 9);
        for &Line(line, n, ref action) in body {
            self.0.assign(frame, Value::Int(n));
            let position = self.0.step(StepKind::Line, span, frame, line);
            self.1.push(Truth { position, line, n, frame, called_at });
            let site = Some(CallSite { frame, line });
            let next = self.0.log.position();
            self.site(&format!("main.py:{line}"), position, n);
            match action {
                Action::Nothing => {}
                Action::EndChunk => self.0.log.flush(),
                Action::Mark => {
                    self.0.mark(span, frame, line);
                    self.site("", next, n);
                }
                &Action::Catch(depth) => self.catch(depth, span, CallSite { frame, line }, n),
                Action::Call(body) => self.function(body, span, site, position),
                Action::Tool(body) => {
                    self.site("tool it", next, n);
                    self.spanned(SpanKind::Tool, body, span, site, position);
                }
                Action::Graph(nodes) => {
                    let run = self.0.begin(SpanKind::Run, span, site);
                    for body in nodes {
                        self.site("node it", self.0.log.position(), n);
                        self.site("transition", self.0.log.position(), n);
                        self.spanned(SpanKind::Task, body, run.0, None, position);
                        self.site("node it after", self.0.log.position() - 1, n);
                    }
                    self.site("transition", self.0.log.position(), n);
                    self.0.end(run);
                }
            }
        }
        self.0.step(StepKind::Return, span, frame, 9);
    }

    fn site(&mut self, arguments: &str, position: Position, n: i64) {
        self.2.push(Site { arguments: arguments.into(), position, n });
    }

    fn catch(&mut self, depth: u8, span: SpanId, CallSite { frame, line }: CallSite, n: i64) {
        let (exception, mut frames) = (self.0.exception(), vec![frame]);
        for _ in 0..depth {
            let inner = self.0.frame(frames.last().map(|&frame| CallSite { frame, line }));
            self.0.assign(inner, Value::Int(n));
            self.0.step(StepKind::Call, span, inner, line);
            frames.push(inner);
        }
        self.site("exception LookupError", self.0.log.position(), n);
        for &inner in frames[1..].iter().rev() {
            self.0.raise(&exception, span, inner, line);
            self.0.step(StepKind::Unwind, span, inner, line);
            self.0.log.flush();
        }
        self.0.raise(&exception, span, frame, line);
    }

    fn spanned(&mut self, kind: SpanKind, body: &[Line], parent: SpanId, site: Option<CallSite>, at: Position) {
        let span = self.0.begin(kind, parent, site);
        self.function(body, span.0, None, at);
        self.0.end(span);
    }
}

pub fn record(program: &[Line]) -> (Replay, Vec<Truth>, Vec<Site>) {
    let mut writer = Writer(Script::new(), Vec::new(), Vec::new());
    writer.function(program, SpanId::PROCESS, None, 0);
    (writer.0.replay(), writer.1, writer.2)
}
