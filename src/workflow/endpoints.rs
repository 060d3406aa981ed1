//! Reads the paths of a workflow, and the endpoints that link them.

use super::description::{Description, Resource, name, shown, unknown, within};
use super::load::title;
use super::{Endpoint, Node, Path};
use crate::{Error, Result};
use oxrdf::Term;

pub(super) const TRIGGER: &str = "ship:Trigger";
const SPARQL: &str = "<urn:eu.larkc.endpoint.sparql>";

/// `terms` has the term of each of the nodes.
pub(super) fn read(
    description: &Description,
    terms: &[&Term],
    nodes: &[Node],
) -> Result<(Vec<Path>, Vec<Endpoint>)> {
    let having = |types: &'static [&str], properties: &'static [&str]| {
        description.resources.iter().filter(move |resource| {
            resource.types().iter().any(|it| types.contains(&&**it))
                || (resource.properties.iter()).any(|(name, _)| properties.contains(&&**name))
        })
    };
    let described: Vec<_> =
        having(&["larkc:Path"], &["larkc:hasInput", "larkc:hasOutput"]).collect();
    let paths = (described.iter()).map(|it| path(it, terms, nodes).map_err(within(title(it))));
    let paths: Vec<_> = paths.collect::<Result<_>>()?;
    let endpoints = having(&[TRIGGER, SPARQL], &["larkc:links"])
        .map(|it| endpoint(it, &described).map_err(within(title(it))));
    let endpoints: Vec<_> = endpoints.collect::<Result<_>>()?;
    distinct("paths", described.iter().filter_map(|it| name(&it.term)))?;
    distinct("endpoints", endpoints.iter().map(|it| it.name.as_str()))?;
    Ok((paths, endpoints))
}

fn distinct<'a>(what: &str, mut names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    let twice = names.find(|name| !seen.insert(*name));
    twice.map_or(Ok(()), |name| {
        Err(Error::Usage(format!("two {what} have the name {name}")))
    })
}

fn only_has(resource: &Resource, known: &[&str]) -> Result<()> {
    let is_ours = |name: &&String| name.starts_with("ship:") || name.contains("larkc");
    let mut names = resource
        .properties
        .iter()
        .map(|(name, _)| name)
        .filter(is_ours);
    let stray = names.find(|name| !known.contains(&name.as_str()));
    stray.map_or(Ok(()), |name| Err(unknown("property", name, known)))
}

fn path(resource: &Resource, terms: &[&Term], nodes: &[Node]) -> Result<Path> {
    only_has(resource, &["larkc:hasInput", "larkc:hasOutput"])?;
    let ends = |property| {
        let place = |term| {
            let found = terms.iter().position(|other| *other == term);
            found.ok_or_else(|| {
                Error::Usage(format!(
                    "{property} names {}, which is no plugin",
                    shown(term)
                ))
            })
        };
        match resource
            .values(property)
            .map(place)
            .collect::<Result<Vec<_>>>()?
        {
            none if none.is_empty() => Err(Error::Usage(format!("a path needs {property}"))),
            places => Ok(places),
        }
    };
    let (inputs, outputs) = (ends("larkc:hasInput")?, ends("larkc:hasOutput")?);
    let mut reached = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        reached.push(inputs.contains(&index) || node.inputs.iter().any(|&input| reached[input]));
    }
    let mut needed: Vec<_> = (0..nodes.len())
        .map(|index| outputs.contains(&index))
        .collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        for &input in &node.inputs {
            needed[input] |= needed[index];
        }
    }
    let fault = |places: &[usize], is_sound: &dyn Fn(usize) -> bool, what| {
        let faulty = places.iter().find(|&&place| !is_sound(place));
        faulty.map_or(Ok(()), |&place| {
            Err(Error::Usage(format!("{} {what}", nodes[place].name)))
        })
    };
    fault(
        &inputs,
        &|place| nodes[place].kind.is_source(),
        "is its input, but is no source",
    )?;
    fault(
        &inputs,
        &|place| needed[place],
        "leads to none of its outputs",
    )?;
    fault(
        &outputs,
        &|place| reached[place],
        "is reached from none of its inputs",
    )?;
    Ok(Path {
        name: title(resource),
        nodes: (0..nodes.len())
            .filter(|&index| reached[index] && needed[index])
            .collect(),
        inputs,
        outputs,
    })
}

fn endpoint(resource: &Resource, paths: &[&Resource]) -> Result<Endpoint> {
    only_has(resource, &["larkc:links"])?;
    let types = resource.types();
    let takes_queries = match [SPARQL, TRIGGER].map(|kind| types.iter().any(|it| it == kind)) {
        [sparql, trigger] if sparql != trigger => sparql,
        _ => {
            let found = types.join(", ");
            return Err(Error::Usage(format!(
                "an endpoint's type is {SPARQL} or {TRIGGER}, not {found:?}"
            )));
        }
    };
    let [linked] = resource.values("larkc:links").collect::<Vec<_>>()[..] else {
        return Err(Error::Usage("an endpoint links exactly one path".into()));
    };
    let path = paths.iter().position(|path| path.term == *linked);
    let path =
        path.ok_or_else(|| Error::Usage(format!("it links {}, which is no path", shown(linked))))?;
    let name = name(&resource.term).or(name(linked));
    let name = name.ok_or_else(|| {
        Error::Usage("give it or its path a label or an IRI, for its address".into())
    })?;
    Ok(Endpoint {
        name: name.to_owned(),
        takes_queries,
        path,
    })
}
