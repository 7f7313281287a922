//! Cutting an answer into pages that cost a model little.

use crate::error::{Error, Result};

/// The argument that every tool has.
pub const ARGUMENT: &str = "page";

/// In bytes, and so in no more characters.
const LENGTH: usize = 6000;

/// One page, counted from 1. It says how to get the next.
pub fn page(whole: &str, number: usize) -> Result<String> {
    let mut pages = vec![beginning(whole)];
    let mut rest = &whole[pages[0].len()..];
    while !rest.is_empty() {
        pages.push(beginning(rest));
        rest = &rest[pages[pages.len() - 1].len()..];
    }
    let (count, page) = (pages.len(), number.checked_sub(1).and_then(|index| pages.get(index)));
    let page = page.ok_or_else(|| Error::Refused(format!("there is no page {number}; give one from 1 to {count}")))?;
    Ok(match count {
        1 => page.to_string(),
        _ if number == count => format!("{page}\n[Page {number} of {count}.]"),
        _ => format!("{page}\n[Page {number} of {count}. For more, call again with {ARGUMENT}={}.]", number + 1),
    })
}

/// As much as fits a page: whole lines, unless that would waste half of it.
pub fn beginning(text: &str) -> &str {
    let fitting = &text[..text.floor_char_boundary(LENGTH)];
    match fitting.rfind('\n') {
        Some(end) if fitting.len() < text.len() && end >= LENGTH / 2 => &fitting[..=end],
        _ => fitting,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_are_short_and_make_up_the_whole() {
        for whole in ["a line\n".repeat(3000), "é".repeat(9001), format!("short\n{}\nend", "x".repeat(7000))] {
            let pages = Vec::from_iter((1..).map_while(|number| page(&whole, number).ok()));
            assert!(pages.len() > 1 && pages.iter().all(|page| page.len() < LENGTH + 100));
            assert_eq!(String::from_iter(pages.iter().map(|page| page.rsplit_once("\n[Page").unwrap().0)), whole);
        }
        assert_eq!((page("", 1).unwrap(), page("a", 0).is_err()), (String::new(), true));
    }
}
