//! The reasons to refuse a publish before anything is sent.

use super::PublishOptions;
use super::plan::Plan;
use crate::dataset::{BlankFacts, Labels};
use crate::deliver::{Abilities, BlankNodeSupport};
use crate::parse::ReadSummary;
use crate::source::{Format, Source, split_extensions};
use crate::statement::Graph;
use crate::{Error, Result};

pub(super) fn check_not_empty(
    taken: u64,
    input: &ReadSummary,
    options: &PublishOptions,
) -> Result<()> {
    if taken > 0 || options.allow_empty {
        return Ok(());
    }
    Err(Error::Refused(if input.read == 0 {
        "the input has no statements, which is most often a failed export. If it is meant to be \
         empty, give --allow-empty"
            .into()
    } else {
        format!(
            "none of the input's {} statements is in a graph that is taken. Check --from-graph, or \
             give --allow-empty",
            input.read
        )
    }))
}

/// Spares reading a dump of triples that has nowhere to go.
pub(super) fn check_default_graph_early(
    abilities: &Abilities,
    sources: &[Source],
    options: &PublishOptions,
) -> Result<()> {
    let has_only_triples = |source: &Source| {
        let format = (options.read.format).or(split_extensions(&source.to_string()).0);
        use Format::{Csv, JsonLines, NTriples, RdfXml, Tsv, Turtle};
        matches!(
            format,
            Some(NTriples | Turtle | RdfXml | JsonLines | Csv | Tsv)
        )
    };
    match options.graphs.route(&Graph::DEFAULT) {
        Some(graph) if sources.iter().any(has_only_triples) => check_graph(abilities, &graph),
        _ => Ok(()),
    }
}

pub(super) fn check_graph(abilities: &Abilities, graph: &Graph) -> Result<()> {
    if graph.is_default() && abilities.default_graph.is_none() {
        return Err(Error::Usage(
            "this store has no default graph of its own. Name one with --graph IRI".into(),
        ));
    }
    if graph.is_blank() && abilities.blank_nodes != BlankNodeSupport::Labelled {
        return Err(unfit_blank_nodes("a blank node names a graph"));
    }
    Ok(())
}

pub(super) fn check_blank_nodes(
    abilities: &Abilities,
    facts: &BlankFacts,
    labels: &Labels,
) -> Result<()> {
    if abilities.blank_nodes == BlankNodeSupport::None
        && *labels == Labels::Canonical
        && facts.largest_group > 0
    {
        return Err(unfit_blank_nodes("the input has blank nodes"));
    }
    let BlankNodeSupport::Anonymous { largest_group } = abilities.blank_nodes else {
        return Ok(());
    };
    match &facts.shared_by {
        _ if *labels != Labels::Canonical => Ok(()),
        Some([a, b]) => Err(unfit_blank_nodes(&format!(
            "{a} and {b} share a blank node"
        ))),
        None if facts.largest_group > largest_group => Err(unfit_blank_nodes(&format!(
            "blank nodes connect {} of statements, and one request holds {}",
            bytesize::ByteSize(facts.largest_group),
            bytesize::ByteSize(largest_group),
        ))),
        None => Ok(()),
    }
}

fn unfit_blank_nodes(cause: &str) -> Error {
    Error::Destination(format!(
        "{cause}, which this destination cannot take. Give --blank-nodes skolemize"
    ))
}

pub(super) fn check_removals(
    plan: &Plan,
    input: &ReadSummary,
    options: &PublishOptions,
) -> Result<()> {
    let held = plan.finding.evidence.count;
    // Without a snapshot, only the shrinking of the graph is certain.
    let shrinkage = held.map(|held| held.saturating_sub(plan.diff.distinct));
    let held = plan.knows_graph().then(|| plan.diff.before()).or(held);
    check_removed(
        &plan.graph,
        plan.change().removed,
        shrinkage,
        held,
        input,
        options,
    )
}

/// `counted` statements go, or else at least `shrinkage`, of the `held`.
pub(super) fn check_removed(
    graph: &Graph,
    counted: Option<u64>,
    shrinkage: Option<u64>,
    held: Option<u64>,
    input: &ReadSummary,
    options: &PublishOptions,
) -> Result<()> {
    let refuse = |message: String| Err(Error::Refused(message));
    let Some(limit) = options.max_delete else {
        if input.rejected > 0 && counted != Some(0) {
            return refuse(format!(
                "{} invalid statements were skipped, and would look like removals from {graph}. \
                 Mend them, or say with --max-delete how much may go",
                input.rejected
            ));
        }
        return Ok(());
    };
    match (counted.or(shrinkage), held) {
        (Some(0), _) => Ok(()),
        (Some(removed), Some(held)) if limit.allows(removed, held) => Ok(()),
        (Some(removed), Some(held)) => refuse(format!(
            "this would remove {}{removed} of the {held} statements of {graph}, which is more than \
             --max-delete allows. Check that the input is complete",
            if counted.is_some() { "" } else { "at least " },
        )),
        _ => refuse(format!(
            "--max-delete cannot be checked: the size of {graph} is unknown"
        )),
    }
}

pub(super) fn check_commit_size(
    graph: &Graph,
    size: u64,
    abilities: &Abilities,
    options: &PublishOptions,
) -> Result<()> {
    match options.commit_limit.or(abilities.commit_limit) {
        Some(limit) if size > limit && !options.batch => Err(Error::Refused(format!(
            "one commit to {graph} would remove and insert {size} statements, and the limit is \
             {limit}. Give --batch to go in steps, which is not atomic, or raise --commit-limit"
        ))),
        _ => Ok(()),
    }
}
