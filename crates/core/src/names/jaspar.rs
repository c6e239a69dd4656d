//! The names of JASPAR's vertebrate motifs.

use std::collections::HashMap;
use std::sync::LazyLock;

static NAMES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("jaspar.tsv").lines().filter_map(|line| line.split_once('\t')).collect()
});

/// The name of a motif such as `MA0080.5`. A dimer's TFs are joined by `::`.
pub fn jaspar_name(id: &str) -> Option<&'static str> {
    NAMES.get(id).or_else(|| NAMES.get(id.split('.').next()?)).copied()
}

/// The TFs that have a motif.
pub(super) fn jaspar_tfs() -> impl Iterator<Item = &'static str> {
    NAMES.values().flat_map(|name| name.split("::"))
}
