//! Reads single terms and writes them in canonical form, for N-Triples and Turtle alike.

mod iri;
mod labels;
mod literal;
pub(super) mod vector;
mod write;

pub(super) use labels::{Labels, is_name_start};
pub(super) use literal::{may_be_string_type, push_escaped, push_typed, settle_datatype};
pub(super) use vector::count_line_ends;
pub(super) use write::write_node;
pub(crate) use write::write_triple;

use super::document::Rules;
use super::fault::{Fault, Kind, NOT_UTF8, Parsed, Tally};
use fearless_simd::Level;

/// A reading position in a text.
pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub rules: Rules,
    pub doubts: Tally,
    /// Whether all of the text is UTF-8. If not, each term is checked on its own.
    pub is_utf8: bool,
    pub level: Level,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], rules: &Rules) -> Self {
        Self {
            text,
            at: 0,
            rules: *rules,
            doubts: Tally::default(),
            is_utf8: simdutf8::basic::from_utf8(text).is_ok(),
            level: Level::new(),
        }
    }

    /// The next byte, or a zero at the end, which no rule of the grammar takes.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Moves past `token` if it comes next.
    #[inline(always)]
    pub fn eat(&mut self, token: &[u8]) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    #[inline(always)]
    pub fn skip_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| wanted(byte)).count();
        &self.text[start..self.at]
    }

    #[cold]
    pub fn unexpected(&self) -> Box<Fault> {
        if self.is_at_end() {
            return Kind::Unfinished.at(self.at, "the input ends in the middle of a statement");
        }
        match self.next_char() {
            Ok(found) => Kind::Unexpected.at(self.at, format!("{found:?} is not expected here")),
            Err(fault) => fault,
        }
    }

    /// The character at the reading position.
    pub fn next_char(&self) -> Parsed<char> {
        let near = &self.rest()[..self.rest().len().min(4)];
        let first = near.utf8_chunks().next();
        (first.and_then(|chunk| chunk.valid().chars().next())).ok_or_else(|| not_utf8(self.at))
    }

    /// Checks that the text from `start` to the reading position is UTF-8.
    #[inline]
    fn check_utf8(&self, start: usize) -> Parsed {
        if !self.is_utf8
            && let Err(error) = str::from_utf8(&self.text[start..self.at])
        {
            return Err(not_utf8(start + error.valid_up_to()));
        }
        Ok(())
    }

    /// Notes a term that fits the grammar, but not the standard for its kind.
    #[cold]
    fn doubt(&mut self, at: usize, message: String) -> Parsed {
        let fault = Kind::Invalid.at(at, message);
        if self.rules.strict {
            return Err(fault);
        }
        self.doubts.add(*fault);
        Ok(())
    }

    /// Reads `\uXXXX` or `\UXXXXXXXX`.
    fn unicode_escape(&mut self) -> Parsed<char> {
        let start = self.at;
        let digits = if self.peek_at(1) == b'u' { 4 } else { 8 };
        let add =
            |code: u32, ahead| Some(code << 4 | char::from(self.peek_at(ahead)).to_digit(16)?);
        let Some(code) = (2..2 + digits).try_fold(0, add) else {
            let message = format!("this escape needs {digits} hexadecimal digits");
            return Err(Kind::Invalid.at(start, message));
        };
        self.at += 2 + digits;
        char::from_u32(code).ok_or_else(|| {
            let advice = match code {
                0xD800..=0xDFFF => {
                    " but half of a UTF-16 pair; write the character as one \\U escape"
                }
                _ => "",
            };
            Kind::Invalid.at(start, format!("U+{code:04X} is not a character{advice}"))
        })
    }
}

fn not_utf8(at: usize) -> Box<Fault> {
    Kind::Invalid.at(at, NOT_UTF8)
}

#[inline]
fn push_char(c: char, out: &mut Vec<u8>) {
    // One byte at a time is faster than a call to copy so few.
    (c.encode_utf8(&mut [0; 4]).bytes()).for_each(|byte| out.push(byte));
}
