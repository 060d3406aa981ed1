//! Keeps the expansion of XML entities within bounds, by counting it before it happens.

use crate::parse::MAX_STATEMENT;
use crate::parse::fault::too_long;
use foldhash::HashMap;
use memchr::memchr_iter;

/// What one entity may stand for. Ontologies use them for namespaces.
const MAX_ENTITY: u64 = 1 << 20;
/// All uses together may add this much, and `MAX_GROWTH` times the document so far.
const ALLOWANCE: u64 = 16 << 20;
const MAX_GROWTH: u64 = 100;

#[derive(Default)]
pub(super) struct Entities {
    /// The expanded length of each.
    lengths: HashMap<Vec<u8>, u64>,
    expanded: u64,
}

impl Entities {
    /// Reads a document type, and writes its entities in the one spelling that oxrdfxml takes.
    pub fn declare(&mut self, doctype: &str, out: &mut Vec<u8>) -> Result<(), String> {
        out.extend_from_slice(b"<!DOCTYPE rdf [");
        let mut rest = doctype;
        while let Some((_, markup)) = rest.split_once("<!") {
            rest = markup;
            if markup.starts_with("--") {
                rest = markup.split_once("-->").map_or("", |(_, after)| after);
            } else if let Some(declaration) = markup.strip_prefix("ENTITY") {
                let (name, value, after) = split_declaration(declaration).ok_or(
                    "an entity must be a name and quoted text without markup; \
                     external entities are not read",
                )?;
                rest = after;
                // Of two declarations, the first counts.
                if !self.lengths.contains_key(name.as_bytes()) {
                    let length = value.len() as u64 + self.expansion(value.as_bytes());
                    if length > MAX_ENTITY {
                        return Err(format!("the entity {name} expands past the limit of 1 MiB"));
                    }
                    self.lengths.insert(name.into(), length);
                    let value = value.replace('"', "&quot;").replace('>', "&gt;");
                    out.extend_from_slice(format!("<!ENTITY {name} \"{value}\">").as_bytes());
                }
            }
        }
        out.extend_from_slice(b"]>");
        Ok(())
    }

    /// Counts the uses in `text`, which ends `read` bytes into the document.
    pub fn count_uses(&mut self, text: &[u8], read: u64) -> Result<(), String> {
        let expansion = self.expansion(text);
        self.expanded += expansion;
        if expansion > MAX_STATEMENT as u64 {
            Err(too_long("with its entities expanded, this element"))
        } else if self.expanded > ALLOWANCE + MAX_GROWTH * read {
            Err(format!(
                "entities expand the document past the limit of {MAX_GROWTH} times its size"
            ))
        } else {
            Ok(())
        }
    }

    fn expansion(&self, text: &[u8]) -> u64 {
        let length = |start: usize| {
            let name = text[start + 1..]
                .split(|byte| b";&".contains(byte))
                .next()?;
            self.lengths.get(name)
        };
        memchr_iter(b'&', text).filter_map(length).sum()
    }
}

/// The name, the value and what follows in ` name "value"...`.
fn split_declaration(text: &str) -> Option<(&str, &str, &str)> {
    let text = text.trim_start().trim_start_matches('%').trim_start();
    let (name, rest) = text.split_once(|c: char| c.is_ascii_whitespace())?;
    let rest = rest.trim_start();
    let quote = rest.chars().next().filter(|c| ['"', '\''].contains(c))?;
    let (value, after) = rest[1..].split_once(quote)?;
    let is_name = |c: char| c.is_alphanumeric() || "._-:".contains(c);
    (name.chars().all(is_name) && !value.contains('<')).then_some((name, value, after))
}
