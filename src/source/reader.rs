//! Sources that can be read only once: standard input, and a caller's reader.

use super::{Format, Listing, Provider, Stream};
use crate::{Error, Result};
use parking_lot::Mutex;
use std::{fmt, io, iter};

pub(super) struct Once {
    name: String,
    stream: Mutex<Option<Stream>>,
}

impl Once {
    pub fn new(stream: Stream) -> Self {
        Self {
            name: stream.name.clone(),
            stream: Mutex::new(Some(stream)),
        }
    }

    pub fn standard_input() -> Self {
        let mut stream = Stream::new("standard input", io::stdin());
        stream.fallback_format = Some(Format::NQuads);
        Self::new(stream)
    }
}

impl Provider for Once {
    fn list(&self) -> Result<Listing<'_>> {
        let stream = (self.stream.lock().take())
            .ok_or_else(|| Error::Usage(format!("{self} can be read only once")))?;
        Ok(Listing::new(iter::once(Ok(stream))))
    }
}

impl fmt::Display for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
