//! Prefixes, base, version and the `GRAPH` keyword.

use super::context::Namespace;
use super::lane::Lane;
use super::tokens::Name;
use crate::parse::fault::{Fault, Kind, Parsed};
use crate::parse::terms::is_name_start;
use oxiri::Iri;
use std::sync::Arc;

enum Directive<'a> {
    Prefix(&'a [u8], String),
    Base(String),
    Version,
}

impl<'a> Lane<'a> {
    /// Reads a directive that starts with `@`.
    pub fn at_directive(&mut self) -> Parsed {
        let scanner = &mut self.tokens.scanner;
        let at = scanner.at;
        scanner.at += 1;
        let word = scanner.skip_while(|&byte| byte.is_ascii_alphabetic() || byte == b'-');
        self.directive(word, at, true)
    }

    /// Reads what a bare word starts between statements.
    pub fn keyword(&mut self, word: &[u8], at: usize) -> Parsed {
        match &word.to_ascii_lowercase()[..] {
            word @ (b"prefix" | b"base" | b"version") => self.directive(word, at, false),
            b"graph" => self.named_graph().map_err(|mut fault| {
                if fault.kind == Kind::Unexpected {
                    fault = Kind::Invalid.at(fault.at, "GRAPH is followed by a name and '{'");
                }
                fault
            }),
            _ => Err(Kind::Unexpected.at(at, "a subject is expected here")),
        }
    }

    fn named_graph(&mut self) -> Parsed {
        let is_anonymous = self.tokens.next() == b'[';
        let at = self.tokens.scanner.at;
        if is_anonymous {
            self.tokens.scanner.at += 1;
            self.tokens.next();
            if !self.tokens.scanner.eat(b"]") {
                return Err(self.tokens.scanner.unexpected());
            }
            self.fresh_subject(at, 0);
        } else if let Name::Keyword(_) = self.tokens.node(&mut self.heads)? {
            return Err(Kind::Unexpected.at(at, "a graph name is expected here"));
        }
        self.open_graph()
    }

    fn directive(&mut self, word: &[u8], at: usize, needs_dot: bool) -> Parsed {
        if !self.is_outside_graph() {
            return Err(Kind::Fatal.at(at, "a directive cannot stand inside a graph"));
        }
        let doubts = self.tokens.scanner.doubts.count;
        let directive = self.read_directive(word, at, needs_dot).map_err(harden)?;
        // A doubtful namespace counts where it is used.
        self.tokens.scanner.doubts.truncate(doubts);
        // Dumps that were joined declare the same again and again, which must change nothing.
        let context = &mut self.tokens.context;
        match directive {
            Directive::Prefix(name, iri) => {
                if context
                    .prefixes
                    .get(name)
                    .is_none_or(|old| old.iri() != iri)
                {
                    (Arc::make_mut(context).prefixes).insert(name.into(), Namespace::new(&iri));
                }
            }
            Directive::Base(iri) => {
                if context.base.as_deref() != Some(&iri) {
                    Arc::make_mut(context).base = Some(Iri::parse_unchecked(iri));
                }
            }
            Directive::Version => {}
        }
        Ok(())
    }

    fn read_directive(&mut self, word: &[u8], at: usize, needs_dot: bool) -> Parsed<Directive<'a>> {
        let directive = match word {
            b"prefix" => Directive::Prefix(self.prefix_name()?, self.directive_iri()?),
            b"base" => Directive::Base(self.directive_iri()?),
            b"version" => {
                let quote = self.tokens.next();
                if !b"\"'".contains(&quote) || self.tokens.scanner.rest().starts_with(&[quote; 3]) {
                    return Err(self.expected("a version such as \"1.2\""));
                }
                self.tokens.scanner.string(&mut Vec::new())?;
                Directive::Version
            }
            _ => {
                let message = "the directives are @prefix, @base and @version, in lower case";
                return Err(Kind::Fatal.at(at, message));
            }
        };
        if needs_dot {
            if self.tokens.next() != b'.' {
                return Err(self.expected("the dot that ends a directive"));
            }
            self.tokens.scanner.at += 1;
        }
        Ok(directive)
    }

    fn prefix_name(&mut self) -> Parsed<&'a [u8]> {
        let first = self.tokens.next();
        let scanner = &mut self.tokens.scanner;
        let starts_well = match first {
            0x80.. => is_name_start(scanner.next_char()?),
            _ => first == b':' || first.is_ascii_alphabetic(),
        };
        if starts_well {
            let name = scanner.word()?;
            if scanner.eat(b":") {
                return Ok(name);
            }
        }
        Err(self.expected("a prefix such as ex:"))
    }

    fn directive_iri(&mut self) -> Parsed<String> {
        if self.tokens.next() != b'<' {
            return Err(self.expected("an IRI in < >"));
        }
        let mut term = Vec::new();
        (self.tokens.scanner).iri(self.tokens.context.base.as_ref(), &mut term)?;
        Ok(String::from_utf8_lossy(&term[1..term.len() - 1]).into_owned())
    }

    fn expected(&self, what: &str) -> Box<Fault> {
        let mut fault = self.tokens.scanner.unexpected();
        fault.message = format!("{what} is expected here").into();
        fault
    }
}

/// After a skipped directive, names would quietly get an earlier meaning.
fn harden(mut fault: Box<Fault>) -> Box<Fault> {
    if fault.kind != Kind::Unfinished {
        fault.kind = Kind::Fatal;
    }
    fault
}
