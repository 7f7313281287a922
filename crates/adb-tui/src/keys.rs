//! Every key. Dispatch, the help screen and the table in `docs/tui.md` all come from here.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::state::Sense::{self, Backward, Forward};

/// What a key asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A command that goes a line or so.
    Step(&'static str),
    /// A command that may go anywhere.
    Jump(&'static str),
    RunTo(Sense),
    Finding(Sense),
    Bookmark(Sense),
    Retrace(Sense),
    Select(Sense),
    Page(Sense),
    Edge(Sense),
    Sideways(Sense),
    Enter,
    Toggle,
    Remove,
    Break,
    BreakIf,
    Last,
    Why,
    Watch,
    Copy,
    View,
    Note,
    Group(Sense),
    GroupNumbered(usize),
    Tab(Sense),
    Maximise,
    Zoom(Sense),
    ZoomReset,
    /// Opens the command line with this much typed.
    Command(&'static str),
    /// A command whose reply goes to the console.
    Converse(&'static str),
    /// Opens the line for a message to the graph, or for the program's input.
    Speak,
    Find,
    FindInPane,
    FindAgain(Sense),
    Explain,
    Help,
    Cancel,
    Redraw,
    Suspend,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(KeyCode, KeyModifiers);

const fn letter(letter: char) -> Key {
    plain(KeyCode::Char(letter))
}

const fn plain(code: KeyCode) -> Key {
    Key(code, KeyModifiers::NONE)
}

const fn control(code: KeyCode) -> Key {
    Key(code, KeyModifiers::CONTROL)
}

const fn shift(code: KeyCode) -> Key {
    Key(code, KeyModifiers::SHIFT)
}

const fn control_shift(code: KeyCode) -> Key {
    Key(code, KeyModifiers::CONTROL.union(KeyModifiers::SHIFT))
}

const fn alt(code: KeyCode) -> Key {
    Key(code, KeyModifiers::ALT)
}

/// One line of the help: an action, or an action and its opposite.
pub struct Binding {
    pub actions: &'static [(&'static [Key], Action)],
    pub help: &'static str,
}

macro_rules! bind {
    ($help:literal, $([$($key:expr),+] => $action:expr),+) => {
        Binding { actions: &[$((&[$($key),+], $action)),+], help: $help }
    };
}

/// The bindings under their headings.
pub static TOPICS: [(&str, &[Binding]); 5] = {
    use Action::*;
    use KeyCode::{BackTab, Char, Delete, Down, End, Esc, F, Home, Left, PageDown, PageUp, Right, Up};
    [
        (
            "Moving: forward / backward",
            &[
                bind!("Next line", [letter('n'), plain(F(10))] => Step("next"), [letter('N')] => Step("reverse-next")),
                bind!("Step into a call", [letter('s'), plain(F(11))] => Step("step"), [letter('S')] => Step("reverse-step")),
                bind!("Return from this call", [letter('r'), shift(F(11))] => Jump("finish"), [letter('R')] => Jump("reverse-finish")),
                bind!("Continue to a breakpoint", [letter('c'), plain(F(5))] => Jump("continue"), [letter('C')] => Jump("reverse-continue")),
                bind!("Run to the selected line or node", [letter('u'), control(F(10))] => RunTo(Forward), [letter('U')] => RunTo(Backward)),
                bind!("Next node", [letter('.')] => Jump("next-node"), [letter(',')] => Jump("reverse-next-node")),
                bind!("Next finding", [letter('f')] => Finding(Forward), [letter('F')] => Finding(Backward)),
                bind!("Next bookmark", [letter('\'')] => Bookmark(Forward), [letter('"')] => Bookmark(Backward)),
                bind!("The end / the start", [letter('>')] => Jump("end"), [letter('<')] => Jump("start")),
                bind!("Redo / undo a jump", [letter(')'), alt(Right)] => Retrace(Forward), [letter('('), alt(Left)] => Retrace(Backward)),
                bind!("Go to a position", [letter('g')] => Command("goto ")),
            ],
        ),
        (
            "The selected row",
            &[
                bind!("Go there, or open it", [plain(KeyCode::Enter)] => Enter),
                bind!("Select another", [plain(Down), letter('j')] => Select(Forward), [plain(Up), letter('k')] => Select(Backward)),
                bind!("A page at a time", [plain(PageDown)] => Page(Forward), [plain(PageUp)] => Page(Backward)),
                bind!("The last / the first", [plain(End)] => Edge(Forward), [plain(Home)] => Edge(Backward)),
                bind!("Unfold / fold, or move sideways", [plain(Right)] => Sideways(Forward), [plain(Left)] => Sideways(Backward)),
                bind!("Fold or unfold; switch a breakpoint off or on", [letter(' ')] => Toggle),
                bind!("Set or clear a breakpoint", [letter('b'), plain(F(9))] => Break),
                bind!("Set one with a condition, or edit it", [letter('B')] => BreakIf),
                bind!("Go to the value's last change", [letter('l')] => Last),
                bind!("Why: a value's origin, or a node's cause", [letter('w')] => Why),
                bind!("Watch the value, or an expression", [letter('W')] => Watch),
                bind!("View all of it", [letter('v')] => View),
                bind!("Copy it", [letter('y')] => Copy),
                bind!("Delete a breakpoint, watch or bookmark", [letter('d'), plain(Delete)] => Remove),
            ],
        ),
        (
            "A running program",
            &[
                bind!("Pause it", [letter('p'), plain(F(6))] => Jump("pause")),
                bind!("Restart it", [control(Char('r')), control_shift(F(5))] => Jump("restart")),
                bind!("Stop it for good", [letter('X'), shift(F(5))] => Jump("stop")),
                bind!("Type a message to its graph, or its input", [letter('i')] => Speak),
                bind!("Run Python in the selected frame", [letter('!')] => Command("eval ")),
            ],
        ),
        (
            "The screen",
            &[
                bind!("Next / previous pane", [plain(KeyCode::Tab)] => Group(Forward), [plain(BackTab)] => Group(Backward)),
                bind!("Next / previous tab", [letter(']')] => Tab(Forward), [letter('[')] => Tab(Backward)),
                bind!("A pane by its number; again for its next tab", [letter('1')] => GroupNumbered(0)),
                bind!("Maximise the pane, or restore it", [letter('z')] => Maximise),
                bind!("Zoom the timeline in / out", [letter('+'), letter('=')] => Zoom(Forward), [letter('-')] => Zoom(Backward)),
                bind!("Show the whole timeline", [letter('0')] => ZoomReset),
                bind!("Open another source file", [letter('o')] => Command("list ")),
                bind!("Draw the screen again", [control(Char('l'))] => Redraw),
            ],
        ),
        (
            "The session",
            &[
                bind!("Type any command of the prompt", [letter(':')] => Command("")),
                bind!("Search the run's values, prompts and output", [letter('/')] => Find),
                bind!("Search the rows of this pane", [control(Char('f'))] => FindInPane),
                bind!("Next / previous match", [letter('*'), plain(F(3))] => FindAgain(Forward), [letter('#'), shift(F(3))] => FindAgain(Backward)),
                bind!("Bookmark this position, with a note", [letter('m')] => Note),
                bind!("All of the finding at the top, with its usual fix", [letter('e')] => Explain),
                bind!("The commands that rerun this trace, or fork it here", [letter('x')] => Converse("rerun")),
                bind!("Cancel a search, or close what is open", [plain(Esc), control(Char('c'))] => Cancel),
                bind!("Help", [letter('?'), plain(F(1))] => Help),
                bind!("Suspend", [control(Char('z'))] => Suspend),
                bind!("Quit", [letter('q')] => Quit),
            ],
        ),
    ]
};

fn all() -> impl Iterator<Item = &'static (&'static [Key], Action)> {
    TOPICS.iter().flat_map(|(_, bindings)| *bindings).flat_map(|binding| binding.actions)
}

/// What a key does, if anything.
pub fn action(event: KeyEvent) -> Option<Action> {
    let key = match event.code {
        // These are what they are because of Shift, which only some terminals report as well.
        KeyCode::Char(_) | KeyCode::BackTab => Key(event.code, event.modifiers - KeyModifiers::SHIFT),
        code => Key(code, event.modifiers),
    };
    match key {
        Key(KeyCode::Char(digit @ '1'..='9'), KeyModifiers::NONE) => {
            Some(Action::GroupNumbered(digit as usize - '1' as usize))
        }
        key => all().find(|(keys, _)| keys.contains(&key)).map(|&(_, action)| action),
    }
}

/// The key that hints name for an action.
pub fn label(action: Action) -> String {
    all().find(|(_, other)| *other == action).map(|(keys, _)| keys[0].to_string()).unwrap_or_default()
}

impl Binding {
    /// Its keys, each put in a form, with a slash between an action's and its opposite's.
    pub fn keys(&self, form: impl Fn(String) -> String) -> String {
        let of_action = |&(keys, action): &(&[Key], Action)| match action {
            Action::GroupNumbered(_) => form("1…6".into()),
            _ => Vec::from_iter(keys.iter().map(|key| form(key.to_string()))).join(" or "),
        };
        Vec::from_iter(self.actions.iter().map(of_action)).join(" / ")
    }
}

impl fmt::Display for Key {
    fn fmt(&self, output: &mut fmt::Formatter<'_>) -> fmt::Result {
        let modifiers =
            [(KeyModifiers::CONTROL, "Ctrl+"), (KeyModifiers::ALT, "Alt+"), (KeyModifiers::SHIFT, "Shift+")];
        modifiers.iter().filter(|(it, _)| self.1.contains(*it)).try_for_each(|(_, name)| output.write_str(name))?;
        output.write_str(&match self.0 {
            KeyCode::Char(' ') => "Space".into(),
            KeyCode::Char(letter) if self.1.is_empty() => letter.into(),
            KeyCode::Char(letter) => letter.to_ascii_uppercase().into(),
            KeyCode::F(number) => format!("F{number}"),
            KeyCode::BackTab => "Shift+Tab".into(),
            KeyCode::Up => "↑".into(),
            KeyCode::Down => "↓".into(),
            KeyCode::Left => "←".into(),
            KeyCode::Right => "→".into(),
            // Its own names differ by platform.
            code => format!("{code:?}"),
        })
    }
}

/// The keys as tables in Markdown.
pub fn reference() -> String {
    let table = |(topic, bindings): &(&str, &[Binding])| {
        let rows = bindings.iter().map(|it| format!("| {} | {} |\n", it.keys(|key| format!("`{key}`")), it.help));
        format!("| {topic} | |\n|---|---|\n{}", rows.collect::<String>())
    };
    Vec::from_iter(TOPICS.iter().map(table)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_does_two_things() {
        for &(keys, wanted) in all() {
            for &Key(code, modifiers) in keys {
                assert_eq!(action(KeyEvent::new(code, modifiers)), Some(wanted), "{code:?}");
            }
        }
    }
}
