//! Brings one tracked destination up to date with a dataset.

use super::plan::{Base, Plan};
use super::{DestinationReport, Mode, PublishOptions, Session, guards, prepare, renaming};
use crate::audit;
use crate::dataset::{Dataset, GraphTable, Intake};
use crate::deliver::Destination;
use crate::diff::{self, Absent, Diff};
use crate::parse::ReadSummary;
use crate::snapshot::{Generation, Purpose, Strategy, View};
use crate::statement::Graph;
use crate::{Error, Resources, Result};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub dataset: &'a Dataset,
    /// How the dataset was built.
    pub intake: &'a Intake,
    pub input: &'a ReadSummary,
    pub options: &'a PublishOptions,
    pub purpose: Purpose,
    pub resources: &'a Resources,
}

impl Job<'_> {
    pub fn update(
        &self,
        session: &mut Session,
        line: &mut DestinationReport,
        distinct: &mut Option<u64>,
    ) -> Result<()> {
        let settled = std::mem::take(&mut line.graphs);
        let outcome = if self.goes_by_subject(session)? {
            self.replace_subjects(session, line, distinct)
        } else if self.options.append {
            self.append(session, line, distinct)
        } else {
            self.plan_and_ship(session, line, distinct)
        };
        // What a finished earlier run did to a graph is this run's news, unless there is newer.
        let mut graphs: BTreeMap<_, _> =
            settled.into_iter().map(|g| (g.graph.clone(), g)).collect();
        for mut graph in line.graphs.drain(..) {
            let earlier = graphs
                .get(&graph.graph)
                .map(|earlier| earlier.change.bytes_sent);
            if earlier.is_none() || graph.change.strategy != Strategy::Unchanged {
                graph.change.bytes_sent += earlier.unwrap_or(0);
                graphs.insert(graph.graph.clone(), graph);
            }
        }
        line.graphs = graphs.into_values().collect();
        if outcome.is_err() || self.options.dry_run {
            return outcome;
        }
        session.destination.conclude(self.input, &mut line.warnings)
    }

    pub(super) fn plan_and_ship(
        &self,
        session: &mut Session,
        line: &mut DestinationReport,
        distinct: &mut Option<u64>,
    ) -> Result<()> {
        let Self {
            options, purpose, ..
        } = *self;
        let abilities = session.destination.abilities();
        guards::check_blank_nodes(&abilities, &self.dataset.blank, &self.intake.form.labels)?;
        let table = match options.mode {
            Mode::Auto if abilities.keeps_taken_graphs => {
                renaming::free_names(self, session, &mut line.warnings)?
            }
            _ => self.dataset.graphs.fork(),
        };
        let mut plans = self.inspect(session, &table, line)?;
        let diff = self.compare(session, &table, &mut plans)?;
        *distinct = Some(diff.graphs.iter().map(|graph| graph.distinct).sum());
        for (plan, diff) in plans.iter_mut().zip(&diff.graphs) {
            plan.decide(*diff, &*session.destination, options, purpose);
        }

        let allowed = plans.iter().try_for_each(|plan| {
            guards::check_removals(plan, self.input, options)?;
            guards::check_commit_size(&plan.graph, plan.commit_size(), &abilities, options)
        });
        let allowed = allowed.and_then(|()| match purpose {
            Purpose::Adopt => self.check_adoption(&*session.destination, &plans, &diff),
            Purpose::Publish | Purpose::Rollback => Ok(()),
        });
        let only_reported =
            |plan: &&Plan| options.dry_run || allowed.is_err() || !plan.needs_commit(purpose);
        line.graphs
            .extend(plans.iter().filter(only_reported).map(Plan::report));
        if options.dry_run || allowed.is_err() {
            return allowed;
        }

        if !plans.iter().any(|plan| plan.needs_commit(purpose)) {
            return session.abandon();
        }
        session.establish()?;
        let change = self.identify_change(&plans);
        if session.resume(change, line)? {
            return Ok(());
        }
        let shipments = prepare::shipments(self, session, &plans, diff)?;
        self.dataset.check_unchanged()?;
        session.ship(&shipments, purpose, options.batch, change, line)
    }

    /// Chooses the graphs to touch, numbers them in `table`, and holds each against its snapshot.
    fn inspect(
        &self,
        session: &Session,
        table: &GraphTable,
        line: &mut DestinationReport,
    ) -> Result<Vec<Plan>> {
        let (destination, options) = (&*session.destination, self.options);
        let mut generations = session.generations()?;
        let removes_others = options.prune || options.mode == Mode::Truncate;
        if table.names().is_empty()
            && let Some(graph) = self.intake.route(&Graph::DEFAULT)
            && !(removes_others && graph.is_default())
        {
            table.number(&graph);
        }
        let in_input: BTreeSet<_> = table.names().into_iter().collect();
        let published = generations.iter().filter(|(_, g)| g.statements.total() > 0);
        let mut others: BTreeSet<_> = published.map(|(graph, _)| graph.clone()).collect();
        if options.mode == Mode::Truncate {
            others.extend(destination.graphs()?);
        }
        for graph in others.difference(&in_input) {
            if removes_others {
                table.number(graph);
            } else if options.mode.replaces() && self.input.read > 0 {
                line.missing.push(graph.clone());
            }
        }

        let (graphs, abilities) = (table.names(), destination.abilities());
        (graphs.iter()).try_for_each(|graph| guards::check_graph(&abilities, graph))?;
        let expected: Vec<_> = graphs.iter().map(|g| (g, generations.get(g))).collect();
        let findings = destination.inspect(session.snapshot.as_ref(), &expected, self.resources)?;
        let plan = |(graph, finding)| {
            let generation = generations.remove(&graph);
            Plan::new(
                graph,
                generation.filter(|_| self.purpose != Purpose::Adopt),
                finding,
                options,
            )
        };
        Ok(graphs.into_iter().zip(findings).map(plan).collect())
    }

    fn compare(
        &self,
        session: &mut Session,
        table: &GraphTable,
        plans: &mut [Plan],
    ) -> Result<Diff> {
        let Self {
            options, resources, ..
        } = *self;
        let absent = if options.mode.replaces() {
            Absent::Removed
        } else {
            Absent::Kept
        };
        let (items, graphs) = (&self.dataset.items, plans.len());
        if self.must_read_target(&*session.destination, plans) {
            let remote = self.read_target(&*session.destination, table)?;
            let mut generations = vec![
                Generation {
                    exact: true,
                    ..Generation::default()
                };
                graphs
            ];
            if !options.dry_run {
                generations = prepare::generations(session.establish()?, &remote, resources)?;
            }
            for (plan, generation) in plans.iter_mut().zip(generations) {
                plan.base = Base::Remote(generation);
                if !options.full {
                    plan.reason = "compared with what the target holds".into();
                }
            }
            if options.dry_run {
                return diff::compare(&remote.items, items, graphs, absent, resources);
            }
        }

        let contents = plans.iter().map(Plan::contents).collect();
        let view = (session.snapshot.as_ref()).map(|snapshot| View::new(snapshot, contents));
        let diff = diff::compare(&view.as_ref(), items, graphs, absent, resources)?;
        for (plan, diff) in plans.iter().zip(&diff.graphs) {
            if let (Some(snapshot), Some(base)) = (&session.snapshot, plan.compared_with())
                && base.statements.total() != diff.before()
            {
                return Err(snapshot.damaged("part of an index is missing"));
            }
        }
        Ok(diff)
    }

    fn must_read_target(&self, destination: &dyn Destination, plans: &[Plan]) -> bool {
        let blind = |plan: &Plan| plan.replaces && !plan.knows_graph();
        let must_name_removals = !destination.abilities().can_clear && plans.iter().any(blind);
        self.purpose != Purpose::Adopt && (self.options.diff_remote || must_name_removals)
    }

    pub(super) fn read_target(
        &self,
        destination: &dyn Destination,
        table: &GraphTable,
    ) -> Result<Dataset> {
        let mut intake = audit::intake_for(destination, self.dataset.key.clone());
        intake.graphs = table.clone();
        destination.read(&table.names(), &intake, &self.resources.divided_by(4))
    }

    fn check_adoption(
        &self,
        destination: &dyn Destination,
        plans: &[Plan],
        diff: &Diff,
    ) -> Result<()> {
        let graphs: Vec<_> = plans.iter().map(|plan| plan.graph.clone()).collect();
        let expected = |feed: &mut crate::dataset::Feed<'_>| {
            feed.push_picks(&diff.added, || self.dataset.reader(), &graphs)
        };
        let findings = audit::compare(destination, &graphs, expected, self.resources)?;
        let mut findings = graphs.iter().zip(findings);
        match findings.find(|(_, found)| !found.is_empty()) {
            None => Ok(()),
            Some((graph, found)) => Err(Error::Refused(format!(
                "{graph} does not hold this dump: it lacks {} of its statements and has {} others. \
                 Adopt the dump that was loaded, or publish this one with --overwrite --diff-remote",
                found.missing, found.unexpected
            ))),
        }
    }

    /// Equal for two runs only if what one has uploaded is what the other would upload.
    fn identify_change(&self, plans: &[Plan]) -> u128 {
        let changing = plans.iter().filter(|plan| plan.needs_commit(self.purpose));
        let hashes = changing.map(|plan| {
            let from = plan.compared_with().map(|base| base.digest);
            let how = (
                plan.strategy,
                plan.clear,
                self.options.batch,
                self.options.no_snapshot,
            );
            // A batch that sends everything does so whatever it has left in the graph so far.
            let from = (!(self.options.full && self.options.batch))
                .then_some((from, &plan.finding.evidence));
            let what = (&plan.graph, from, plan.diff.digest, plan.replaces, how);
            self.dataset.key.hash(format!("{what:?}").as_bytes())
        });
        hashes.fold(0, u128::wrapping_add)
    }
}
