//! The decompressors. Each reads every member of its stream, and fails on one that is cut off.

use super::{Reader, bzip2};
use crate::source::Compression;
use crate::{Error, Resources};
use std::io::{self, BufReader, Read};

/// The bytes that [`recognise`] needs.
pub(super) const SIGNATURE: usize = 6;

/// The compression that a stream starts with. No RDF document starts like any of them.
pub(super) fn recognise(head: &[u8]) -> Option<Compression> {
    match head {
        [0x1F, 0x8B, ..] => Some(Compression::Gzip),
        // The second is a skippable frame, which pzstd writes first.
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            Some(Compression::Zstd)
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Compression::Bzip2),
        [0xFD, b'7', b'z', b'X', b'Z', 0] => Some(Compression::Xz),
        _ => None,
    }
}

pub(super) fn decoder(
    name: &str,
    kind: Compression,
    input: impl Read + Send + 'static,
    resources: &Resources,
) -> io::Result<Reader> {
    let input = BufReader::with_capacity(64 << 10, input);
    let decoder: Reader = match kind {
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            // Dumps are often packed with `--long`, whose window passes the default limit.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        Compression::Bzip2 => {
            let affordable = resources.memory / 10 / bzip2::THREAD_MEMORY;
            let threads = resources.threads.get().min(affordable).max(1);
            Box::new(bzip2::Decoder::new(input, threads))
        }
        Compression::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(input)),
    };
    Ok(Box::new(Explained {
        decoder,
        name: name.to_owned(),
        kind,
    }))
}

/// Says what a decoder's failure means. Failures of the reader below it pass through.
struct Explained {
    decoder: Reader,
    name: String,
    kind: Compression,
}

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            let is_own = error.get_ref().is_some_and(|inner| inner.is::<Error>());
            if is_own || error.raw_os_error().is_some() {
                return error;
            }
            let Self { name, kind, .. } = self;
            io::Error::other(Error::Input(format!(
                "{name} is damaged or cut off ({kind}: {error}). Export or fetch it again"
            )))
        })
    }
}
