//! Counts statements by how stores treat them.

use super::Kind;
use std::ops::AddAssign;

/// A number of statements, by [`Kind`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Tally([u64; 4]);

impl Tally {
    #[inline]
    pub fn count(&mut self, kind: Kind) {
        self.0[kind as usize] += 1;
    }

    pub fn of(&self, kind: Kind) -> u64 {
        self.0[kind as usize]
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn blank(&self) -> u64 {
        self.of(Kind::Blank) + self.of(Kind::BlankTyped)
    }

    pub fn typed(&self) -> u64 {
        self.of(Kind::Typed) + self.of(Kind::BlankTyped)
    }

    pub fn without_blank(&self) -> Self {
        Self([self.of(Kind::Plain), self.of(Kind::Typed), 0, 0])
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }
}
