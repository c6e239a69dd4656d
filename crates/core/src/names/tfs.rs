//! Which genes are transcription factors.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::jaspar::jaspar_tfs;

/// The human TFs of Lambert et al. (2018), and those with a motif in JASPAR.
static TFS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    include_str!("tfs.txt").lines().chain(jaspar_tfs()).map(str::to_uppercase).collect()
});

/// Whether this gene is a known TF, in any letter case.
pub fn is_known_tf(gene: &str) -> bool {
    TFS.contains(&gene.to_uppercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tf_needs_no_motif() {
        assert_eq!(
            ["Hhex", "NEUROG3", "Gata1", "Ins2"].map(super::is_known_tf),
            [true, true, true, false]
        );
    }
}
