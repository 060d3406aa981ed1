//! Hands out a stream's plain bytes in pieces, which outlive it and go to other threads.

use super::Reader;
use super::mapped::Mapped;
use super::window::Window;
use crate::Result;
use crate::source::read_error;
use std::io::{self, BufRead, ErrorKind, Read};
use std::mem;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// The bytes of a stream that have not been taken yet.
pub(crate) enum Supply {
    Mapped(Mapped),
    Streamed(Streamed),
}

impl Supply {
    pub(super) fn streamed(name: &str, reader: Reader) -> Self {
        Self::Streamed(Streamed {
            name: name.to_owned(),
            reader: Some(reader),
            buffer: Vec::new(),
        })
    }

    /// The next `len` bytes. Fewer come only at the end of the stream.
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        match self {
            Self::Mapped(mapped) => mapped.peek(len),
            Self::Streamed(streamed) => streamed.peek(len),
        }
    }

    /// Takes `len` of the bytes that [`Self::peek`] last showed.
    pub fn take_text(&mut self, len: usize) -> Text {
        match self {
            Self::Mapped(mapped) => mapped.take(len),
            Self::Streamed(Streamed { buffer, .. }) => {
                let rest = buffer.split_off(len);
                Text::Owned(mem::replace(buffer, rest))
            }
        }
    }
}

pub(crate) struct Streamed {
    name: String,
    /// Dropped at its end, which frees its connection or descriptor.
    reader: Option<Reader>,
    buffer: Vec<u8>,
}

impl Streamed {
    fn peek(&mut self, len: usize) -> Result<&[u8]> {
        (self.fill(len)).map_err(|error| read_error(&self.name, &error))?;
        Ok(&self.buffer[..len.min(self.buffer.len())])
    }

    /// Offers the reader all the room at once, as decompressors are fastest on long stretches.
    fn fill(&mut self, len: usize) -> io::Result<()> {
        let mut filled = self.buffer.len();
        while filled < len
            && let Some(reader) = &mut self.reader
        {
            self.buffer.resize(len, 0);
            match reader.read(&mut self.buffer[filled..]) {
                Ok(0) => self.reader = None,
                Ok(read) => filled += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.buffer.truncate(filled);
        Ok(())
    }
}

/// A piece of a stream.
pub(crate) enum Text {
    Owned(Vec<u8>),
    Mapped(Arc<Window>, Range<usize>),
}

impl Text {
    /// Whether the file failed to give some of these bytes, so that zeros stand in for them.
    pub fn is_torn(&self) -> bool {
        matches!(self, Self::Mapped(window, _) if window.is_torn())
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Mapped(window, range) => &window.bytes()[range.clone()],
        }
    }
}

/// A supply for parsers that pull their own bytes.
pub(crate) struct SupplyReader {
    supply: Supply,
    text: Text,
    at: usize,
}

impl SupplyReader {
    pub fn new(supply: Supply) -> Self {
        Self {
            supply,
            text: Text::Owned(Vec::new()),
            at: 0,
        }
    }
}

impl BufRead for SupplyReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.text.len() {
            let len = self.supply.peek(64 << 10).map_err(io::Error::other)?.len();
            (self.text, self.at) = (self.supply.take_text(len), 0);
        }
        Ok(&self.text[self.at..])
    }

    fn consume(&mut self, len: usize) {
        self.at += len;
    }
}

impl Read for SupplyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}
