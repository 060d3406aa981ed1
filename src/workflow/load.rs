//! Builds a workflow from its description, and refuses one that cannot be meant as it stands.

use super::description::{Description, Resource, name, shown, unknown, within};
use super::{Node, Parameters, Plugins, Workflow, endpoints};
use crate::{Addresses, Error, Result};
use oxrdf::Term;
use std::path::Path;

/// What a plugin may say of itself. LarKC also puts some of these among the parameters.
const PROPERTIES: [&str; 7] = [
    "larkc:connectsTo",
    "larkc:hasParameter",
    "larkc:hasInputBehaviour",
    "larkc:hasOutputBehaviour",
    "larkc:isInputSplittable",
    "larkc:runsOn",
    "larkc:query",
];
const THIS_MACHINE: [&str; 2] = ["localhost", "local"];

fn wrong<T>(message: String) -> Result<T> {
    Err(Error::Usage(message))
}

impl Workflow {
    /// Reads and checks a workflow. Nothing that it names is opened.
    pub fn load(file: &Path, plugins: &Plugins, addresses: &Addresses) -> Result<Self> {
        let description = Description::read(file)?;
        let mut addresses = addresses.clone();
        addresses.folder = file.parent().map(Path::to_owned).unwrap_or_default();
        Self::build(&description, plugins, addresses).map_err(within(file.display()))
    }

    fn build(description: &Description, plugins: &Plugins, addresses: Addresses) -> Result<Self> {
        let resources = in_order(plugin_resources(description, plugins)?)?;
        let terms: Vec<_> = resources.iter().map(|resource| &resource.term).collect();
        let mut nodes = Vec::new();
        for resource in &resources {
            let mut node = node(resource, description, plugins, &addresses.folder)
                .map_err(within(title(resource)))?;
            let feeds = |other: &usize| {
                resources[*other]
                    .values("larkc:connectsTo")
                    .any(|to| *to == resource.term)
            };
            node.inputs = (0..nodes.len()).filter(feeds).collect();
            nodes.push(node);
        }
        let (paths, endpoints) = endpoints::read(description, &terms, &nodes)?;
        for (index, (node, resource)) in nodes.iter().zip(resources).enumerate() {
            let leads_on = resource.values("larkc:connectsTo").next().is_some()
                || paths.iter().any(|path| path.outputs.contains(&index));
            check_links(node, leads_on).map_err(within(&node.name))?;
        }
        if nodes.is_empty() {
            return wrong(
                "it has no plugins. Their types are in the namespace urn:rdfship:".into(),
            );
        }
        Ok(Self {
            nodes,
            paths,
            endpoints,
            addresses,
        })
    }
}

pub(super) fn title(resource: &Resource) -> String {
    let by_type = || format!("[ a {} ]", resource.types().join(", "));
    name(&resource.term).map_or_else(by_type, str::to_owned)
}

/// Everything that has a plugin's type or is used as a plugin.
fn plugin_resources<'a>(
    description: &'a Description,
    plugins: &Plugins,
) -> Result<Vec<&'a Resource>> {
    let all = || description.resources.iter();
    let is_plugin =
        |resource: &Resource| resource.types().iter().any(|it| plugins.0.contains_key(it));
    let refuse = |resource: &Resource| match resource.types().first() {
        Some(kind) => within(title(resource))(unknown("plugin type", kind, plugins.0.keys())),
        None => Error::Usage(format!(
            "{} is used as a plugin, but has no type",
            title(resource)
        )),
    };
    for resource in all() {
        let acts_as_one =
            (resource.properties.iter()).any(|(name, _)| PROPERTIES[..2].contains(&&**name));
        let has_own_type =
            (resource.types().iter()).any(|it| it.starts_with("ship:") && it != endpoints::TRIGGER);
        if (acts_as_one || has_own_type) && !is_plugin(resource) {
            return Err(refuse(resource));
        }
        for target in resource.values("larkc:connectsTo") {
            match description.about(target) {
                Some(target) if is_plugin(target) => {}
                Some(target) => return Err(refuse(target)),
                None => {
                    return wrong(format!(
                        "{} connects to {}, which is not described",
                        title(resource),
                        shown(target)
                    ));
                }
            }
        }
    }
    Ok(all().filter(|resource| is_plugin(resource)).collect())
}

/// Each after its inputs, and otherwise as in the file.
fn in_order(mut left: Vec<&Resource>) -> Result<Vec<&Resource>> {
    let input_of = |left: &[&Resource], term: &Term| {
        (left.iter()).position(|other| other.values("larkc:connectsTo").any(|to| to == term))
    };
    let mut ordered = Vec::new();
    while !left.is_empty() {
        let mut trail = vec![0];
        while let Some(input) = input_of(&left, &left[trail[0]].term) {
            let repeated = trail.iter().position(|&seen| seen == input);
            trail.insert(0, input);
            if let Some(end) = repeated {
                let names: Vec<_> = trail[..end + 2]
                    .iter()
                    .map(|&index| title(left[index]))
                    .collect();
                return wrong(format!("the plugins form a cycle: {}", names.join(" -> ")));
            }
        }
        ordered.push(left.remove(trail[0]));
    }
    Ok(ordered)
}

fn node(
    resource: &Resource,
    description: &Description,
    plugins: &Plugins,
    folder: &Path,
) -> Result<Node> {
    let kinds: Vec<_> = (resource.types().into_iter())
        .filter_map(|it| Some((plugins.0.get(&it)?.clone(), it)))
        .collect();
    let [(kind, type_name)] = &kinds[..] else {
        return wrong("it has more than one plugin type".into());
    };
    let mut said = Vec::new();
    for (property, value) in &resource.properties {
        match property.as_str() {
            "larkc:hasParameter" => match description.about(value) {
                Some(holder) => said.extend(holder.properties.iter().cloned()),
                None if value.is_blank_node() && name(value).is_none() => {}
                None => return wrong(format!("its parameters {} are not described", shown(value))),
            },
            known if PROPERTIES.contains(&known) => said.push((property.clone(), value.clone())),
            other if other.starts_with("ship:") => {
                return wrong(format!("{other} belongs in larkc:hasParameter [ ... ]"));
            }
            other if other.contains("larkc") => return Err(unknown("property", other, PROPERTIES)),
            _ => {}
        }
    }
    let mut node = Node {
        name: title(resource),
        type_name: type_name.clone(),
        kind: kind.clone(),
        parameters: Parameters::default(),
        inputs: Vec::new(),
        waits_for: None,
        splittable: !matches!(kind, super::Kind::OwnTransform(..)),
    };
    let mut parameters = Vec::new();
    for (property, value) in said {
        match (property.as_str(), shown(&value).to_lowercase().as_str()) {
            ("larkc:hasInputBehaviour", "all") => node.waits_for = None,
            ("larkc:hasInputBehaviour", "one") => node.waits_for = Some(1),
            ("larkc:hasInputBehaviour", other) => match other.parse() {
                Ok(count @ 1..) => node.waits_for = Some(count),
                _ => {
                    return wrong(format!(
                        "{property} is \"all\", \"one\" or a number from 1, not {other:?}"
                    ));
                }
            },
            ("larkc:isInputSplittable", "true") => node.splittable = true,
            ("larkc:isInputSplittable", "false") => node.splittable = false,
            ("larkc:isInputSplittable", _) => return wrong(format!("{property} is true or false")),
            ("larkc:runsOn", _)
                if name(&value)
                    .is_some_and(|host| THIS_MACHINE.contains(&&*host.to_lowercase())) => {}
            ("larkc:runsOn", _) => {
                return wrong(format!(
                    "it cannot run on {}: only \"localhost\" is supported",
                    shown(&value)
                ));
            }
            ("larkc:connectsTo", _) if resource.values(&property).any(|to| *to == value) => {}
            ("larkc:hasOutputBehaviour" | "rdf:type" | "rdfs:label" | "rdfs:comment", _) => {}
            _ => parameters.push((property, value)),
        }
    }
    node.parameters = Parameters::new(parameters, folder)?;
    kind.check(&node.parameters)?;
    Ok(node)
}

fn check_links(node: &Node, leads_on: bool) -> Result<()> {
    let inputs = node.inputs.len();
    match node.waits_for {
        _ if node.kind.is_source() && inputs > 0 => wrong("a source takes no input".into()),
        _ if !node.kind.is_source() && inputs == 0 => wrong("nothing connects to it".into()),
        _ if !leads_on && !node.kind.may_end() => {
            wrong("it connects to nothing, and is no path's output".into())
        }
        Some(count) if count > inputs.max(1) => {
            wrong(format!("it waits for {count} inputs, and has {inputs}"))
        }
        _ => Ok(()),
    }
}
