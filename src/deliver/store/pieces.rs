//! Cuts passages into the portions that are uploaded and journalled. The cuts depend on nothing but
//! the text, so that every process makes the same ones, and never fall within a group.

use crate::Result;
use crate::dataset::group_of;
use crate::snapshot::{Frame, Passage, Snapshot, Unpacker};
use crate::statement::triple;

const PIECE_STATEMENTS: usize = 10_000;
const PIECE_BYTES: usize = 2 << 20;

/// Triples, each followed by a line end.
#[derive(Default)]
pub(super) struct Piece {
    pub number: u64,
    pub text: Vec<u8>,
    pub statements: usize,
    pub has_blank_nodes: bool,
}

/// Whether two consecutive triples may go in different requests.
pub(super) fn may_part(a: &[u8], b: &[u8]) -> bool {
    group_of(a).is_none_or(|group| Some(group) != group_of(b))
}

pub(super) fn pieces<'a>(
    snapshot: &'a Snapshot,
    passages: &'a [Passage],
    without_blank: bool,
) -> impl Iterator<Item = Result<Piece>> + Send + 'a {
    let mut cutter = Cutter {
        snapshot,
        frames: passages.iter().flat_map(|passage| snapshot.frames(passage)),
        unpacker: Unpacker::default(),
        rest: Vec::new(),
        without_blank,
        number: 0,
    };
    std::iter::from_fn(move || cutter.next().transpose())
}

struct Cutter<'a, F> {
    snapshot: &'a Snapshot,
    frames: F,
    unpacker: Unpacker,
    /// Lines that are unpacked and in no piece yet.
    rest: Vec<u8>,
    without_blank: bool,
    number: u64,
}

impl<F: Iterator<Item = Result<Frame>>> Cutter<'_, F> {
    fn next(&mut self) -> Result<Option<Piece>> {
        self.number += 1;
        let mut piece = Piece {
            number: self.number,
            ..Piece::default()
        };
        let mut last = 0..0;
        loop {
            let (mut taken, mut ended) = (0, false);
            for line in triple::lines(&self.rest) {
                let full = piece.statements >= PIECE_STATEMENTS || piece.text.len() >= PIECE_BYTES;
                if full && may_part(&piece.text[last.clone()], line) {
                    ended = true;
                    break;
                }
                taken += line.len() + 1;
                let blank = group_of(line).is_some();
                if !(blank && self.without_blank) {
                    last = piece.text.len()..piece.text.len() + line.len();
                    piece.text.extend_from_slice(line);
                    piece.text.push(b'\n');
                    piece.statements += 1;
                    piece.has_blank_nodes |= blank;
                }
            }
            self.rest.drain(..taken);
            if ended {
                return Ok(Some(piece));
            }
            let Some(frame) = self.frames.next() else {
                return Ok((piece.statements > 0).then_some(piece));
            };
            (self.rest).extend_from_slice(self.unpacker.unpack(&frame?, self.snapshot)?);
        }
    }
}
