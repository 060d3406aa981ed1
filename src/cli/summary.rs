//! Reports, for people.

use super::outcome::Outcome;
use indicatif::{HumanBytes, HumanCount};
use rdfship::{
    Change, DestinationReport, Error, Failure, Graph, GraphVerdict, Report, Strategy, TargetStatus,
};
use std::collections::BTreeSet;
use std::time::SystemTime;

/// More graphs or destinations than this are summed up; `--json` has them all.
const GRAPHS_SHOWN: usize = 20;

pub fn statements(count: u64) -> String {
    format!(
        "{} statement{}",
        HumanCount(count),
        if count == 1 { "" } else { "s" }
    )
}

pub fn of_publish(result: Result<Report, Failure>) -> Outcome {
    let (report, error) = match result {
        Ok(report) => (report, None),
        Err(failure) => (*failure.report, Some(failure.error)),
    };
    let mut outcome = Outcome::of(&report);
    outcome.errors.extend(error);
    outcome.warnings = report.input.warnings();
    if let Some(distinct) = report.distinct {
        let read = statements(report.input.read);
        outcome
            .summary
            .push(format!("Read {read}, {} distinct.", HumanCount(distinct)));
    }
    let mut errors: BTreeSet<_> = outcome.errors.iter().map(Error::to_string).collect();
    for (index, destination) in report.destinations.iter().enumerate() {
        let warnings = destination
            .warnings
            .iter()
            .cloned()
            .chain(missing(&destination.missing));
        (outcome.warnings).extend(warnings.map(|warning| format!("{}: {warning}", destination.to)));
        if index < GRAPHS_SHOWN || destination.error.is_some() {
            (outcome.summary).extend(of_destination(destination, report.dry_run));
        }
        let further = |error: &Error| errors.insert(error.to_string());
        outcome
            .errors
            .extend(destination.error.clone().filter(further));
    }
    let all = report.destinations.len();
    if all > GRAPHS_SHOWN {
        outcome
            .summary
            .push(format!("{all} destinations in all; --json lists each."));
    }
    outcome
}

fn missing(graphs: &[Graph]) -> Option<String> {
    let first = graphs.first()?;
    let others = match graphs.len() - 1 {
        0 => " was".to_owned(),
        others => format!(" and {others} more were"),
    };
    Some(format!(
        "{first}{others} published earlier, and not in this input. --prune removes such graphs"
    ))
}

fn of_destination(destination: &DestinationReport, dry_run: bool) -> Vec<String> {
    let DestinationReport { to, graphs, .. } = destination;
    if destination.error.is_some() {
        let committed = graphs.iter().filter(|graph| graph.committed).count();
        return vec![format!("{to}: failed; graphs committed: {committed}.")];
    } else if graphs.is_empty() {
        return Vec::new();
    }
    let manner = if dry_run { " (dry run)" } else { "" };
    let mut lines = vec![format!("{to}{manner}: {}.", of_change(&destination.change))];
    let is_news = |strategy| graphs.len() <= GRAPHS_SHOWN || strategy != Strategy::Unchanged;
    let mut notable = graphs.iter().filter(|graph| is_news(graph.change.strategy));
    lines.extend(
        notable
            .by_ref()
            .take(GRAPHS_SHOWN)
            .map(|graph| match graphs.len() {
                1 => format!("  {}: {}", graph.graph, graph.reason),
                _ => format!(
                    "  {}: {} ({})",
                    graph.graph,
                    of_change(&graph.change),
                    graph.reason
                ),
            }),
    );
    if let more @ 1.. = notable.count() {
        lines.push(format!("  and {more} more that changed"));
    }
    lines
}

fn of_change(change: &Change) -> String {
    let changed = change.strategy != Strategy::Unchanged;
    let count = |count: Option<u64>, what| {
        Some(format!("{} {what}", HumanCount(count.filter(|_| changed)?)))
    };
    let parts = [
        Some(format!("{:?}", change.strategy).to_lowercase()),
        count(change.added, "added"),
        count(change.removed, "removed"),
        (change.statements).map(|count| format!("now {}", statements(count))),
        (change.bytes_sent > 0).then(|| format!("{} sent", HumanBytes(change.bytes_sent))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn of_verdict(verdict: &GraphVerdict) -> String {
    let (graph, found) = (&verdict.graph, &verdict.differences);
    if found.is_empty() {
        return format!(
            "{graph}: matches its snapshot of {}.",
            statements(verdict.statements)
        );
    }
    let (missing, unexpected) = (HumanCount(found.missing), HumanCount(found.unexpected));
    let fate = if verdict.repaired {
        "repaired"
    } else {
        "--repair mends that"
    };
    let mut text = format!("{graph}: {missing} missing, {unexpected} unexpected; {fate}.");
    for (sign, examples) in [('-', &found.first_missing), ('+', &found.first_unexpected)] {
        text.extend(
            examples
                .iter()
                .map(|example| format!("\n  {sign} {example}")),
        );
    }
    text
}

pub fn of_status(target: &TargetStatus) -> String {
    let mut text = format!("{}\n", target.to);
    for graph in &target.graphs {
        let notes = [
            (!graph.exact).then(|| "; the graph may hold more".to_owned()),
            graph
                .digest_only
                .then(|| "; only a digest is kept".to_owned()),
            graph
                .doubt
                .as_ref()
                .map(|doubt| format!("; not trusted: {doubt}")),
        ];
        let notes: String = notes.into_iter().flatten().collect();
        let (count, time) = (statements(graph.statements), time(graph.published_at));
        text += &format!("  {}: {count}, published {time}{notes}\n", graph.graph);
    }
    match &target.unfinished {
        _ if target.running => text += "  A run is in progress.\n",
        Some(run) => {
            text += &format!(
                "  The run of {} is unfinished. Publish again to finish it.\n",
                time(run.started_at)
            );
        }
        None => {}
    }
    text
}

fn time(time: SystemTime) -> String {
    let time = jiff::Timestamp::try_from(time).unwrap_or_default();
    time.strftime("%F %T UTC").to_string()
}
