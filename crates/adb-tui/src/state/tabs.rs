//! Which tabs are in front, and which has the focus. The grouping is the layout's, so a resize loses neither.

/// Every pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Run,
    Graph,
    Source,
    Messages,
    Prompt,
    Tools,
    Variables,
    State,
    Diff,
    Store,
    Watches,
    Stack,
    Findings,
    Breakpoints,
    Output,
    Console,
    Chat,
}

impl Tab {
    /// In the order of their declaration.
    pub const ALL: [Self; 17] = {
        use Tab::*;
        [
            Run,
            Graph,
            Source,
            Messages,
            Prompt,
            Tools,
            Variables,
            State,
            Diff,
            Store,
            Watches,
            Stack,
            Findings,
            Breakpoints,
            Output,
            Console,
            Chat,
        ]
    };

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// Whether it shows values that change from line to line.
    pub fn shows_values(self) -> bool {
        matches!(self, Self::Variables | Self::State | Self::Diff | Self::Store | Self::Watches)
    }
}

pub struct Tabs {
    /// The one that was last in front comes first.
    recent: Vec<Tab>,
    pub focus: Tab,
    earlier: Tab,
    pub is_maximised: bool,
    /// Whether there is a Chat tab.
    pub has_chat: bool,
}

impl Default for Tabs {
    fn default() -> Self {
        Self { recent: Tab::ALL.into(), focus: Tab::Source, earlier: Tab::Source, is_maximised: false, has_chat: false }
    }
}

impl Tabs {
    /// The one of a group that is shown.
    pub fn front(&self, group: &[Tab]) -> Tab {
        let shown = [self.focus].into_iter().chain(self.recent.iter().copied()).find(|tab| group.contains(tab));
        shown.unwrap_or(self.focus)
    }

    pub fn focus_on(&mut self, tab: Tab) {
        self.raise(self.focus);
        self.raise(tab);
        if tab != self.focus {
            self.earlier = std::mem::replace(&mut self.focus, tab);
        }
    }

    /// Gives the focus back to the tab that had it before.
    pub fn go_back(&mut self) {
        self.focus_on(self.earlier);
    }

    /// Shows a tab of a group. It takes the focus only from a tab that it hides.
    pub fn bring_forward(&mut self, tab: Tab, group: &[Tab]) {
        if group.contains(&self.focus) { self.focus_on(tab) } else { self.raise(tab) }
    }

    fn raise(&mut self, tab: Tab) {
        self.recent.sort_by_key(|&other| other != tab);
    }
}
