//! What a parser finds wrong, by its offset in the text at hand.

use super::summary::EXAMPLES;
use std::borrow::Cow;

pub(super) const NOT_UTF8: &str = "the text is not UTF-8. Convert the file from its encoding, \
                                   for example with `iconv -f windows-1252 -t utf-8`";

pub(super) type Parsed<T = ()> = Result<T, Box<Fault>>;

#[derive(Debug)]
pub(super) struct Fault {
    pub at: usize,
    pub kind: Kind,
    pub message: Cow<'static, str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// An error that `--skip-invalid` may pass over.
    Invalid,
    /// A token that the lane has no use for here. oxttl says whether it is wrong, and how.
    Unexpected,
    /// The text ends inside a token or statement, which is an error only if no more follows.
    Unfinished,
    /// An error that is never passed over, since what follows it could be misread.
    Fatal,
}

impl Kind {
    #[cold]
    pub fn at(self, at: usize, message: impl Into<Cow<'static, str>>) -> Box<Fault> {
        Box::new(Fault {
            at,
            kind: self,
            message: message.into(),
        })
    }
}

/// A count of faults that did not stop the parser, with the first few of them.
#[derive(Default)]
pub(super) struct Tally {
    pub count: u64,
    pub first: Vec<Fault>,
}

impl Tally {
    pub fn add(&mut self, fault: Fault) {
        self.count += 1;
        if self.first.len() < EXAMPLES {
            self.first.push(fault);
        }
    }

    /// Forgets all but the first `count` faults.
    pub fn truncate(&mut self, count: u64) {
        self.count = count;
        self.first.truncate(count as usize);
    }
}

pub(super) fn too_long(what: &str) -> String {
    let limit = super::MAX_STATEMENT >> 20;
    format!("{what} is longer than the limit of {limit} MiB")
}

pub(super) fn too_deep(at: usize, what: &str, limit: usize) -> Box<Fault> {
    Kind::Fatal.at(at, format!("{what} nest deeper than the limit of {limit}"))
}
