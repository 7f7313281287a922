//! The classes and cases of characters, in the version of Unicode that the recorded Python has.

use std::sync::OnceLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

/// The version of Unicode in each Python from 3.11 on.
const VERSIONS: [&str; 4] = ["14.0", "15.0", "15.1", "16.0"];

#[derive(Clone, Copy)]
pub(crate) enum Property {
    Assigned,
    Printable,
    Space,
    Alphabetic,
    Alphanumeric,
    Decimal,
    Digit,
    Numeric,
    Lower,
    Upper,
    Title,
    CaseIgnorable,
    NameStart,
    NamePart,
}

const PROPERTIES: usize = Property::NamePart as usize + 1;

/// The characters of one Python's `str`.
#[derive(Clone, Copy)]
pub(crate) struct Unicode {
    python: u32,
}

impl Unicode {
    pub fn of_python(python: u32) -> Self {
        Self { python }
    }

    pub fn has(self, property: Property, code: u32) -> bool {
        self.range_with(property, code).is_some()
    }

    /// The value of a decimal digit of any script. Each script's ten are in a row.
    pub fn decimal(self, code: u32) -> Option<u32> {
        self.range_with(Property::Decimal, code).map(|range| (code - u32::from(range.start())) % 10)
    }

    pub fn lower(self, character: char) -> String {
        self.if_known(character, character.to_lowercase().collect())
    }

    pub fn upper(self, character: char) -> String {
        self.if_known(character, character.to_uppercase().collect())
    }

    pub fn fold(self, character: char) -> String {
        match character {
            'ı' => character.into(),
            // Cherokee had only capitals at first, so it folds to them.
            '\u{13a0}'..='\u{13fd}' | '\u{ab70}'..='\u{abbf}' => self.upper(character),
            _ => {
                let upper: String = self.lower(character).chars().map(|it| self.upper(it)).collect();
                upper.chars().map(|it| self.lower(it)).collect()
            }
        }
    }

    pub fn title(self, character: char) -> String {
        const IOTA_BELOW: char = '\u{345}';
        let (code, upper) = (u32::from(character), self.upper(character));
        let single = match code {
            0x149 => return upper,
            // Digraphs such as `ǅ` come in threes.
            0x1c4..=0x1cc => 0x1c5 + (code - 0x1c4) / 3 * 3,
            0x1f1..=0x1f3 => 0x1f2,
            // Georgian has capitals, but begins no word with one.
            0x10d0..=0x10ff => code,
            // A Greek vowel keeps its iota below it.
            0x1f80..=0x1faf => code | 0x8,
            0x1fb3 | 0x1fbc | 0x1fc3 | 0x1fcc | 0x1ff3 | 0x1ffc => code & !0xf | 0xc,
            0x1fb2 | 0x1fb4 | 0x1fb7 | 0x1fc2 | 0x1fc4 | 0x1fc7 | 0x1ff2 | 0x1ff4 | 0x1ff7 => {
                return upper.replace('Ι', IOTA_BELOW.encode_utf8(&mut [0; 4]));
            }
            _ => return upper.chars().take(1).chain(upper.chars().skip(1).flat_map(char::to_lowercase)).collect(),
        };
        char::from_u32(single).unwrap_or(character).into()
    }

    /// Rust's Unicode is newer than Python's, and has cases that Python's lacks.
    fn if_known(self, character: char, mapped: String) -> String {
        let is_known = mapped.chars().chain([character]).all(|it| self.has(Property::Assigned, it.into()));
        if is_known { mapped } else { character.into() }
    }

    fn range_with(self, property: Property, code: u32) -> Option<&'static ClassUnicodeRange> {
        static RANGES: [[OnceLock<Vec<ClassUnicodeRange>>; PROPERTIES]; VERSIONS.len()] =
            [const { [const { OnceLock::new() }; PROPERTIES] }; VERSIONS.len()];
        let version = (self.python.saturating_sub(11) as usize).min(VERSIONS.len() - 1);
        let ranges = RANGES[version][property as usize].get_or_init(|| {
            let (age, members) = (VERSIONS[version], self.members(property));
            match regex_syntax::parse(&format!(r"[\p{{Age:{age}}}&&[{members}]]")).map(|class| class.into_kind()) {
                Ok(HirKind::Class(Class::Unicode(class))) => class.ranges().to_vec(),
                _ => Vec::new(),
            }
        });
        let character = char::from_u32(code)?;
        ranges.get(ranges.partition_point(|range| range.end() < character)).filter(|it| it.start() <= character)
    }

    /// A property as the inside of a regex's brackets.
    fn members(self, property: Property) -> String {
        const DIGITS: &str = r"\p{Nd}²³¹\u{1369}-\u{1371}\u{19da}⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒";
        const ASTRAL_DIGITS: &str = r"\u{10a40}-\u{10a43}\u{10e60}-\u{10e68}\u{11052}-\u{1105a}\u{1f100}-\u{1f10a}";
        const NUMERALS: &str = "\\p{N}㐅㒃㠪㭍一七万三九二五亖亿什仟仨伍佰億兆兩八六十千卄卅卌叁参參叄四壱壹幺廾廿弌弍弎弐拾捌柒漆玖\
            百肆萬貮貳贰阡陆陌陸零𠀁𠁤𠃢𠄡𠤪𠦃𠦌𠦜𠫪𠫽𠬙𢎐𢦘𣬛𦉭\u{f96b}\u{f973}\u{f978}\u{f9b2}\u{f9d1}\u{f9d3}\u{f9fd}\u{2f890}";
        let (members, more) = match property {
            Property::Assigned => (r"\p{Any}", ""),
            Property::Printable => (r"[^\p{Other}\p{Separator}] ", ""),
            Property::Space => (r"\p{White_Space}\x1c-\x1f", ""),
            Property::Alphabetic => (r"\p{L}", ""),
            Property::Alphanumeric => (r"\p{L}\p{N}", ""),
            Property::Decimal => (r"\p{Nd}", ""),
            Property::Digit => (DIGITS, ASTRAL_DIGITS),
            Property::Numeric if self.python >= 13 => (NUMERALS, "两京俩倆拐洞皕秭鈎钩"),
            Property::Numeric => (NUMERALS, ""),
            Property::Lower if self.python < 12 => (r"\p{Lowercase}", r"--[\u{10fc}\u{a7f2}-\u{a7f4}\u{ab69}]"),
            Property::Lower => (r"\p{Lowercase}", ""),
            Property::Upper => (r"\p{Uppercase}", ""),
            Property::Title => (r"\p{Lt}", ""),
            Property::CaseIgnorable => (r"\p{Case_Ignorable}", ""),
            Property::NameStart => (r"\p{XID_Start}_", ""),
            Property::NamePart if self.python < 13 => (r"\p{XID_Continue}", r"--[\u{200c}\u{200d}\u{30fb}\u{ff65}]"),
            Property::NamePart => (r"\p{XID_Continue}", ""),
        };
        [members, more].concat()
    }
}
