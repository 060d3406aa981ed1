//! A destination that the data chooses: one for each graph, or for each value of a field.

use super::{Endpoint, Target};
use crate::statement::Graph;
use crate::{Error, Result};
use sha2::{Digest, Sha256};
use std::sync::Arc;

/// As many as a TriplyDB dataset's name may have.
const LONGEST_NAME: usize = 40;
const HASH_DIGITS: usize = 12;
/// For the default graph, and for a field without a value.
const NO_NAME: &str = "default";

type Choose = dyn Fn(&Graph, &[String]) -> Result<Target> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Dynamic {
    pub name: String,
    /// The keys of an entity whose values `choose` gets.
    pub fields: Vec<String>,
    pub choose: Arc<Choose>,
    /// For a template, whether the graph is in it. Different data must then get different targets.
    pub template_has_graph: Option<bool>,
    /// Whether all its targets are known to be files.
    pub only_files: bool,
}

impl Target {
    /// A target that `choose` picks for each statement, from its graph and from the values that
    /// its entity has for `fields` (empty where it has none).
    /// Statements that get the same target are published together.
    ///
    /// ```
    /// use rdfship::Target;
    ///
    /// let target = Target::dynamic("a file for each kind", &[], |graph, _| {
    ///     let is_draft = graph.iri().is_some_and(|iri| iri.ends_with("/draft"));
    ///     Target::file(if is_draft { "drafts.nq" } else { "final.nq" })
    /// });
    /// ```
    pub fn dynamic(
        name: impl Into<String>,
        fields: &[&str],
        choose: impl Fn(&Graph, &[String]) -> Result<Target> + Send + Sync + 'static,
    ) -> Self {
        Self(Endpoint::Dynamic(Dynamic {
            name: name.into(),
            fields: fields.iter().map(|&field| field.to_owned()).collect(),
            choose: Arc::new(choose),
            template_has_graph: None,
            only_files: false,
        }))
    }

    /// The target of a destination with `{graph}` or `{field:NAME}` in it, if it has either.
    /// `resolve` reads the destination once those are filled in.
    pub(crate) fn template(
        text: &str,
        resolve: impl Fn(&str) -> Result<Target> + Send + Sync + 'static,
    ) -> Result<Option<Self>> {
        let Some(template) = Template::parse(text)? else {
            return Ok(None);
        };
        let fields: Vec<_> = (template.holes.iter())
            .filter_map(|(field, _)| field.clone())
            .collect();
        let sample = |name: &str| resolve(&template.fill(|_| name.into()));
        // What the targets show of themselves holds no secret, which the template might.
        let mut name = sample("zzhole")?.to_string();
        for (field, _) in &template.holes {
            let hole = field
                .as_ref()
                .map_or("{graph}".into(), |field| format!("{{field:{field}}}"));
            name = name.replacen("zzhole", &hole, 1);
        }
        if sample("other")?.to_string() == name {
            return Err(Error::Usage(format!(
                "in {name}, the name from the data must stand in the path"
            )));
        }
        let only_files = sample("other")?.is_file();
        let template_has_graph = Some(fields.len() < template.holes.len());
        let choose = move |graph: &Graph, values: &[String]| {
            let mut values = values.iter();
            resolve(&template.fill(|is_field| {
                match is_field {
                    true => values
                        .next()
                        .filter(|value| !value.is_empty())
                        .map_or(NO_NAME.into(), |value| name_for(value, false)),
                    false if graph.is_default() => NO_NAME.into(),
                    false => name_for(graph.iri().unwrap_or(graph.term()), true),
                }
            }))
        };
        Ok(Some(Self(Endpoint::Dynamic(Dynamic {
            name,
            fields,
            choose: Arc::new(choose),
            template_has_graph,
            only_files,
        }))))
    }
}

struct Template {
    start: String,
    /// The field of each hole, unless it is the graph's, and the text after it.
    holes: Vec<(Option<String>, String)>,
}

impl Template {
    fn parse(text: &str) -> Result<Option<Self>> {
        let mut pieces = text.split('{');
        let start = pieces.next().unwrap_or_default().to_owned();
        let hole = |piece: &str| {
            let (inside, rest) = piece.split_once('}')?;
            let field = inside
                .strip_prefix("field:")
                .filter(|field| !field.is_empty());
            (field.is_some() || inside == "graph")
                .then(|| (field.map(str::to_owned), rest.to_owned()))
        };
        let wrong = |why: &str| Err(Error::Usage(why.into()));
        let in_host = (start.split_once("://")).is_some_and(|(_, address)| !address.contains('/'));
        match pieces.map(hole).collect::<Option<Vec<_>>>() {
            None => wrong("between braces, a destination takes {graph} or {field:NAME}"),
            Some(holes) if holes.is_empty() => Ok(None),
            Some(_) if in_host => {
                wrong("a name from the data cannot choose the host that gets the credentials")
            }
            Some(holes) => Ok(Some(Self { start, holes })),
        }
    }

    fn fill(&self, mut name: impl FnMut(bool) -> String) -> String {
        let filled = (self.holes.iter()).map(|(field, rest)| name(field.is_some()) + rest);
        self.start.clone() + &filled.collect::<String>()
    }
}

/// A name of small letters, digits and hyphens that depends on nothing but `text`, so that it is the
/// same every night. Text that is not such a name already gets a hash, which keeps names apart.
fn name_for(text: &str, is_iri: bool) -> String {
    let readable = match is_iri {
        true => (text.rsplit(['/', '#', ':']).find(|part| !part.is_empty())).unwrap_or_default(),
        false => text,
    };
    let words = readable.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-").to_ascii_lowercase();
    let looks_hashed = words
        .last()
        .is_some_and(|last| last.len() == HASH_DIGITS && hex::decode(last).is_ok());
    if name == text && name != NO_NAME && (1..=LONGEST_NAME).contains(&name.len()) && !looks_hashed
    {
        return name;
    }
    name.truncate(LONGEST_NAME - HASH_DIGITS - 1);
    let hash = hex::encode(&Sha256::digest(text)[..HASH_DIGITS / 2]);
    format!("{}-{hash}", name.trim_end_matches('-'))
        .trim_start_matches('-')
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::name_for;
    use std::collections::BTreeSet;

    #[test]
    fn names_are_safe_and_apart() {
        let (long, hashed) = ("x".repeat(99), name_for("NL", false));
        let texts = [
            "nl",
            "NL",
            &hashed,
            "..",
            "../nl",
            "",
            "é",
            "n l",
            "n-l",
            "-nl",
            &long,
            &long[1..],
        ];
        let names = BTreeSet::from(texts.map(|text| name_for(text, false)));
        assert_eq!(names.len(), texts.len());
        assert!(names.contains("nl") && names.contains("n-l"));
        for name in names {
            assert!(
                name.len() <= 40 && name.starts_with(|c: char| c.is_ascii_alphanumeric()),
                "{name}"
            );
            assert!(
                name.bytes()
                    .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')),
                "{name}"
            );
        }
    }
}
