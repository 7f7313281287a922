use std::borrow::Cow;

/// Makes control and bidirectional characters visible, so recorded text cannot drive a terminal
/// or reorder what is on it. Newlines and tabs are kept.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match u32::from(character) {
            _ if !is_hidden(character) => shown.push(character),
            code @ ..=0xff => shown.push_str(&format!("\\x{code:02x}")),
            code => shown.push_str(&format!("\\u{code:04x}")),
        }
    }
    Cow::Owned(shown)
}

/// Whether [`visible`] escapes a character.
pub fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn escapes_what_could_drive_a_terminal() {
        assert_eq!(visible("a\x1b[2J\r\u{9b}\u{202e}"), "a\\x1b[2J\\x0d\\x9b\\u202e");
    }

    #[test]
    fn keeps_ordinary_text() {
        assert_eq!(visible("café\t東京\n"), "café\t東京\n");
    }
}
