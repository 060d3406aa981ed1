//! The part of a workflow that is to run, with its sources and destinations resolved.

use super::builtin::{Work, check_query};
use super::description::{name, unknown, within};
use super::router::Router;
use super::{Kind, Path, Workflow};
use crate::{Error, PublishOptions, Result, Target};
use std::collections::BTreeSet;
use std::fmt;

/// What a run will do. Its `Display` form draws it.
pub struct Plan {
    /// Each after all its inputs.
    pub(super) steps: Vec<Step>,
}

pub(super) struct Step {
    pub name: String,
    /// Its type and its parameters, without their values, which may hold secrets.
    summary: String,
    pub work: Work,
    pub inputs: Vec<usize>,
    /// How many of those it waits for.
    pub needs: usize,
    pub splittable: bool,
}

impl Workflow {
    /// The plan for the path of this name, or else for the whole workflow.
    pub fn plan(&self, path: Option<&str>) -> Result<Plan> {
        let find = |wanted: &str| {
            let term = oxrdf::NamedNode::new_unchecked(wanted.trim_matches(['<', '>'])).into();
            let is_it = |path: &&Path| path.name == wanted || Some(&*path.name) == name(&term);
            let names = self.paths.iter().map(|path| &path.name);
            (self.paths.iter().find(is_it)).ok_or_else(|| unknown("path", wanted, names))
        };
        self.plan_for(path.map(find).transpose()?, None)
    }

    /// A plan that hands `query` to the path's inputs, and writes what its outputs give to `answer`.
    pub(super) fn plan_answer(
        &self,
        path: &Path,
        query: &str,
        answer: Target,
        keeps_graphs: bool,
    ) -> Result<Plan> {
        check_query(query)?;
        let mut plan = self.plan_for(Some(path), Some(query))?;
        let router = if keeps_graphs {
            Router::default()
        } else {
            Router::Union
        };
        let options = PublishOptions {
            allow_empty: true,
            ..PublishOptions::default()
        };
        let mut inputs: Vec<_> = (path.outputs.iter())
            .filter_map(|it| path.nodes.binary_search(it).ok())
            .collect();
        for work in [Work::Route(router), Work::Publish(vec![answer], options)] {
            plan.steps.push(Step {
                name: "the answer".into(),
                summary: String::new(),
                work,
                needs: inputs.len(),
                inputs: std::mem::replace(&mut inputs, vec![plan.steps.len()]),
                splittable: true,
            });
        }
        Ok(plan)
    }

    /// Fails if an input of the path cannot run a query, and so would answer with all that it has.
    pub(super) fn check_takes_queries(&self, path: &Path) -> Result<()> {
        let inputs = path.inputs.iter().map(|&input| &self.nodes[input]);
        for node in inputs.filter(|node| matches!(node.kind, Kind::Source)) {
            (node.kind.work(&node.parameters, Some(""), &self.addresses))
                .map_err(within(&node.name))?;
        }
        Ok(())
    }

    pub(super) fn plan_for(&self, path: Option<&Path>, query: Option<&str>) -> Result<Plan> {
        let chosen = path.map_or_else(
            || (0..self.nodes.len()).collect(),
            |path| path.nodes.clone(),
        );
        let step = |index: &usize| {
            let (node, is_input) = (
                &self.nodes[*index],
                path.is_some_and(|it| it.inputs.contains(index)),
            );
            let asked = query.filter(|_| is_input);
            let work = node.kind.work(&node.parameters, asked, &self.addresses);
            let inputs: Vec<_> = (node.inputs.iter())
                .filter_map(|it| chosen.binary_search(it).ok())
                .collect();
            let names: BTreeSet<_> = node
                .parameters
                .names()
                .filter(|name| !matches!(*name, "ship:from" | "ship:to"))
                .collect();
            Ok(Step {
                name: node.name.clone(),
                summary: (names.into_iter()).fold(node.type_name.clone(), |text, name| {
                    text + " " + name.trim_start_matches("ship:")
                }),
                work: work.map_err(within(&node.name))?,
                needs: node.waits_for.unwrap_or(usize::MAX).min(inputs.len()),
                inputs,
                splittable: node.splittable,
            })
        };
        let mut plan = Plan {
            steps: chosen.iter().map(step).collect::<Result<_>>()?,
        };
        plan.share_entity_options();
        let mut seen = BTreeSet::new();
        let twice = (plan.targets().map(Target::to_string)).find(|name| !seen.insert(name.clone()));
        match twice {
            Some(target) => Err(Error::Usage(format!(
                "{target} is published to twice. Connect both inputs to one ship:Publish"
            ))),
            None => Ok(plan),
        }
    }
}

impl Plan {
    /// Where it publishes to.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.steps.iter().flat_map(|step| match &step.work {
            Work::Publish(targets, _) => &targets[..],
            _ => &[],
        })
    }

    /// `{field:NAME}` names a key, which means what it does to the first source before it.
    fn share_entity_options(&mut self) {
        for index in 0..self.steps.len() {
            let first_inputs =
                std::iter::successors(Some(index), |&it| self.steps[it].inputs.first().copied());
            let source = &self.steps[first_inputs.last().unwrap_or(index)];
            if let Work::Read(_, read, _) = &source.work
                && let read = read.clone()
                && let Work::Publish(_, options) = &mut self.steps[index].work
            {
                options.read = read;
            }
        }
    }

    fn draw(
        &self,
        f: &mut fmt::Formatter<'_>,
        index: usize,
        indent: &str,
        drawn: &mut BTreeSet<usize>,
    ) -> fmt::Result {
        let step = &self.steps[index];
        if !drawn.insert(index) {
            return writeln!(f, "{} (as above)", step.name);
        }
        write!(f, "{}: {}", step.name, step.summary)?;
        match &step.work {
            Work::Read(sources, ..) => sources
                .iter()
                .try_for_each(|source| write!(f, ", from {source}"))?,
            Work::Publish(targets, _) => targets
                .iter()
                .try_for_each(|target| write!(f, ", to {target}"))?,
            _ => {}
        }
        match step.inputs.len() {
            all if step.needs < all => {
                writeln!(f, ", with the first {} of {all} inputs", step.needs)?
            }
            all @ 2.. => writeln!(f, ", with all {all} inputs")?,
            _ => writeln!(f)?,
        }
        let mut later = (0..self.steps.len())
            .filter(|&it| self.steps[it].inputs.contains(&index))
            .peekable();
        while let Some(next) = later.next() {
            let (branch, below) = later.peek().map_or(("└─> ", "    "), |_| ("├─> ", "│   "));
            write!(f, "{indent}{branch}")?;
            self.draw(f, next, &format!("{indent}{below}"), drawn)?;
        }
        Ok(())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut drawn = BTreeSet::new();
        let mut sources =
            (0..self.steps.len()).filter(|&index| self.steps[index].inputs.is_empty());
        sources.try_for_each(|index| self.draw(f, index, "", &mut drawn))
    }
}
