//! The names of JASPAR's vertebrate motifs, which also serve as a list of known TFs.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

static NAMES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("jaspar.tsv").lines().filter_map(|line| line.split_once('\t')).collect()
});

static TFS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    NAMES.values().flat_map(|name| name.split("::")).map(str::to_uppercase).collect()
});

/// The name of a motif such as `MA0080.5`. A dimer's TFs are joined by `::`.
pub fn jaspar_name(id: &str) -> Option<&'static str> {
    NAMES.get(id).or_else(|| NAMES.get(id.split('.').next()?)).copied()
}

/// Whether JASPAR has a motif for this gene, in any letter case.
pub fn is_known_tf(gene: &str) -> bool {
    TFS.contains(&gene.to_uppercase())
}
