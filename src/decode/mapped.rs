//! Walks a plain file through a few MiB of mapping at a time, so that little of it is resident.

use super::supply::Text;
use super::window::Window;
use crate::source::read_error;
use crate::statement::InputFile;
use crate::{Progress, Result};
use std::io;
use std::sync::Arc;

const WINDOW: usize = 4 << 20;

pub(crate) struct Mapped {
    file: Arc<InputFile>,
    /// Unmapped once the last piece of it has been parsed.
    window: Arc<Window>,
    /// The first byte not yet taken, in the window and in the file.
    at: usize,
    offset: u64,
    progress: Progress,
}

impl Mapped {
    pub(super) fn new(file: Arc<InputFile>, progress: Progress) -> io::Result<Self> {
        Ok(Self {
            window: map(&file, 0, 0)?,
            file,
            at: 0,
            offset: 0,
            progress,
        })
    }

    pub(super) fn peek(&mut self, len: usize) -> Result<&[u8]> {
        let len = (self.file.len - self.offset).min(len as u64) as usize;
        if self.at + len > self.window.bytes().len() {
            self.window = map(&self.file, self.offset, len)
                .map_err(|error| read_error(&self.file.name, &error))?;
            self.at = 0;
        }
        Ok(&self.window.bytes()[self.at..self.at + len])
    }

    pub(super) fn take(&mut self, len: usize) -> Text {
        self.at += len;
        self.offset += len as u64;
        self.progress.advance(len as u64);
        Text::Mapped(self.window.clone(), self.at - len..self.at)
    }
}

fn map(file: &InputFile, offset: u64, at_least: usize) -> io::Result<Arc<Window>> {
    let len = (file.len - offset).min(at_least.max(WINDOW) as u64);
    Window::map(&file.file, offset, len as usize).map(Arc::new)
}
