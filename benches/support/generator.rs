//! A seeded generator of realistic dumps, night after night.
//!
//! A dump is a row of numbered slots, twenty to a subject, and all its statements are distinct.
//! Each night changes the value of one slot in every stretch of `1 / change`, so without blank
//! nodes exactly that share is removed and as many are added.

#[path = "generator/values.rs"]
mod values;

use std::io::{self, Write};
use values::{PREFIXES, PROPERTIES, Value, Writer, mix};

const PER_SUBJECT: u64 = PROPERTIES.len() as u64;
/// The statements of a blank node group.
const GROUP: usize = 5;

/// What to generate.
#[derive(Debug, Clone, clap::Parser)]
#[command(about = "Writes a realistic dump to standard output", long_about = None)]
pub struct Dump {
    /// The number of statements
    #[arg(long)]
    pub statements: u64,
    /// Another seed gives other values
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Night 1 is the base, and each later night differs from the one before
    #[arg(long, default_value_t = 1)]
    pub night: u64,
    /// The share of the statements that a night replaces
    #[arg(long, default_value_t = 0.01)]
    pub change: f64,
    /// The share of the statements in blank node groups, which get new labels every night
    #[arg(long, default_value_t = 0.0)]
    pub blank_share: f64,
    /// The number of named graphs to spread the subjects over
    #[arg(long, default_value_t = 0)]
    pub graphs: u64,
    /// With graphs, lines are N-Quads and Turtle is TriG
    #[arg(long, default_value = "nt", value_parser = ["nt", "nq", "ttl", "trig"])]
    pub format: String,
}

impl Dump {
    /// The first night, as N-Triples without blank nodes.
    pub fn new(statements: u64) -> Self {
        clap::Parser::parse_from(["generate", "--statements", &statements.to_string()])
    }

    /// Writes the dump, in large pieces.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let is_terse = self.format.starts_with('t');
        let mut writer = Writer::new(self.seed, self.statements / PER_SUBJECT + 1, is_terse);
        if is_terse {
            for (name, iri) in PREFIXES {
                writeln!(writer.text, "@prefix {name} <{iri}> .")?;
            }
        }
        let mut nights: Vec<_> = (2..=self.night)
            .map(|night| Night::new(self, night))
            .collect();
        let subjects = self.statements.div_ceil(PER_SUBJECT);
        for subject in 0..subjects {
            let first = subject * PER_SUBJECT;
            let mut versions = [0; PER_SUBJECT as usize];
            for night in &mut nights {
                while night.slot < first + PER_SUBJECT {
                    versions[(night.slot - first) as usize] += 1;
                    night.advance();
                }
            }
            let slots = (self.statements - first).min(PER_SUBJECT) as usize;
            let graph = (self.graphs > 0).then(|| subject * self.graphs / subjects + 1);
            writer.begin_subject(subject, graph);
            self.describe(first, &versions[..slots], &mut writer);
            writer.end_subject();
            if writer.text.len() >= 60 << 10 {
                out.write_all(&writer.text)?;
                writer.text.clear();
            }
        }
        out.write_all(&writer.text)
    }

    /// Writes the statements of the subject whose slots start at `first`.
    fn describe(&self, first: u64, versions: &[u64], writer: &mut Writer) {
        for (part, versions) in versions.chunks(GROUP).enumerate() {
            let slot = first + (part * GROUP) as u64;
            let dice = mix(!self.seed, slot);
            let value = |index: usize, version| Value {
                dice: mix(self.seed, slot + index as u64),
                version,
            };
            if versions.len() == GROUP && (dice as f64) < self.blank_share * u64::MAX as f64 {
                let labels = [0, 1].map(|node| mix(self.night, slot + node));
                let values = [value(0, versions.iter().sum()), value(1, 0), value(2, 0)];
                writer.group(part, labels, values);
            } else {
                for (index, &version) in versions.iter().enumerate() {
                    writer.property(part * GROUP + index, value(index, version));
                }
            }
        }
    }
}

/// Walks through the slots that one night changes.
struct Night {
    seed: u64,
    statements: u64,
    changes: u64,
    stretch: u64,
    slot: u64,
}

impl Night {
    fn new(dump: &Dump, night: u64) -> Self {
        let mut night = Self {
            seed: mix(dump.seed, !night),
            statements: dump.statements,
            changes: (dump.statements as f64 * dump.change.min(1.0)).round() as u64,
            stretch: 0,
            slot: 0,
        };
        night.advance();
        night
    }

    fn advance(&mut self) {
        if self.stretch == self.changes {
            self.slot = u64::MAX;
            return;
        }
        let [start, end] = [self.stretch, self.stretch + 1].map(|stretch| {
            (u128::from(stretch) * u128::from(self.statements) / u128::from(self.changes)) as u64
        });
        self.slot = start + mix(self.seed, self.stretch) % (end - start);
        self.stretch += 1;
    }
}
