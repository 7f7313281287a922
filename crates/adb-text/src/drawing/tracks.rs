//! The rows on which lines go sideways between two layers.

/// A sideways move from one column to another.
#[derive(Clone, Copy)]
pub struct Jog {
    pub from: usize,
    pub to: usize,
    /// Its row, counted from the upper layer.
    pub track: usize,
}

/// The jogs of lines that begin and end in these odd columns, such that two lines meet only by crossing.
pub fn assign_tracks(ends: &[[usize; 2]]) -> Vec<Vec<Jog>> {
    let mut waiting: Vec<_> =
        (0..).zip(ends).filter(|(_, [from, to])| from != to).map(|(i, ends)| (i, *ends)).collect();
    // Of lines that go the same way, the one in front turns first, so that the others need not cross it.
    waiting.sort_by_key(|&(_, [from, to])| if from < to { usize::MAX - from } else { from });
    let mut jogs: Vec<Vec<Jog>> = vec![Vec::new(); ends.len()];
    while !waiting.is_empty() {
        // A line can enter a column only after the line that began there has left it.
        let free = waiting.iter().position(|(_, [_, to])| waiting.iter().all(|(_, [from, _])| from != to));
        let (line, [from, end]) = waiting.remove(free.unwrap_or(0));
        // Lines that wait for each other are freed by one stepping aside, into the even column next to it.
        let to = if free.is_some() { end } else { from + 1 };
        waiting.extend((to != end).then_some((line, [to, end])));
        let overlaps = |jog: &&Jog| jog.from.min(jog.to) <= from.max(to) && from.min(to) <= jog.from.max(jog.to);
        let track = jogs.iter().flatten().filter(overlaps).map(|jog| jog.track + 1).max().unwrap_or(0);
        jogs[line].push(Jog { from, to, track });
    }
    jogs
}
