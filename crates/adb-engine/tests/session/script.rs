//! Writes the trace of an imaginary program, whose every frame has the one variable `n`.

use adb_engine::{Movement, Reply, Session, Shown};
use adb_trace::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub struct Script {
    pub log: Log,
    pub globals: ObjectId,
    pub dict: ClassId,
    folder: TempDir,
}

impl Script {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let metadata = Metadata { lines: true, verified_until: Position::MAX, ..Metadata::default() };
        let mut log = Log::create(&folder.path().join("trace.adb"), metadata, None).unwrap();
        let source = log.add_source("/app/main.py".into(), SourceText::Given("pass\n".repeat(9)));
        log.add_code(Code { source, name: "f".into(), variables: vec!["n".into()], ..Code::default() });
        let (name, module) = ("dict".into(), "builtins".into());
        let dict = log.add_class(Class { name, module, kind: Kind::Dict, ..Class::default() });
        let globals = log.new_object();
        log.snapshot(globals, dict, 0);
        Self { log, globals, dict, folder }
    }

    pub fn frame(&mut self, caller: Option<CallSite>) -> ObjectId {
        let frame = self.log.new_object();
        let values = self.log.snapshot(frame, ClassId::FRAME, Frame::VARIABLES + 1);
        Frame::header(CodeId(0), caller, self.globals, None).iter().for_each(|it| values.push(it));
        values.push(&Value::Unbound);
        frame
    }

    pub fn assign(&mut self, frame: ObjectId, value: Value) {
        self.log.splice(frame, Frame::VARIABLES..Frame::VARIABLES + 1, 1).push(&value);
    }

    /// Makes a new `KeyError`.
    pub fn exception(&mut self) -> Value {
        let (name, module, bases) = ("KeyError".into(), "builtins".into(), vec!["builtins.LookupError".into()]);
        let fields = ["args", "__cause__", "__context__", "__traceback__"].map(String::from).into();
        let class = Class { name, module, bases, fields, kind: Kind::Exception, ..Class::default() };
        let tuple = Class { name: "tuple".into(), module: "builtins".into(), kind: Kind::Tuple, ..Class::default() };
        let [class, tuple] = [class, tuple].map(|class| self.log.add_class(class));
        let (args, exception) = (self.log.new_object(), self.log.new_object());
        self.log.snapshot(args, tuple, 0);
        let values = self.log.snapshot(exception, class, 4);
        [Value::Object(args), Value::None, Value::None, Value::None].iter().for_each(|value| values.push(value));
        Value::Object(exception)
    }

    pub fn raise(&mut self, exception: &Value, span: SpanId, frame: ObjectId, line: u32) -> Position {
        self.log.splice(frame, Frame::RESULT..Frame::RESULT + 1, 1).push(exception);
        self.step(StepKind::Raise, span, frame, line)
    }

    pub fn mark(&mut self, span: SpanId, frame: ObjectId, line: u32) -> Position {
        let (position, place) = (self.log.position(), Place { frame, code: CodeId(0), line });
        let fields = vec![("file".into(), Value::str("/app/main.py")), ("line".into(), Value::Int(line.into()))];
        self.log.event(EventKind::Mark, String::new(), span, Some(place), fields);
        position
    }

    pub fn step(&mut self, kind: StepKind, span: SpanId, frame: ObjectId, line: u32) -> Position {
        let position = self.log.position();
        self.log.step(Step { kind, span, place: Some(Place { frame, code: CodeId(0), line }) });
        position
    }

    pub fn begin(&mut self, kind: SpanKind, parent: SpanId, caller: Option<CallSite>) -> (SpanId, Span) {
        let span = Span { caller, ..Span::new(Some(parent), kind, "it".into(), self.log.position(), 0) };
        let id = self.log.add_span(span.clone());
        if let Some(event) = EventKind::starting(kind) {
            self.log.event(event, "it".into(), id, None, Vec::new());
        }
        (id, span)
    }

    pub fn end(&mut self, (id, span): (SpanId, Span)) {
        let (end, outcome) = (Some(self.log.position()), Some(Outcome::Done));
        if let Some(event) = EventKind::ending(span.kind, Outcome::Done) {
            self.log.event(event, "it".into(), id, None, Vec::new());
        }
        self.log.update_span(id, Span { end, outcome, ..span });
    }

    pub fn replay(self) -> Replay {
        self.log.finish(Status::Finished).unwrap();
        let session = Session::open(&self.folder.path().join("trace.adb")).unwrap();
        Replay { session, _folder: self.folder }
    }
}

pub struct Replay {
    pub session: Session,
    _folder: TempDir,
}

impl Replay {
    #[track_caller]
    pub fn run(&mut self, command: &str) -> Reply {
        self.session.execute(command).unwrap()
    }

    #[track_caller]
    pub fn movement(&mut self, command: &str) -> Movement {
        match self.run(command) {
            Reply::Moved(movement) => *movement,
            other => panic!("{command} did not move: {other:?}"),
        }
    }

    #[track_caller]
    pub fn go(&mut self, command: &str) -> Position {
        self.movement(command).stop.position
    }

    /// Where a movement stops, time after time, until it runs off the trace.
    pub fn stops(&mut self, command: &str) -> Vec<Position> {
        std::iter::repeat_with(|| self.movement(command).stop)
            .take_while(|stop| stop.kind.is_some())
            .map(|stop| stop.position)
            .collect()
    }

    #[track_caller]
    pub fn print(&mut self, expression: &str) -> Shown {
        match self.run(&format!("print {expression}")) {
            Reply::Value(value) => value,
            other => panic!("{expression} gave no value: {other:?}"),
        }
    }
}

/// A movement visits these positions, and its reverse visits them on the way back.
#[track_caller]
pub fn check_both_ways(replay: &mut Replay, command: &str, mut expected: Vec<Position>) {
    replay.go("start");
    assert_eq!(replay.stops(command), expected);
    expected.reverse();
    assert_eq!(replay.stops(&format!("reverse-{command}")), expected);
}
