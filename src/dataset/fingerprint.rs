//! The 128 bits that stand for a statement, and the records that carry them through sorts.

use crate::sort::Record;
use crate::statement::triple;
use crate::{Error, Result};
use bytemuck::{Pod, Zeroable};
use std::cmp::Ordering;
use twox_hash::xxhash3_128::{DEFAULT_SECRET_LENGTH, Hasher};

/// The secret that keys all fingerprints, so that no input can be made to collide.
#[derive(Clone)]
pub(crate) struct Key(pub [u8; DEFAULT_SECRET_LENGTH]);

impl Key {
    pub fn random() -> Result<Self> {
        Ok(Self(random_bytes()?))
    }

    #[inline]
    pub fn hash(&self, bytes: &[u8]) -> u128 {
        match Hasher::oneshot_with_secret(&self.0, bytes) {
            Ok(hash) => hash,
            Err(_) => unreachable!("the secret has the default length"),
        }
    }

    /// `object` is where the triple's object starts.
    #[inline]
    pub fn fingerprint(&self, triple: &[u8], object: usize, blank: bool) -> Fingerprint {
        let (subject_and_predicate, object) = triple.split_at(object);
        let kind = match (blank, triple::is_typed(object)) {
            (false, false) => Kind::Plain,
            (false, true) => Kind::Typed,
            (true, false) => Kind::Blank,
            (true, true) => Kind::BlankTyped,
        };
        let mut hash = self.hash(triple);
        if kind == Kind::Typed {
            hash = self.hash(subject_and_predicate) & FAMILY | hash & !FAMILY;
        }
        Fingerprint(hash & (u128::MAX >> 2) | (kind as u128) << KIND_SHIFT)
    }
}

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::State(format!("the system gives no random numbers: {error}")))?;
    Ok(bytes)
}

const KIND_SHIFT: u32 = 126;
const FAMILY: u128 = u128::MAX << 80;

/// Two bits of [`Kind`], then a hash of the triple. For a typed literal, the first 46 bits of the
/// hash depend on subject and predicate only, so that spellings which a store may merge are
/// neighbours in sorted order: they form a *family*.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fingerprint(pub u128);

impl Fingerprint {
    #[inline]
    pub fn kind(self) -> Kind {
        match self.0 >> KIND_SHIFT {
            0 => Kind::Plain,
            1 => Kind::Typed,
            2 => Kind::Blank,
            _ => Kind::BlankTyped,
        }
    }

    /// The lowest fingerprint of this one's family.
    #[inline]
    pub fn family(self) -> Self {
        Self(self.0 & FAMILY)
    }
}

/// How stores treat a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Kept as it is written.
    Plain,
    /// Its literal may be respelt, and merged with another.
    Typed,
    /// It has a blank node, so no update can name it.
    Blank,
    BlankTyped,
}

impl Kind {
    pub fn first_fingerprint(self) -> Fingerprint {
        Fingerprint((self as u128) << KIND_SHIFT)
    }

    pub fn is_blank(self) -> bool {
        matches!(self, Self::Blank | Self::BlankTyped)
    }
}

/// A statement without its text. Items sort by graph and fingerprint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Item {
    /// The graph's number in this run.
    pub graph: u32,
    /// With `place`, where to find the text. Their meaning is up to whoever holds it.
    pub extent: u32,
    high: u64,
    low: u64,
    pub place: u64,
}

impl Item {
    #[inline]
    pub fn new(graph: u32, fingerprint: Fingerprint, place: u64, extent: u32) -> Self {
        Self {
            graph,
            extent,
            high: (fingerprint.0 >> 64) as u64,
            low: fingerprint.0 as u64,
            place,
        }
    }

    /// The item that sorts before all others with this graph and fingerprint.
    pub fn bound(graph: u32, fingerprint: Fingerprint) -> Self {
        Self::new(graph, fingerprint, 0, 0)
    }

    #[inline]
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(u128::from(self.high) << 64 | u128::from(self.low))
    }

    /// What makes two items the same statement.
    #[inline]
    pub fn identity(&self) -> (u32, Fingerprint) {
        (self.graph, self.fingerprint())
    }

    /// Whether `triple` is the text that this item was made from.
    #[inline]
    pub fn stands_for(&self, triple: &[u8], key: &Key) -> bool {
        key.hash(triple) as u64 == self.low
    }
}

impl Ord for Item {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |item: &Self| (item.graph, item.high, item.low, item.place, item.extent);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Item {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Record for Item {
    #[inline]
    fn rank(&self) -> u64 {
        u64::from(self.graph) << 32 | self.high >> 32
    }
}

/// An item whose text is wanted. Picks sort by place, so that the text is read in one sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Pick(pub Item);

impl Ord for Pick {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0.place.cmp(&other.0.place)).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Pick {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Record for Pick {
    #[inline]
    fn rank(&self) -> u64 {
        self.0.place
    }
}

/// Turns picks back into text. Each thread has its own.
pub(crate) trait Fetch: Send {
    /// Calls `each` with the triple of every pick, in their order.
    fn fetch(&mut self, picks: &[Pick], each: impl FnMut(&Item, &[u8]) -> Result<()>)
    -> Result<()>;
}
