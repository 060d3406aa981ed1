//! Cuts bzip2 data at the 48-bit markers that start a block or end a stream.
//!
//! Markers lie at any bit, and may also occur by chance inside a block.

use memchr::memmem;
use std::collections::VecDeque;
use std::io::{self, Read};

pub(super) const BLOCK: u64 = 0x3141_5926_5359;
pub(super) const END: u64 = 0x1772_4538_5090;

const READ: usize = 256 << 10;
/// No block is longer: 900,000 symbols of at most 20 bits, and its tables.
const LONGEST: usize = 3 << 20;

/// The bits from one marker to the next, or to the end of the input.
#[derive(Clone)]
pub(super) struct Segment {
    /// All bytes that hold some of them.
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl Segment {
    pub fn marker(&self) -> Option<u64> {
        bits(&self.bytes, self.start, 48)
    }

    /// The checksum that follows either marker.
    pub fn checksum(&self) -> Option<u32> {
        bits(&self.bytes, self.start + 48, 32).map(|checksum| checksum as u32)
    }

    /// The whole bytes after an end marker, its checksum and their padding.
    pub fn after_trailer(&self) -> Option<&[u8]> {
        self.end.is_multiple_of(8).then_some(())?;
        self.bytes.get((self.start + 80).div_ceil(8)..)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Undoes the cut between this segment and the next.
    pub fn join(&mut self, next: &Self) {
        self.bytes.truncate(self.end / 8);
        self.end = self.bytes.len() * 8 + next.end;
        self.bytes.extend_from_slice(&next.bytes);
    }

    /// A block as a stream of its own, whose checksum is that of the block.
    pub fn to_stream(&self) -> Option<Vec<u8>> {
        let (len, shift) = (self.end - self.start, self.start);
        let mut stream = b"BZh9".to_vec();
        let following = self.bytes.iter().skip(1).chain(&[0]);
        let shifted = (self.bytes.iter().zip(following))
            .map(|(&high, &low)| (u16::from_be_bytes([high, low]) << shift >> 8) as u8);
        stream.extend(shifted.take(len / 8));
        let odd = len % 8;
        let last_bits = bits(&self.bytes, self.end - odd, odd)?;
        let trailer = u128::from(last_bits) << 80 | u128::from(END) << 32;
        let trailer = (trailer | u128::from(self.checksum()?)) << (48 - odd);
        stream.extend_from_slice(&trailer.to_be_bytes()[..(80 + odd).div_ceil(8)]);
        Some(stream)
    }
}

fn bits(bytes: &[u8], start: usize, count: usize) -> Option<u64> {
    let end = (start + count).div_ceil(8);
    let word =
        (bytes.get(start / 8..end)?.iter()).fold(0, |word, &byte| word << 8 | u64::from(byte));
    Some(word >> (end * 8 - start - count) & ((1 << count) - 1))
}

/// The first segment holds the header of the first stream, and has no marker.
pub(super) struct Segments<R> {
    input: Option<R>,
    buffer: Vec<u8>,
    /// In bits: where the next segment starts, and the markers found after that.
    start: usize,
    markers: VecDeque<usize>,
}

impl<R: Read> Segments<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: Some(input),
            buffer: Vec::new(),
            start: 0,
            markers: VecDeque::new(),
        }
    }

    pub fn next(&mut self) -> io::Result<Option<Segment>> {
        while self.markers.is_empty() && self.input.is_some() {
            self.read_more()?;
        }
        let end = self.markers.pop_front().unwrap_or(self.buffer.len() * 8);
        let first = self.start / 8;
        let segment = (end > self.start).then(|| Segment {
            bytes: self.buffer[first..end.div_ceil(8)].to_vec(),
            start: self.start % 8,
            end: end - first * 8,
        });
        self.start = end;
        Ok(segment)
    }

    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.drain(..self.start / 8);
        self.start %= 8;
        let known = self.buffer.len();
        if known > LONGEST {
            return Err(io::Error::other("a block has no end"));
        }
        if let Some(input) = &mut self.input
            && input.take(READ as u64).read_to_end(&mut self.buffer)? < READ
        {
            self.input = None;
        }
        // Markers that end within the known bytes have been found before.
        let from = known.saturating_sub(6);
        let mut found = Vec::new();
        for (marker, shift) in (0..8).flat_map(|shift| [(BLOCK, shift), (END, shift)]) {
            let whole_bytes = &(marker << (8 - shift)).to_be_bytes()[2..7];
            let hits = memmem::find_iter(&self.buffer[from..], whole_bytes);
            let starts = hits.filter_map(|hit| Some((from + hit).checked_sub(1)? * 8 + shift));
            found.extend(starts.filter(|&start| {
                start + 48 > known * 8 && bits(&self.buffer, start, 48) == Some(marker)
            }));
        }
        found.sort_unstable();
        self.markers = found.into();
        Ok(())
    }
}
