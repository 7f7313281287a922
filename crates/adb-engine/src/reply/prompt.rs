//! Replies to `prompt` and `prompts`.

use serde::Serialize;

use super::{Certainty, Change, Message, Shown, Stop, Tokens, Which, Work};

/// The reply to `prompt` or `prompts`.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Prompt {
    /// To `prompt`: with a number, also where that went.
    One {
        call: Box<PromptCall>,
        /// What the model received and returned, unless only the changes were asked for.
        #[serde(flatten)]
        exchange: Option<Box<Exchange>>,
        /// How that differs from the previous call, if there was one.
        changes: Option<PromptChanges>,
        stop: Option<Box<Stop>>,
    },
    /// To `prompts`.
    All { prompts: Vec<PromptRow> },
}

/// One call of a model.
#[derive(Clone, Debug, Serialize)]
pub struct PromptCall {
    /// Its number, for `prompt N`.
    #[serde(flatten)]
    pub which: Which,
    /// The model's name, and the call's extent and outcome.
    #[serde(flatten)]
    pub work: Work,
    /// The task that made it.
    pub node: Option<String>,
    /// That task's address.
    pub path: Option<String>,
}

/// All that a model received and returned. No value in it is shortened.
#[derive(Clone, Debug, Serialize)]
pub struct Exchange {
    /// Its parameters, and the `structured_output` that was asked for.
    pub parameters: Vec<Setting>,
    /// The tools that were bound.
    pub tools: Vec<Setting>,
    /// Its prompt. An LLM's text is one message with the role `str`.
    pub messages: Vec<Message>,
    /// Its reply, and then any others that it was asked for.
    pub replies: Vec<Message>,
    /// What it streamed, if it gave no reply.
    pub streamed: Option<Shown>,
    /// Why it stopped, in its provider's word.
    pub finish_reason: Option<String>,
    /// What it reported of its tokens.
    pub usage: Option<Shown>,
    /// The doubt about the lists themselves.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// A parameter or a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// Its name.
    pub name: String,
    /// Its value or its schema.
    #[serde(flatten)]
    pub value: Shown,
}

/// How a call differs from the same model's previous call in the same node.
#[derive(Clone, Debug, Serialize)]
pub struct PromptChanges {
    /// The number of that call.
    pub previous: usize,
    /// How many messages are the same in both.
    pub kept: usize,
    /// Whether the messages that both have are in another order.
    pub reordered: bool,
    /// The messages that were dropped, and then those that were changed or added.
    pub messages: Vec<MessageChange>,
    /// The parameters that differ.
    pub parameters: Vec<SettingChange>,
    /// The tools that differ.
    pub tools: Vec<SettingChange>,
    /// Whether the comparison can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// A message that one of two prompts lacks or has otherwise.
#[derive(Clone, Debug, Serialize)]
pub struct MessageChange {
    /// How it differs.
    pub change: Change,
    /// Its index in this prompt, or in the previous one if it was removed.
    pub index: usize,
    /// The message at that index.
    pub message: Message,
    /// What it was, if it changed.
    pub before: Option<Message>,
    /// The lines of its text that were removed and added, if it changed.
    pub lines: Vec<(Change, String)>,
}

/// A parameter or a tool that one of two calls lacks or has otherwise.
#[derive(Clone, Debug, Serialize)]
pub struct SettingChange {
    /// Its name.
    pub name: String,
    /// Its value in the previous call.
    pub before: Option<Shown>,
    /// Its value in this one.
    pub after: Option<Shown>,
}

/// One call in a list of calls.
#[derive(Clone, Debug, Serialize)]
pub struct PromptRow {
    /// Its number, for `prompt N`.
    pub number: usize,
    /// The model's name, and the call's extent and outcome.
    #[serde(flatten)]
    pub work: Work,
    /// The task that made it.
    pub node: Option<String>,
    /// How many tasks are around that one.
    pub depth: usize,
    /// How many messages its prompt has.
    pub messages: usize,
    /// The number of the same model's previous call in the same node.
    pub previous: Option<usize>,
    /// How many of the messages are new since then.
    pub added: usize,
    /// How many of that call's are gone.
    pub dropped: usize,
    /// How many have been replaced by another version. A change made in place shows only in `prompt`.
    pub changed: usize,
    /// What it used.
    pub tokens: Tokens,
    /// What it returned.
    pub output: Option<Shown>,
    /// Whether the counts can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}
