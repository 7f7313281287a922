use std::fmt;

use crate::view::View;
use crate::{Datum, Result, Text};

#[derive(Clone, Copy)]
pub(crate) struct Uuid(u128);

impl Uuid {
    pub fn of(view: &View) -> Result<Self> {
        let value = match view.required("int")? {
            Datum::Int(value) => value.try_into().ok(),
            Datum::BigInt(value) => value.as_ref().try_into().ok(),
            _ => None,
        };
        value.map(Self).ok_or_else(|| view.malformed())
    }

    pub fn attribute(self, name: &str) -> Option<Datum> {
        let is_standard_variant = self.0 >> 62 & 0b11 == 0b10;
        Some(match name {
            "hex" => Datum::str(&format!("{:032x}", self.0)),
            "urn" => Datum::str(&format!("urn:uuid:{self}")),
            "bytes" => Datum::Bytes(Text::whole(&self.0.to_be_bytes()[..])),
            "version" if is_standard_variant => Datum::wide(self.0 >> 76 & 0xf),
            "version" => Datum::None,
            _ => return None,
        })
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let hex = format!("{:032x}", self.0);
        let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
        formatter.write_str(&groups.join("-"))
    }
}
