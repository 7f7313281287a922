//! Reading and writing messages: headers, a blank line, and so many bytes of JSON.

use std::io::{self, BufRead, Read, Write};

use serde::Deserialize;
use serde_json::Value;

const LENGTH_HEADER: &str = "content-length:";

/// The longest request, and the most of a line that is looked at in one go.
const LONGEST: u64 = 16 << 20;

#[derive(Debug, Deserialize)]
pub struct Request {
    pub seq: i64,
    #[serde(default, rename = "type")]
    _kind: Kind,
    #[serde(default)]
    pub command: Value,
    #[serde(default)]
    pub arguments: Value,
}

/// adb asks the editor nothing, so no other kind of message is expected.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Request,
}

impl Request {
    pub fn name(&self) -> &str {
        self.command.as_str().unwrap_or_default()
    }
}

/// Reads a request's arguments. An error names the field.
pub fn parse<'a, T: Deserialize<'a>>(arguments: &'a Value) -> crate::error::Result<T> {
    Ok(serde_path_to_error::deserialize(arguments)?)
}

/// A request, or why a message is none and cannot even be answered.
pub type Received = Result<Request, String>;

/// The next message, until the input ends. Whatever stands before a length is passed over, so one fault costs no more.
pub fn read(input: &mut impl BufRead) -> Option<Received> {
    let mut length = None;
    let length = loop {
        let mut line = Vec::new();
        input.take(LONGEST).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (line.rsplit_once(LENGTH_HEADER), length) {
            (Some((_, number)), _) => match number.trim().parse() {
                Ok(number @ ..=LONGEST) => length = Some(number),
                _ => return Some(Err(format!("its Content-Length is no number up to {LONGEST}"))),
            },
            (None, Some(length)) if line.trim().is_empty() => break length,
            (None, _) => {}
        }
    };
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).map_err(|error| error.to_string()))
}

pub fn write(output: &mut dyn Write, message: &Value) -> io::Result<()> {
    let body = message.to_string();
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_message_does_not_take_the_next_with_it() {
        let mut whole = Vec::new();
        write(&mut whole, &serde_json::json!({"seq": 7, "command": "é"})).unwrap();
        for broken in [
            &b"Content-Length: 3\r\n\r\n{]}"[..],
            b"Content-Length: 2\r\n\r\n{\"seq\": 1}",
            b"Content-Length: many\r\n\r\n{\"seq\": 1}",
            b"Content-Length: 99999999999\r\n\r\n",
            b"Content-Length: 2\r\nContent-Type: \xff\r\n\r\n[]",
        ] {
            let mut input = &[broken, &whole].concat()[..];
            assert!(read(&mut input).unwrap().is_err());
            assert_eq!(read(&mut input).unwrap().map(|it| (it.seq, it.name().into())), Ok((7, String::from("é"))));
            assert!(read(&mut input).is_none());
        }
    }
}
