/// A TF's binding motif as a position frequency matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct MotifProfile {
    /// Its name.
    pub name: String,
    /// How often A, C, G and T were seen at each position.
    pub counts: Vec<[f64; 4]>,
}

impl MotifProfile {
    /// MEME's number of sites for a motif that states none.
    pub const USUAL_SITES: f64 = 20.0;

    /// Its counts. Shares, which a placeholder of one site leaves, count as [`USUAL_SITES`](Self::USUAL_SITES).
    ///
    /// ```
    /// let motif = dynavelo_core::MotifProfile { name: "Spi1".into(), counts: vec![[0.5, 0.5, 0.0, 0.0]] };
    /// assert_eq!(motif.site_counts(), [[10.0, 10.0, 0.0, 0.0]]);
    /// ```
    pub fn site_counts(&self) -> Vec<[f64; 4]> {
        let are_shares = self.counts.iter().all(|position| position.iter().sum::<f64>() < 1.5);
        let sites = if are_shares { Self::USUAL_SITES } else { 1.0 };
        self.counts.iter().map(|position| position.map(|count| sites * count)).collect()
    }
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
