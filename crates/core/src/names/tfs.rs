//! Which genes are transcription factors.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::jaspar::jaspar_tfs;

/// The human TFs of Lambert et al. (2018), and those with a motif in JASPAR.
static TFS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    include_str!("tfs.txt").lines().chain(jaspar_tfs()).map(str::to_uppercase).collect()
});

/// TFs whose mouse names, old or present, are not their human ones.
const MOUSE_NAMES: [&str; 20] = [
    "SFPI1", "TCFE2A", "TCFE3", "TCFEB", "TCFEC", "TCFAP2A", "TCFAP2B", "TCFAP2C", "TCFAP2D",
    "TCFAP2E", "TCFAP4", "TCFCP2", "TCFCP2L1", "TRP53", "TRP63", "TRP73", "NKX2-9", "BAPX1",
    "TITF1", "IPF1",
];

/// Whether this gene is a known human or mouse TF, in any letter case.
pub fn is_known_tf(gene: &str) -> bool {
    let name = gene.to_uppercase();
    // Mouse zinc fingers are numbered apart from human ones. The family of Zfp36 binds RNA.
    let number = name
        .strip_prefix("ZFP")
        .filter(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()));
    let is_zinc_finger = number.is_some_and(|rest| rest != "36" && !rest.starts_with("36L"));
    TFS.contains(&name) || MOUSE_NAMES.contains(&name.as_str()) || is_zinc_finger
}

#[cfg(test)]
mod tests {
    #[test]
    fn mouse_names_count() {
        assert_eq!(["Sfpi1", "Zfp385a", "Zfp36l2"].map(super::is_known_tf), [true, true, false]);
    }

    #[test]
    fn a_tf_needs_no_motif() {
        assert_eq!(
            ["Hhex", "NEUROG3", "Gata1", "Ins2"].map(super::is_known_tf),
            [true, true, true, false]
        );
    }
}
