//! Compresses a stream in pieces, each on its own thread.
//!
//! The gzip pieces join into a single member, since some servers read only the first of several.

use crate::source::Compression;
use crate::{Error, Result};
use flate2::{Compress, Crc, FlushCompress};
use std::io::{self, Write};

const GZIP_LEVEL: u32 = 3;
const UPLOAD_GZIP_LEVEL: u32 = 6;
const ZSTD_LEVEL: i32 = 1;
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty last block, with fixed codes.
const DEFLATE_END: [u8; 2] = [3, 0];

/// A compression that rdfship writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Plain,
    Gzip,
    Zstd,
}

impl Encoding {
    pub fn of(compression: Option<Compression>) -> Result<Self> {
        match compression {
            None => Ok(Self::Plain),
            Some(Compression::Gzip) => Ok(Self::Gzip),
            Some(Compression::Zstd) => Ok(Self::Zstd),
            Some(other) => Err(Error::Usage(format!(
                "rdfship does not write {other}; use .gz or .zst"
            ))),
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }
}

/// One thread's piece: fill `text`, call `encode`, and hand it to an [`Encoded`].
pub(crate) struct Piece {
    pub text: Vec<u8>,
    encoding: Encoding,
    gzip_level: u32,
    packed: Vec<u8>,
    checksum: Crc,
    deflate: Option<Compress>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Piece {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            text: Vec::new(),
            encoding,
            gzip_level: GZIP_LEVEL,
            packed: Vec::new(),
            checksum: Crc::new(),
            deflate: None,
            zstd: None,
        }
    }

    /// Gzip for a long way, where bytes cost more than time.
    pub fn for_upload() -> Self {
        Self {
            gzip_level: UPLOAD_GZIP_LEVEL,
            ..Self::new(Encoding::Gzip)
        }
    }

    pub fn encode(&mut self) -> io::Result<()> {
        self.packed.clear();
        // Enough for either codec to finish in one call.
        let room = self.text.len() + self.text.len() / 4 + 1024;
        match self.encoding {
            Encoding::Plain => {}
            Encoding::Gzip => {
                let level = flate2::Compression::new(self.gzip_level);
                let deflate = (self.deflate).get_or_insert_with(|| Compress::new(level, false));
                deflate.reset();
                self.packed.reserve(room);
                deflate.compress_vec(&self.text, &mut self.packed, FlushCompress::Sync)?;
                self.checksum.reset();
                self.checksum.update(&self.text);
            }
            Encoding::Zstd => {
                let zstd = match &mut self.zstd {
                    Some(zstd) => zstd,
                    none => none.insert(zstd::bulk::Compressor::new(ZSTD_LEVEL)?),
                };
                zstd.include_checksum(true)?;
                self.packed.reserve(room);
                zstd.compress_to_buffer(&self.text, &mut self.packed)?;
            }
        }
        Ok(())
    }
}

/// The stream that the pieces go to, in order.
pub(crate) struct Encoded<W> {
    out: W,
    encoding: Encoding,
    checksum: Crc,
    len: u64,
}

impl<W: Write> Encoded<W> {
    pub fn new(out: W, encoding: Encoding) -> io::Result<Self> {
        let mut encoded = Self {
            out,
            encoding,
            checksum: Crc::new(),
            len: 0,
        };
        if encoding == Encoding::Gzip {
            encoded.put(&GZIP_HEADER)?;
        }
        Ok(encoded)
    }

    /// Appends an encoded piece and empties it. Returns the bytes that it took.
    pub fn append(&mut self, piece: &mut Piece) -> io::Result<usize> {
        self.checksum.combine(&piece.checksum);
        let bytes = match self.encoding {
            Encoding::Plain => &piece.text,
            Encoding::Gzip | Encoding::Zstd => &piece.packed,
        };
        let len = bytes.len();
        self.put(bytes)?;
        piece.text.clear();
        Ok(len)
    }

    /// Encodes and appends some text on this thread.
    pub fn append_text(&mut self, text: impl Into<Vec<u8>>) -> io::Result<usize> {
        let mut piece = Piece::new(self.encoding);
        piece.text = text.into();
        piece.encode()?;
        self.append(&mut piece)
    }

    /// Returns the writer, and the length of the whole stream.
    pub fn finish(mut self) -> io::Result<(W, u64)> {
        if self.encoding == Encoding::Gzip {
            let trailer = [self.checksum.sum(), self.checksum.amount()].map(u32::to_le_bytes);
            self.put(&DEFLATE_END)?;
            self.put(trailer.as_flattened())?;
        }
        self.out.flush()?;
        Ok((self.out, self.len))
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.len += bytes.len() as u64;
        self.out.write_all(bytes)
    }
}

/// `text` as one gzip member.
pub(crate) fn gzip(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoded = Encoded::new(Vec::new(), Encoding::Gzip)?;
    encoded.append_text(text)?;
    Ok(encoded.finish()?.0)
}
