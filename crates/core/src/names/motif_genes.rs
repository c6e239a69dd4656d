//! Which genes a motif's name stands for.

use std::collections::HashMap;

use super::{Genes, jaspar_name, without_version};

/// Symbols in motif collections, and what genomes call those genes now or in the other species.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("9430076C15RIK", "CREB5"), ("ARNTL", "BMAL1"), ("ARNTL2", "BMAL2"), ("BMAL1", "ARNTL"), ("C11ORF9", "MYRF"),
    ("CSDA", "YBX3"), ("FOXF1A", "FOXF1"), ("GM239", "MYRFL"), ("GM98", "MYRF"), ("MLL", "KMT2A"), ("MYCL1", "MYCL"),
    ("PRKRIR", "THAP12"), ("PRRXL1", "DRGX"), ("SCXA", "SCX"), ("SCXB", "SCX"), ("SFPI1", "SPI1"), ("T", "TBXT"),
    ("TBXT", "T"), ("TCFAP2A", "TFAP2A"), ("TCFAP2B", "TFAP2B"), ("TCFAP2C", "TFAP2C"), ("TCFAP2D", "TFAP2D"),
    ("TCFAP2E", "TFAP2E"), ("TCFAP4", "TFAP4"), ("TCFCP2", "TFCP2"), ("TCFCP2L1", "TFCP2L1"), ("TCFE3", "TFE3"),
    ("TCFEB", "TFEB"), ("TCFEC", "TFEC"), ("TP53", "TRP53"), ("TP63", "TRP63"), ("TP73", "TRP73"), ("TRP53", "TP53"),
    ("TRP63", "TP63"), ("TRP73", "TP73"), ("ZFP161", "ZBTB14"), ("ZFP187", "ZSCAN26"), ("ZFP238", "ZBTB18"),
    ("ZNF187", "ZSCAN26"), ("ZNF238", "ZBTB18"),
];

/// CIS-BP names two motifs after genes that are not TFs, and that once shared a locus with one.
const NOT_TFS: [&str; 2] = ["VTN", "MBTPS2"];

/// Looks up the genes of motifs. A name that is in doubt gets no gene.
#[derive(Clone, Debug)]
pub struct MotifGenes {
    /// `None` where several genes share a key.
    symbols: HashMap<String, Option<usize>>,
    /// Without punctuation, as CIS-BP and R write `Nkx2-2`.
    bare: HashMap<String, Option<usize>>,
}

impl MotifGenes {
    /// Among these genes.
    pub fn new(genes: &Genes) -> Self {
        let index = |keys: &mut dyn Iterator<Item = (usize, String)>| {
            let mut index = HashMap::new();
            for (gene, key) in keys {
                index
                    .entry(key)
                    .and_modify(|found: &mut Option<usize>| {
                        *found = found.filter(|found| *found == gene)
                    })
                    .or_insert(Some(gene));
            }
            index
        };
        let ids = genes.ids.iter().flatten().map(|id| without_version(id)).enumerate();
        let names = || genes.names.iter().map(String::as_str).enumerate();
        Self {
            symbols: index(&mut names().chain(ids).map(|(gene, name)| (gene, name.to_uppercase()))),
            bare: index(&mut names().map(|(gene, name)| (gene, bare(name)))),
        }
    }

    /// The genes of a motif: several for a dimer or a cluster of TFs, none if it is not understood.
    pub fn of(&self, motif: &str) -> Vec<usize> {
        let motif = ["z:", "z.", "deviations:", "deviations."]
            .iter()
            .find_map(|prefix| motif.strip_prefix(prefix))
            .unwrap_or(motif)
            .trim();
        let fields: Vec<&str> = motif.split(['_', ' ', '\t']).collect();
        let names = match (&fields[..], motif.split('|').nth(1)) {
            // Vierstra: AC0227|SPI/BCL11A|Ets
            (_, Some(members)) => members,
            // CIS-BP: ENSG00000008196_LINE2_TFAP2B_D_N1
            ([id, line, name, ..], _) if line.starts_with("LINE") => match self.gene(id) {
                Some(_) if !NOT_TFS.contains(&name.to_uppercase().as_str()) => id,
                _ => name,
            },
            // JASPAR: MA0599.1 or MA0599.1_KLF5
            ([id, rest @ ..], _) if is_jaspar_id(id) => {
                jaspar_name(id).or(rest.first().copied()).unwrap_or_default()
            }
            _ if self.gene(motif).is_some() => motif,
            // MEME: an id, a space, and a name.
            _ if motif.contains(' ') => {
                return self.of(motif.rsplit(' ').next().unwrap_or_default());
            }
            // ArchR: CEBPA_185. HOCOMOCO: CEBPA_MOUSE.H11MO.0.A is named for the protein, so it is left.
            ([name, rest @ ..], _)
                if rest.iter().all(|field| field.parse::<u32>().is_ok() || is_jaspar_id(field)) =>
            {
                name
            }
            _ => "",
        };
        let names = names
            .split("(var.")
            .next()
            .and_then(|names| names.split(".var.").next())
            .unwrap_or_default();
        let mut genes: Vec<usize> = names
            .split("..")
            .flat_map(|names| names.split([':', '/', ',', '+']))
            .filter_map(|name| self.gene(name.trim()))
            .collect();
        genes.sort_unstable();
        genes.dedup();
        genes
    }

    fn gene(&self, name: &str) -> Option<usize> {
        let name = name.to_uppercase();
        let renamed = || {
            RENAMED.iter().find(|(old, _)| *old == name).and_then(|(_, new)| self.symbols.get(*new))
        };
        // Elsewhere a hyphen can matter: H1-2 is not H12.
        let unpunctuated = || self.bare.get(&bare(&name)).filter(|_| name.starts_with("NKX"));
        let found = self.symbols.get(&name).or_else(renamed).or_else(unpunctuated);
        found.copied().flatten().filter(|_| !NOT_TFS.contains(&name.as_str()))
    }
}

fn bare(name: &str) -> String {
    name.to_uppercase().replace(['-', '.'], "")
}

fn is_jaspar_id(text: &str) -> bool {
    text.strip_prefix("MA").is_some_and(|number| {
        number.len() >= 4 && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_of_name_finds_its_genes_and_no_others() {
        let names =
            "Cebpa Spi1 Klf5 Tfap2b Smad2 Smad3 Bcl11a Nkx2-2 Nrf1 Nfe2l1 Fli1 Vtn Twice Twice";
        let genes = Genes { names: names.split(' ').map(String::from).collect(), ids: None };
        let cases = [
            ("CEBPA_185", "Cebpa"),
            ("z:CEBPA_185", "Cebpa"),
            ("MA0080.5", "Spi1"),
            ("MA0599.1_KLF5", "Klf5"),
            ("MA9999.1 KLF5", "Klf5"),
            ("TFAP2B(var.2)", "Tfap2b"),
            ("TFAP2B.var.2_12", "Tfap2b"),
            ("Smad2::Smad3", "Smad2 Smad3"),
            ("Smad2..Smad3_7", "Smad2 Smad3"),
            ("AC0227|SPI/BCL11A|Ets", "Bcl11a"),
            ("Sfpi1_265", "Spi1"),
            ("Nkx22_462", "Nkx2-2"),
            ("NKX2.2_9", "Nkx2-2"),
            ("ENSMUSG00000025927_LINE5_Tcfap2b_D", "Tfap2b"),
            ("MA0089.2_MAFG::NRF1", "Nfe2l1"),
            ("EWSR1-FLI1", ""),
            ("VTN_400", ""),
            ("Twice_1", ""),
            ("Klf5_like", ""),
            ("", ""),
        ];
        for (motif, expected) in cases {
            let found: Vec<&str> = MotifGenes::new(&genes)
                .of(motif)
                .iter()
                .map(|gene| genes.names[*gene].as_str())
                .collect();
            assert_eq!(found.join(" "), expected, "{motif}");
        }
    }
}
