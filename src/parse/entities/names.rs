//! Turns ids and keys into IRIs.

use crate::parse::ReadOptions;
use crate::parse::terms::vector::{scheme_len, valid_iri_end};
use fearless_simd::{Level, dispatch};
use foldhash::HashMap;
use oxiri::Iri;

/// Without `//`, only these start an IRI. Any other word before a colon is a prefix.
const SCHEMES: &[&str] = &[
    "urn", "mailto", "tel", "tag", "did", "geo", "doi", "info", "ark", "data", "file",
];

/// The error says why a name gives no IRI.
type Named = Result<(), String>;

pub(super) struct Names {
    prefixes: HashMap<Vec<u8>, String>,
    base: Option<String>,
    vocab: Option<String>,
    level: Level,
}

impl Names {
    pub fn new(options: &ReadOptions) -> Self {
        let prefixes = options.entities.prefixes.clone().into_iter();
        Self {
            prefixes: prefixes.map(|(name, iri)| (name.into(), iri)).collect(),
            base: options.base.clone(),
            vocab: options.entities.vocab.clone(),
            level: Level::new(),
        }
    }

    pub fn id(&self, name: &[u8], out: &mut Vec<u8>) -> Named {
        self.expand(name, (self.base.as_deref(), "--base"), out)
    }

    pub fn key(&self, name: &[u8], out: &mut Vec<u8>) -> Named {
        self.expand(name, (self.vocab.as_deref(), "--vocab"), out)
    }

    fn expand(&self, name: &[u8], bare: (Option<&str>, &str), out: &mut Vec<u8>) -> Named {
        let shown = || String::from_utf8_lossy(name);
        if let Some(colon) = name.iter().position(|byte| *byte == b':') {
            let (prefix, local) = (&name[..colon], &name[colon + 1..]);
            let has_host = local.starts_with(b"//") && scheme_len(name).is_some();
            if !has_host && let Some(namespace) = self.prefixes.get(prefix) {
                return self.iri(namespace, local, out);
            }
            let prefix = String::from_utf8_lossy(prefix);
            if has_host || SCHEMES.iter().any(|s| s.eq_ignore_ascii_case(&prefix)) {
                return self.iri("", name, out);
            }
            let is_inner = |c: char| c.is_alphanumeric() || "-_.".contains(c);
            if prefix.starts_with(char::is_alphabetic) && prefix.chars().all(is_inner) {
                return Err(format!(
                    "{:?} has an unknown prefix; give --prefix {prefix}=IRI",
                    shown()
                ));
            }
        }
        match bare {
            (Some(namespace), _) => self.iri(namespace, name, out),
            (None, flag) => Err(format!(
                "{:?} is neither an IRI nor prefix:name; say with {flag} IRI what goes before it",
                shown()
            )),
        }
    }

    /// Appends the two parts as one IRI, with what it cannot hold percent-encoded.
    pub fn iri(&self, namespace: &str, local: &[u8], out: &mut Vec<u8>) -> Named {
        let start = out.len();
        out.push(b'<');
        out.extend_from_slice(namespace.as_bytes());
        out.extend_from_slice(local);
        out.push(b'>');
        let term = &out[start..];
        if dispatch!(self.level, simd => valid_iri_end(simd, term, 1)) == Some(term.len()) {
            return Ok(());
        }
        let written = String::from_utf8_lossy(&term[1..term.len() - 1]).into_owned();
        if Iri::parse(written.as_str()).is_ok() {
            return Ok(());
        }
        let iri = Iri::parse(percent_encoded(&written))
            .map_err(|flaw| format!("{written:?} is not an IRI: {flaw}"))?;
        out.truncate(start + 1);
        out.extend_from_slice(iri.as_bytes());
        out.push(b'>');
        Ok(())
    }
}

fn percent_encoded(iri: &str) -> String {
    let (mut encoded, fragment) = (String::new(), iri.find('#'));
    for (at, c) in iri.char_indices() {
        let fits = match c {
            '#' => fragment == Some(at),
            '%' => (iri.as_bytes().get(at + 1..at + 3))
                .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
            '\u{A0}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFEF}' => true,
            '\u{10000}'..='\u{DFFFF}' | '\u{E1000}'..='\u{EFFFF}' => c as u32 & 0xFFFF < 0xFFFE,
            _ => c.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:/?@".contains(c),
        };
        if fits {
            encoded.push(c);
        } else {
            let bytes = c.to_string().into_bytes();
            encoded.extend(bytes.iter().map(|byte| format!("%{byte:02X}")));
        }
    }
    encoded
}
