/// A TF's binding motif as a position frequency matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct MotifProfile {
    /// Its name.
    pub name: String,
    /// How often A, C, G and T were seen at each position.
    pub counts: Vec<[f64; 4]>,
}

/// An interval of a chromosome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The chromosome.
    pub chromosome: String,
    /// The bases, counted from zero as in BED files.
    pub bases: std::ops::Range<usize>,
}

impl Region {
    /// From a peak's name: `chr1:100-600`, `chr1-100-600`, `chr1_100_600` or `chr1.100.600`.
    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.rsplitn(3, [':', '-', '_', '.']);
        let end = parts.next()?.parse().ok()?;
        let start = parts.next()?.parse().ok()?;
        (start < end).then_some(Self { chromosome: parts.next()?.into(), bases: start..end })
    }

    /// A chromosome's name as Ensembl has it: `chr1` is `1`.
    pub fn plain(chromosome: &str) -> &str {
        match chromosome.trim_prefix("chr") {
            "M" => "MT",
            name => name,
        }
    }
}
