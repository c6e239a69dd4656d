//! Networks for Cytoscape.

use std::collections::BTreeSet;
use std::fmt::Write;

use dynavelo_core::Features;
use dynavelo_grn::{Edge, Network};

use crate::escaped;

/// Of each group's strongest edges, as Cytoscape cannot lay out many more.
pub const MOST_GRAPH_EDGES: usize = 2000;

/// One graph with the edges of all groups.
pub fn graphml(features: &Features, networks: &[Network]) -> String {
    let mut text = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
    );
    let keys = [
        ("name", "node", "string"),
        ("kind", "node", "string"),
        ("group", "edge", "string"),
        ("score", "edge", "double"),
        ("effect", "edge", "double"),
        ("jacobian", "edge", "double"),
    ];
    for (name, owner, kind) in keys {
        _ = writeln!(
            text,
            r#"<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#
        );
    }
    text += "<graph id=\"dynavelo\" edgedefault=\"directed\">\n";
    let nodes: BTreeSet<usize> = networks
        .iter()
        .flat_map(|network| &network.edges)
        .flat_map(|edge| [edge.regulator, edge.target])
        .collect();
    for node in nodes {
        let name = escaped(features.name(node));
        let kind = features.kind(node).name();
        _ = writeln!(
            text,
            r#"<node id="n{node}"><data key="name">{name}</data><data key="kind">{kind}</data></node>"#
        );
    }
    for Network { group, edges, .. } in networks {
        let group = escaped(group);
        for Edge { regulator, target, effect, jacobian, .. } in edges {
            let score = effect.abs();
            _ = write!(
                text,
                r#"<edge source="n{regulator}" target="n{target}"><data key="group">{group}</data><data key="score">{score}</data>"#
            );
            _ = writeln!(
                text,
                r#"<data key="effect">{effect}</data><data key="jacobian">{jacobian}</data></edge>"#
            );
        }
    }
    text + "</graph>\n</graphml>\n"
}
