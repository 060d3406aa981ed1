//! Decodes bzip2 on several threads. Its blocks are independent, so each goes to the `bzip2`
//! crate as a stream of its own, and the frame around them is checked here.

mod segments;

use crossbeam::channel::{self, Receiver, Sender};
use segments::{BLOCK, END, Segment, Segments};
use std::collections::VecDeque;
use std::io::{self, Cursor, ErrorKind, Read};
use std::thread;

/// The blocks under way for each thread, so that none idles while the parser takes its turn.
const AHEAD: usize = 3;
/// What one thread takes: its tables, and the input and output of those blocks.
pub(super) const THREAD_MEMORY: usize = 8 << 20;

type Decoding = Receiver<io::Result<Vec<u8>>>;
type Job = (Segment, Sender<io::Result<Vec<u8>>>);

pub(super) struct Decoder<R> {
    segments: Segments<R>,
    /// The segments that come next.
    ahead: VecDeque<(Segment, Option<Decoding>)>,
    /// The threads start as blocks come, and end when this is dropped.
    jobs: (Sender<Job>, Receiver<Job>),
    started: usize,
    threads: usize,
    output: Cursor<Vec<u8>>,
    /// The checksum of the current stream so far; `None` before its header and after its end.
    checksum: Option<u32>,
}

impl<R: Read> Decoder<R> {
    pub fn new(input: R, threads: usize) -> Self {
        Self {
            segments: Segments::new(input),
            ahead: VecDeque::new(),
            jobs: channel::unbounded(),
            started: 0,
            threads,
            output: Cursor::default(),
            checksum: None,
        }
    }

    fn next_segment(&mut self) -> io::Result<Option<(Segment, Option<Decoding>)>> {
        // Where each block is a stream, as pbzip2 writes them, half are no blocks.
        while self.ahead.iter().filter(|next| next.1.is_some()).count() < AHEAD * self.threads
            && self.ahead.len() < 2 * AHEAD * self.threads
            && let Some(segment) = self.segments.next()?
        {
            let decoding = (segment.marker() == Some(BLOCK)).then(|| self.start(segment.clone()));
            self.ahead.push_back((segment, decoding.transpose()?));
        }
        Ok(self.ahead.pop_front())
    }

    fn start(&mut self, block: Segment) -> io::Result<Decoding> {
        if self.started < self.threads {
            self.started += 1;
            let jobs = self.jobs.1.clone().into_iter();
            let work = move || {
                for (block, result) in jobs {
                    // No one waits for the block after a chance marker, or after an error.
                    result.send(decode(&block)).ok();
                }
            };
            thread::Builder::new().spawn(work)?;
        }
        let (result, decoding) = channel::bounded(1);
        (self.jobs.0.send((block, result))).map_err(io::Error::other)?;
        Ok(decoding)
    }

    /// Takes in one segment, and says whether there was one.
    fn advance(&mut self) -> io::Result<bool> {
        let Some((segment, decoding)) = self.next_segment()? else {
            return match self.checksum {
                Some(_) => Err(ErrorKind::UnexpectedEof.into()),
                None => Ok(false),
            };
        };
        let damaged = |what| Err(io::Error::other(what));
        let header = match (self.checksum, decoding, segment.checksum()) {
            (None, ..) => segment.bytes(),
            (Some(so_far), Some(decoding), Some(checksum)) => {
                self.checksum = Some(so_far.rotate_left(1) ^ checksum);
                let decoded = decoding.recv().map_err(io::Error::other)?;
                self.output = Cursor::new(decoded.or_else(|_| self.decode_joined(segment))?);
                return Ok(true);
            }
            (so_far, _, checksum) if segment.marker() == Some(END) && so_far == checksum => {
                segment.after_trailer().unwrap_or(b"?")
            }
            _ => return damaged("the checksum of a stream is missing or wrong"),
        };
        self.checksum = match header {
            [] => None,
            [b'B', b'Z', b'h', b'1'..=b'9'] => Some(0),
            _ => return damaged("other data stands where a stream should start"),
        };
        Ok(true)
    }

    /// Tries a block again together with what follows, in case a chance marker cut it in two.
    fn decode_joined(&mut self, mut block: Segment) -> io::Result<Vec<u8>> {
        let (rest, _) = self.next_segment()?.ok_or(ErrorKind::UnexpectedEof)?;
        block.join(&rest);
        decode(&block)
    }
}

fn decode(block: &Segment) -> io::Result<Vec<u8>> {
    let stream = block.to_stream().ok_or(ErrorKind::UnexpectedEof)?;
    let mut output = Vec::with_capacity(1 << 20);
    bzip2::bufread::BzDecoder::new(&stream[..]).read_to_end(&mut output)?;
    Ok(output)
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.output.read(buffer)?;
            if len > 0 || buffer.is_empty() || !self.advance()? {
                return Ok(len);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compress(text: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        let mut encoder = bzip2::read::BzEncoder::new(text, bzip2::Compression::fast());
        encoder.read_to_end(&mut packed).unwrap();
        packed
    }

    fn decompress(packed: &[u8]) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        Decoder::new(packed, 3).read_to_end(&mut text).map(|_| text)
    }

    #[test]
    fn blocks_at_any_bit_and_streams_one_after_another() {
        let mut random = fastrand::Rng::with_seed(1);
        let text: Vec<_> = (0..1_200_000).map(|_| random.u8(32..127)).collect();
        let packed = [compress(&text), compress(b""), compress(b"end")].concat();
        assert!(decompress(&packed).unwrap() == [&text[..], b"end"].concat());
    }

    #[test]
    fn a_chance_marker_inside_a_block_does_no_harm() {
        // A block starts with a map of the byte values in it, 16 bits for each row of 16 values.
        for marker in [BLOCK, END] {
            let used = (0..48).filter(|value| marker >> (47 - value) & 1 == 1);
            let text: Vec<u8> = used.cycle().take(500).collect();
            let packed = compress(&text);
            let mut segments = Segments::new(&packed[..]);
            assert_eq!(std::iter::from_fn(|| segments.next().unwrap()).count(), 4);
            assert_eq!(decompress(&packed).unwrap(), text);
        }
    }

    #[test]
    fn no_cut_and_no_flipped_bit_gives_other_text() {
        let first = compress(b"first stream, ");
        let packed = [first.clone(), compress(b"second stream")].concat();
        for len in (1..packed.len()).filter(|&len| len != first.len()) {
            assert!(decompress(&packed[..len]).is_err(), "cut at {len}");
        }
        for bit in 0..packed.len() * 8 {
            let mut flipped = packed.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            if let Ok(text) = decompress(&flipped) {
                assert_eq!(text, b"first stream, second stream", "bit {bit}");
            }
        }
    }
}
