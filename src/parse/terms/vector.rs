//! Finds the ends of tokens 64 bytes at a time, with the vector instructions that the CPU has.
//!
//! The functions that vouch for a term take text that is known to be UTF-8. Their `None` only
//! means that the term needs a closer look.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x16, u8x64};
use std::ops::Range;

/// ASCII letters, digits and some other characters: for each low nibble, a bit for each high one.
pub(in crate::parse) struct Class([u8; 16]);

impl Class {
    const fn alphanumeric_and(others: &[u8]) -> Self {
        let mut rows = [0; 16];
        let mut byte = 0_u8;
        while byte < 128 {
            let (mut is_member, mut index) = (byte.is_ascii_alphanumeric(), 0);
            while index < others.len() {
                is_member |= others[index] == byte;
                index += 1;
            }
            rows[byte as usize & 15] |= (is_member as u8) << (byte >> 4);
            byte += 1;
        }
        Self(rows)
    }

    /// A bit for each byte that is not in the class.
    #[inline(always)]
    fn misses<S: Simd>(&self, simd: S, bytes: u8x64<S>) -> u64 {
        const COLUMNS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        let rows = u8x64::block_splat(u8x16::from_slice(simd, &self.0));
        let columns = u8x64::block_splat(u8x16::from_slice(simd, &COLUMNS));
        let hits = rows.swizzle_dyn_within_blocks(bytes & 15)
            & columns.swizzle_dyn_within_blocks(bytes >> 4);
        hits.simd_eq(0).to_bitmask()
    }
}

/// What RFC 3987 allows anywhere in a path, query or fragment.
const IRI_SAFE: Class = Class::alphanumeric_and(b"-._~!$&'()*+,;=:/?@");
/// What the grammar allows between `<` and `>`, in ASCII.
pub(in crate::parse) const IRI_TEXT: Class =
    Class::alphanumeric_and(b"-._~!$&'()*+,;=:/?@#%[]\x7F");
/// The ASCII characters of a blank node label or a prefix.
pub(in crate::parse) const LABEL: Class = Class::alphanumeric_and(b"-._");
/// The ASCII characters that the local part of a prefixed name holds without an escape.
pub(in crate::parse) const LOCAL: Class = Class::alphanumeric_and(b"-._:");

/// The 64 bytes at `at`, with zeros for those past the end.
#[inline(always)]
fn load<S: Simd>(simd: S, text: &[u8], at: usize) -> u8x64<S> {
    match text.get(at..at + 64) {
        Some(bytes) => u8x64::from_slice(simd, bytes),
        None => u8x64::from_slice(simd, &padded(text, at)),
    }
}

#[cold]
fn padded(text: &[u8], at: usize) -> [u8; 64] {
    let rest = text.get(at..).unwrap_or_default();
    let mut bytes = [0; 64];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

/// Where the bytes of a class end that start at `at`.
#[inline(always)]
pub(in crate::parse) fn run_end<S: Simd>(
    simd: S,
    text: &[u8],
    mut at: usize,
    class: &Class,
) -> usize {
    loop {
        match class.misses(simd, load(simd, text, at)) {
            0 => at += 64,
            misses => return at + misses.trailing_zeros() as usize,
        }
    }
}

/// Whether the term at `earlier`, if it has 1 to 64 bytes, stands at `at` too.
#[inline(always)]
pub(in crate::parse) fn repeats<S: Simd>(
    simd: S,
    text: &[u8],
    earlier: Range<usize>,
    at: usize,
) -> bool {
    let same = load(simd, text, earlier.start).simd_eq(load(simd, text, at));
    (1..=same.to_bitmask().trailing_ones() as usize).contains(&earlier.len())
}

/// The first byte from `at` that a string cannot simply copy, or else the end of the text.
/// 0xEF starts U+FFFE and U+FFFF, which the canonical form escapes.
#[inline(always)]
pub(in crate::parse) fn string_stop<S: Simd>(
    simd: S,
    text: &[u8],
    mut at: usize,
    quote: u8,
) -> usize {
    loop {
        let bytes = load(simd, text, at);
        let quoting = bytes.simd_eq(b'"') | bytes.simd_eq(quote) | bytes.simd_eq(b'\\');
        let unprintable = bytes.simd_lt(b' ') | bytes.simd_eq(0x7F) | bytes.simd_eq(0xEF);
        match (quoting | unprintable).to_bitmask() {
            0 => at += 64,
            stops => return at + stops.trailing_zeros() as usize,
        }
    }
}

/// The end, past its `>`, of an absolute IRI that RFC 3987 allows. `start` is past its `<`.
#[inline(always)]
pub(in crate::parse) fn valid_iri_end<S: Simd>(
    simd: S,
    text: &[u8],
    start: usize,
) -> Option<usize> {
    let iri = text.get(start..)?;
    let mut bytes = load(simd, iri, 0);
    let (scheme, has_host) = match iri.first_chunk::<8>() {
        Some([b'h', b't', b't', b'p', rest @ ..]) if is_web_scheme_end(*rest) => {
            (7 + usize::from(rest[0] == b's'), true)
        }
        _ => other_scheme(iri)?,
    };
    if has_host {
        let ends = (bytes.simd_eq(b'/') | bytes.simd_eq(b'>')).to_bitmask() >> scheme;
        let marks = (bytes.simd_eq(b':') | bytes.simd_eq(b'@')).to_bitmask() >> scheme;
        let is_bare_host = ends.trailing_zeros() < marks.trailing_zeros();
        if !is_bare_host && !is_host_and_port(&iri[scheme..]) {
            return None;
        }
    }
    let (mut base, mut in_fragment) = (0, false);
    loop {
        let hashes = bytes.simd_eq(b'#').to_bitmask();
        let first_hash = if in_fragment {
            0
        } else {
            hashes & hashes.wrapping_neg()
        };
        in_fragment |= hashes != 0;
        let mut stops = IRI_SAFE.misses(simd, bytes) & !first_hash;
        while stops != 0 {
            let at = base + stops.trailing_zeros() as usize;
            if *iri.get(at)? == b'>' {
                return Some(start + at + 1);
            }
            match iri[at..] {
                [b'%', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => {}
                // U+00A0 to U+D7FF, and the later bytes of a character.
                [0x80..=0xBF | 0xC3..=0xED, ..] | [0xC2, 0xA0..=0xBF, ..] => {}
                _ => return None,
            }
            stops &= stops - 1;
        }
        base += 64;
        bytes = load(simd, iri, base);
    }
}

/// Whether `://` or `s://` follows `http`. No branch tells them apart, as dumps mix the two.
#[inline(always)]
fn is_web_scheme_end(bytes: [u8; 4]) -> bool {
    let word = u32::from_le_bytes(bytes);
    word >> (8 * u32::from(bytes[0] == b's')) & 0xFF_FFFF == u32::from_le_bytes(*b"://\0")
}

/// The length of a scheme with its `:` or `://`, and whether it is the latter.
fn other_scheme(iri: &[u8]) -> Option<(usize, bool)> {
    let len = scheme_len(iri).filter(|&len| len < 32)?;
    let has_host = iri[len..].starts_with(b"//");
    Some((len + 2 * usize::from(has_host), has_host))
}

/// The length of the scheme and colon that an absolute IRI starts with.
pub(in crate::parse) fn scheme_len(iri: &[u8]) -> Option<usize> {
    let is_in_scheme =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    let len = iri.iter().position(|byte| !is_in_scheme(byte))?;
    (iri[0].is_ascii_alphabetic() && iri[len] == b':').then_some(len + 1)
}

fn is_host_and_port(authority: &[u8]) -> bool {
    let mut bytes = authority.iter();
    let end = match bytes.find(|byte| matches!(byte, b':' | b'@' | b'/' | b'>')) {
        Some(b':') => bytes.find(|byte| !byte.is_ascii_digit()),
        other => other,
    };
    matches!(end, Some(b'/' | b'>'))
}

/// Counts LF, CRLF and lone CR.
pub(in crate::parse) fn count_line_ends(text: &[u8]) -> u64 {
    #[inline(always)]
    fn count<S: Simd>(simd: S, text: &[u8]) -> u64 {
        let (mut count, mut carried_return) = (0, 0);
        for at in (0..text.len()).step_by(64) {
            let bytes = load(simd, text, at);
            let returns = bytes.simd_eq(b'\r').to_bitmask();
            let lone_feeds = bytes.simd_eq(b'\n').to_bitmask() & !(returns << 1 | carried_return);
            count += u64::from((returns | lone_feeds).count_ones());
            carried_return = returns >> 63;
        }
        count
    }
    dispatch!(Level::new(), simd => count(simd, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_vouches_only_for_valid_iris() {
        let starts = ["http://", "https://h", "http:/", "urn:", "x-1://", "", "1:"];
        let parts: Vec<_> = "a,/,/,:,80,@,#,?,%,%4f,[,],>, ,\\,\",é,\u{80},\u{E000},\u{FFFD},\
                             a-rather-long-part-of-an-address"
            .split(',')
            .collect();
        let (mut random, mut vouched) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut iri = random.choice(starts).unwrap().to_owned();
            (0..random.usize(..7)).for_each(|_| iri += random.choice(&parts).unwrap());
            let text = format!("{iri}> #:/").into_bytes();
            let [best, least] = [Level::new(), Level::baseline()].map(|level| {
                dispatch!(level, simd => (
                    valid_iri_end(simd, &text, 0),
                    run_end(simd, &text, 0, &IRI_TEXT),
                    string_stop(simd, &text, 0, b'\''),
                ))
            });
            assert_eq!(best, least, "{iri}");
            if let Some(end) = best.0 {
                assert!(oxiri::Iri::parse(&iri[..end - 1]).is_ok(), "{iri}");
                vouched += 1;
            }
        }
        assert!(vouched > 2000);
    }
}
