//! A file that appears whole or not at all, or standard output.

use super::encode::{Encoded, Encoding, Piece};
use super::write_behind::WriteBehind;
use crate::dataset::{Fetch, Item, Pick};
use crate::sort::Sorted;
use crate::{Error, Resources, Result, parallel};
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// The most text that one thread turns into a piece.
const PIECE_BYTES: u64 = 2 << 20;

pub(crate) struct Output {
    name: String,
    encoding: Encoding,
    stream: Encoded<Sink>,
}

enum Sink {
    Replacing(WriteBehind),
    /// A device or a named pipe, which must not be replaced.
    Special(File),
    /// Whoever reads it may stop early, as `head` does. That is no error.
    StandardOutput {
        closed: bool,
    },
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Replacing(file) => file.write(bytes),
            Self::Special(file) => file.write(bytes),
            Self::StandardOutput { closed: true } => Ok(bytes.len()),
            Self::StandardOutput { closed } => {
                let mut out = io::stdout().lock();
                match out.write_all(bytes).and_then(|()| out.flush()) {
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => *closed = true,
                    written => written?,
                }
                Ok(bytes.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        // Through a link, it is the file behind it that is replaced.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
            return File::options().write(true).open(path).map(Self::Special);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        AtomicWriteFile::open(path).map(|file| Self::Replacing(WriteBehind::new(file)))
    }
}

impl Output {
    /// Without a path, standard output.
    pub fn create(path: Option<&Path>, encoding: Encoding) -> Result<Self> {
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        let sink = path.map_or(Ok(Sink::StandardOutput { closed: false }), Sink::open);
        let stream = sink.and_then(|sink| Encoded::new(sink, encoding));
        Ok(Self {
            stream: stream.map_err(|error| cannot_write(&name, &error))?,
            name,
            encoding,
        })
    }

    pub fn write_text(&mut self, text: impl Into<Vec<u8>>) -> Result<()> {
        let written = self.stream.append_text(text);
        written.map(drop).map_err(|e| cannot_write(&self.name, &e))
    }

    /// Writes a piece that is encoded, and empties it.
    pub fn write_piece(&mut self, piece: &mut Piece) -> Result<()> {
        let written = self.stream.append(piece);
        written.map(drop).map_err(|e| cannot_write(&self.name, &e))
    }

    /// Has all threads `render` the tasks, and writes the text in the order of the tasks. `written`
    /// gets what `render` returned, and the bytes that the text took.
    pub fn write_in_parallel<T, W: Send, R: Send>(
        &mut self,
        workers: Vec<W>,
        tasks: impl Iterator<Item = Result<T>> + Send,
        render: impl Fn(&mut W, T, &mut Vec<u8>) -> Result<R> + Sync,
        mut written: impl FnMut(R, usize) + Send,
    ) -> Result<()> {
        let fail = |error| cannot_write(&self.name, &error);
        let workers = (workers.into_iter()).map(|worker| (worker, Piece::new(self.encoding), None));
        parallel::for_each_in_order(
            workers,
            tasks,
            |(worker, piece, rendered), task| {
                *rendered = Some(render(worker, task, &mut piece.text)?);
                piece.encode().map_err(fail)
            },
            |(_, piece, rendered)| {
                let bytes = self.stream.append(piece).map_err(fail)?;
                rendered.take().into_iter().for_each(|r| written(r, bytes));
                Ok(())
            },
        )?;
        Ok(())
    }

    /// Writes the picked statements of a dataset. `layout` makes the writer of one piece.
    pub fn write_picks<F: Fetch, L: Layout>(
        &mut self,
        picks: &Sorted<Pick>,
        reader: impl FnMut() -> F,
        layout: impl Fn() -> L + Sync,
        resources: &Resources,
    ) -> Result<()> {
        let portions = picks.portions(resources).flat_map(|portion| match portion {
            Ok(portion) => by_size(&portion).map(|part| Ok(part.to_vec())).collect(),
            Err(error) => vec![Err(error)],
        });
        let render = |reader: &mut F, picks: Vec<Pick>, out: &mut Vec<u8>| {
            let mut layout = layout();
            reader.fetch(&picks, |item, triple| {
                layout.push(out, item, triple);
                Ok(())
            })?;
            layout.finish(out);
            Ok(picks.len() as u64)
        };
        let written = |statements, _| resources.progress.advance(statements);
        self.write_in_parallel(resources.workers(reader), portions, render, written)
    }

    /// Puts the file in place, and returns its size.
    pub fn commit(self) -> Result<u64> {
        let committed = self.stream.finish().and_then(|(sink, len)| match sink {
            Sink::Replacing(file) => file.commit().map(|()| len),
            Sink::Special(_) | Sink::StandardOutput { .. } => Ok(len),
        });
        committed.map_err(|error| cannot_write(&self.name, &error))
    }
}

fn by_size(picks: &[Pick]) -> impl Iterator<Item = &[Pick]> {
    let mut bytes = 0;
    picks.split_inclusive(move |Pick(item)| {
        bytes += u64::from(item.text_len());
        let full = bytes >= PIECE_BYTES;
        bytes *= u64::from(!full);
        full
    })
}

/// How statements are laid out in one piece of a file.
pub(crate) trait Layout {
    fn push(&mut self, out: &mut Vec<u8>, item: &Item, triple: &[u8]);

    fn finish(&mut self, _out: &mut Vec<u8>) {}
}

impl<F: FnMut(&mut Vec<u8>, &Item, &[u8])> Layout for F {
    fn push(&mut self, out: &mut Vec<u8>, item: &Item, triple: &[u8]) {
        self(out, item, triple);
    }
}

fn cannot_write(name: &str, error: &io::Error) -> Error {
    Error::Destination(format!("cannot write {name}: {error}"))
}
