//! Tasks as threads, and the mixed stack of each.

use adb_engine::Level;
use adb_text::on_one_line;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Debuggee;
use crate::client::Manner;
use crate::error::Result;

/// 1 is all that runs outside any task, and a task's is one more than its number.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Thread(usize);

impl Thread {
    pub fn of(task: Option<usize>) -> Self {
        Self(task.unwrap_or(0) + 1)
    }

    pub fn task(self) -> Option<usize> {
        self.0.checked_sub(1).filter(|&number| number > 0)
    }
}

/// One level of one thread's stack.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Frame {
    task: Option<usize>,
    level: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    thread_id: Thread,
    #[serde(default)]
    start_frame: usize,
    /// 0 is all.
    #[serde(default)]
    levels: usize,
}

impl Debuggee {
    pub(super) fn threads(&self) -> Value {
        let tasks = self.session.running_tasks().into_iter().map(|(number, name)| {
            json!({"id": Thread::of(Some(number)), "name": format!("task {number}: {}", on_one_line(name))})
        });
        json!({"threads": Vec::from_iter([json!({"id": Thread::of(None), "name": "main"})].into_iter().chain(tasks))})
    }

    pub(super) fn stack_trace(&mut self, manner: Manner, window: Window) -> Result<Value> {
        let task = window.thread_id.task();
        let levels = self.session.stack_of(task)?;
        let wanted =
            levels.iter().skip(window.start_frame).take(if window.levels == 0 { usize::MAX } else { window.levels });
        let frames = wanted.map(|level| {
            let source = level.location.file.as_deref().map(|path| self.sources.describe(&self.session, path));
            json!({
                "id": self.frames.add(Frame { task, level: level.index }),
                "name": on_one_line(&title(level)),
                "line": level.location.line.map_or(0, |line| manner.to_editor(line)),
                "column": if source.is_some() { manner.first_column() } else { 0 },
                "source": source,
            })
        });
        Ok(json!({"stackFrames": Vec::from_iter(frames), "totalFrames": levels.len()}))
    }

    /// Has names looked up from one of the editor's frames. Without one, the selection stays.
    pub(super) fn select_by_id(&mut self, id: Option<usize>) -> Result<Option<Frame>> {
        let frame = id.map(|id| self.frames.get(id).copied()).transpose()?;
        self.select(frame).map(|()| frame)
    }

    pub(super) fn select(&mut self, frame: Option<Frame>) -> Result<()> {
        Ok(frame.map_or(Ok(()), |Frame { task, level }| self.session.look_into(task, level))?)
    }
}

fn title(Level { kind, name, task, step, .. }: &Level) -> String {
    match (*kind, task, step) {
        ("frame", ..) => name.clone(),
        (_, Some(number), Some(step)) => format!("task {number}: {name}, step {step}"),
        (kind, ..) => format!("{kind}: {name}"),
    }
}
