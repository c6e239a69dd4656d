//! Which genes a motif's name stands for.

use std::collections::HashMap;

use super::aliases::{RENAMED, alias};
use super::motif_names::{NOT_TFS, is_nkx, readings};
use super::{Genes, without_version};

/// For each key its gene, or `None` where several share it.
type Index = HashMap<String, Option<usize>>;

/// Looks up the genes of motifs. A name that is in doubt gets no gene.
#[derive(Clone, Debug)]
pub struct MotifGenes {
    /// Symbols and ids. In the fly, `dl` and `Dl` are two genes.
    exact: Index,
    uppercase: Index,
    unpunctuated: Index,
}

impl MotifGenes {
    /// Among these genes.
    pub fn new(genes: &Genes) -> Self {
        let index = |key: fn(&str) -> String| {
            let ids = genes.ids.iter().flatten().enumerate();
            let mut index = Index::new();
            for (gene, name) in genes.names.iter().enumerate().chain(ids) {
                let found = index.entry(key(without_version(name))).or_insert(Some(gene));
                *found = found.filter(|found| *found == gene);
            }
            index
        };
        Self {
            exact: index(str::to_string),
            uppercase: index(str::to_uppercase),
            unpunctuated: index(unpunctuated),
        }
    }

    /// The genes of a motif: several for a dimer or a cluster of TFs, none if it is not understood.
    pub fn of(&self, motif: &str) -> Vec<usize> {
        for names in readings(motif) {
            let mut genes: Vec<usize> = names.iter().filter_map(|name| self.gene(name)).collect();
            if !genes.is_empty() {
                genes.sort_unstable();
                genes.dedup();
                return genes;
            }
        }
        Vec::new()
    }

    fn gene(&self, name: &str) -> Option<usize> {
        let name = without_version(name);
        let uppercase = name.to_uppercase();
        if name.is_empty() || NOT_TFS.contains(&uppercase.as_str()) {
            return None;
        }
        let found = self.exact.get(name).or_else(|| self.uppercase.get(&uppercase));
        let found = found.or_else(|| self.uppercase.get(alias(RENAMED, name)?));
        // Elsewhere a hyphen can matter: H1-2 is not H12.
        *found.or_else(|| self.unpunctuated.get(&unpunctuated(name)).filter(|_| is_nkx(name)))?
    }
}

fn unpunctuated(name: &str) -> String {
    name.to_uppercase().replace(['-', '.'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_of_name_finds_its_genes_and_no_others() {
        let names = "Cebpa Spi1 Klf5 Tfap2b Smad2 Smad3 Bcl11a Nkx2-2 Nrf1 Nfe2l1 Fli1 Vtn Twice Twice \
            Ar Hoxa9 Trp53 Sf1 Nr5a1 Nf1 Pou5f1 Sox17 dl Dl";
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
            ("ENSMUSG00000025927-LINE5-Tcfap2b-D-N1", "Tfap2b"),
            ("MA0599.1-KLF5", "Klf5"),
            ("MA9999.1.Nkx2-2", "Nkx2-2"),
            ("KLF5_MA9999.1", "Klf5"),
            ("CEBPA-185", "Cebpa"),
            ("AC0227-SPI/BCL11A-Ets", "Bcl11a"),
            ("ANDR_HUMAN.H11MO.0.A", "Ar"),
            ("HXA9-MOUSE.H11MO.0.B", "Hoxa9"),
            ("P53.H12CORE.0.P.B", "Trp53"),
            ("NKX22.H13CORE.0.P.B", "Nkx2-2"),
            ("PU.1(ETS)/ThioMac-PU.1-ChIP-Seq(GSE21512)/Homer", "Spi1"),
            ("CAAGGHCANV SF1(NR)/H295R-Nr5a1-ChIP-Seq(GSE44220)/Homer", "Nr5a1"),
            ("Oct4:Sox17(POU,Homeobox,HMG)/F9-Sox17-ChIP-Seq(GSE44553)/Homer", "Pou5f1 Sox17"),
            ("NF1(CTF)/LNCAP-NF1-ChIP-Seq(Unpublished)/Homer", ""),
            ("PU.1.ETS_214", "Spi1"),
            ("Oct4.POU.Homeobox_9", "Pou5f1"),
            ("Nkx2.2.Homeobox_3", "Nkx2-2"),
            ("dl", "dl"),
            ("Dl_4", "Dl"),
            ("DL", ""),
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
