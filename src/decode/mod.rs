//! Turns a stream into plain bytes: mapped if it is a large plain file, else read and decompressed.

mod bzip2;
mod compressed;
mod mapped;
mod supply;
mod window;

pub(crate) use supply::{Supply, SupplyReader, Text};

use crate::source::{Body, read_error, split_extensions};
use crate::statement::InputFile;
use crate::{Error, Progress, Resources, Result};
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

/// Below this, reading a file costs less than mapping it.
const MAP_FROM: u64 = 1 << 20;

/// An open stream.
pub(crate) struct Decoded {
    pub supply: Supply,
    /// The regular file behind it, if any, which must not change while it is read.
    pub file: Option<Arc<InputFile>>,
}

pub(crate) fn open(name: &str, body: Body, resources: &Resources) -> Result<Decoded> {
    let failed = |error: io::Error| read_error(name, &error);
    let (mut reader, file) = open_body(name, body).map_err(failed)?;
    let mut head = Vec::new();
    let mut first_bytes = reader.by_ref().take(compressed::SIGNATURE as u64);
    first_bytes.read_to_end(&mut head).map_err(failed)?;

    let compression = compressed::recognise(&head);
    if let (true, Some(named)) = (head.is_empty(), split_extensions(name).1) {
        return Err(Error::Input(format!(
            "{name} is cut off: it has no bytes, not even a {named} header. Export or fetch it again"
        )));
    }
    let progress = resources.progress.clone();
    if let (None, Some(large)) = (compression, &file)
        && large.len >= MAP_FROM
        && let Ok(mapped) = mapped::Mapped::new(large.clone(), progress.clone())
    {
        let supply = Supply::Mapped(mapped);
        return Ok(Decoded { supply, file });
    }
    let reader = Metered(Cursor::new(head).chain(reader), progress);
    let supply = match compression {
        Some(kind) => {
            let decoder = compressed::decoder(name, kind, reader, resources).map_err(failed)?;
            Supply::streamed(name, decoder)
        }
        None => Supply::streamed(name, Box::new(reader)),
    };
    Ok(Decoded { supply, file })
}

type Reader = Box<dyn Read + Send>;

fn open_body(name: &str, body: Body) -> io::Result<(Reader, Option<Arc<InputFile>>)> {
    let file = match body {
        Body::Reader(reader) => return Ok((reader, None)),
        Body::File(path) => File::open(path)?,
    };
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok((Box::new(file), None));
    }
    let reader = Box::new(file.try_clone()?);
    let input = InputFile {
        name: name.to_owned(),
        file,
        len: metadata.len(),
        modified: metadata.modified()?,
    };
    Ok((reader, Some(Arc::new(input))))
}

/// Reports the bytes that it reads.
struct Metered<R>(R, Progress);

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.advance(len as u64);
        Ok(len)
    }
}
