//! Counts the statements of line-based text, for servers that cut a result short without saying so.

use std::io::{self, Read};

/// Reads N-Triples or N-Quads, and at their end fails if `check` does on their number.
pub(crate) struct Counted<R, F> {
    text: R,
    check: F,
    statements: u64,
    at_line_start: bool,
}

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Counted<R, F> {
    pub fn new(text: R, check: F) -> Self {
        Self {
            text,
            check,
            statements: 0,
            at_line_start: true,
        }
    }
}

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        let text = &buffer[..count];
        let starts = (self.at_line_start.then_some(0).into_iter())
            .chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1));
        let statements = starts.filter(|&start| matches!(text.get(start), Some(b'<' | b'_')));
        self.statements += statements.count() as u64;
        match text.last() {
            Some(&last) => self.at_line_start = last == b'\n',
            None if !buffer.is_empty() => (self.check)(self.statements)?,
            None => {}
        }
        Ok(count)
    }
}
