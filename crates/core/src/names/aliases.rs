//! What motif collections call TFs, and what genomes do.

/// Symbols in motif collections, and what genomes call those genes now or in the other species.
#[rustfmt::skip]
pub(super) const RENAMED: &[(&str, &str)] = &[
    ("9430076C15RIK", "CREB5"), ("ARNTL", "BMAL1"), ("ARNTL2", "BMAL2"), ("BMAL1", "ARNTL"), ("C11ORF9", "MYRF"),
    ("CSDA", "YBX3"), ("FOXF1A", "FOXF1"), ("GM239", "MYRFL"), ("GM98", "MYRF"), ("MLL", "KMT2A"), ("MYCL1", "MYCL"),
    ("PRKRIR", "THAP12"), ("PRRXL1", "DRGX"), ("SCXA", "SCX"), ("SCXB", "SCX"), ("SFPI1", "SPI1"), ("T", "TBXT"),
    ("TBXT", "T"), ("TCFAP2A", "TFAP2A"), ("TCFAP2B", "TFAP2B"), ("TCFAP2C", "TFAP2C"), ("TCFAP2D", "TFAP2D"),
    ("TCFAP2E", "TFAP2E"), ("TCFAP4", "TFAP4"), ("TCFCP2", "TFCP2"), ("TCFCP2L1", "TFCP2L1"), ("TCFE3", "TFE3"),
    ("TCFEB", "TFEB"), ("TCFEC", "TFEC"), ("TP53", "TRP53"), ("TP63", "TRP63"), ("TP73", "TRP73"), ("TRP53", "TP53"),
    ("TRP63", "TP63"), ("TRP73", "TP73"), ("ZFP161", "ZBTB14"), ("ZFP187", "ZSCAN26"), ("ZFP238", "ZBTB18"),
    ("ZNF187", "ZSCAN26"), ("ZNF238", "ZBTB18"),
];

/// HOCOMOCO names a motif after its protein's entry in UniProt.
#[rustfmt::skip]
pub(super) const PROTEINS: &[(&str, &str)] = &[
    ("ANDR", "AR"), ("ARI3A", "ARID3A"), ("ARI5B", "ARID5B"), ("ATF6A", "ATF6"), ("BC11A", "BCL11A"),
    ("BC11B", "BCL11B"), ("BHA15", "BHLHA15"), ("BRAC", "TBXT"), ("BSH", "BSX"), ("COE1", "EBF1"), ("COE2", "EBF2"),
    ("COE3", "EBF3"), ("COT1", "NR2F1"), ("COT2", "NR2F2"), ("DMRTB", "DMRTB1"), ("ERR1", "ESRRA"),
    ("ERR2", "ESRRB"), ("ERR3", "ESRRG"), ("EVI1", "MECOM"), ("GCR", "NR3C1"), ("HEN1", "NHLH1"), ("HME1", "EN1"),
    ("HME2", "EN2"), ("HNF6", "ONECUT1"), ("HTF4", "TCF12"), ("ITF2", "TCF4"), ("KAISO", "ZBTB33"),
    ("MCR", "NR3C2"), ("MYBA", "MYBL1"), ("MYBB", "MYBL2"), ("ONEC2", "ONECUT2"), ("ONEC3", "ONECUT3"),
    ("OZF", "ZNF146"), ("P53", "TP53"), ("P63", "TP63"), ("P73", "TP73"), ("PEBB", "CBFB"), ("PIT1", "POU1F1"),
    ("PRGR", "PGR"), ("RORG", "RORC"), ("STF1", "NR5A1"), ("SUH", "RBPJ"), ("TF2L1", "TFCP2L1"), ("TF65", "RELA"),
    ("TFE2", "TCF3"), ("THA", "THRA"), ("THA11", "THAP11"), ("THB", "THRB"), ("TYY1", "YY1"), ("TYY2", "YY2"),
    ("Z324A", "ZNF324"), ("Z354A", "ZNF354A"),
];

/// The starts of those names for whole families, as in `HXA9` and `PO5F1`.
#[rustfmt::skip]
pub(super) const PROTEIN_FAMILIES: &[(&str, &str)] = &[
    ("AP2", "TFAP2"), ("BHE", "BHLHE"), ("HX", "HOX"), ("NDF", "NEUROD"), ("NF2L", "NFE2L"), ("NFAC", "NFATC"),
    ("NGN", "NEUROG"), ("PKNX", "PKNOX"), ("PO", "POU"), ("PRD", "PRDM"), ("SMCA", "SMARCA"), ("SRBP", "SREBF"),
    ("STA", "STAT"), ("TF7L", "TCF7L"), ("TWST", "TWIST"), ("ZBT", "ZBTB"), ("ZKSC", "ZKSCAN"), ("ZN", "ZNF"),
    ("ZSC", "ZSCAN"),
];

/// HOMER has the names of the literature. Some are other genes' symbols, such as `SF1` and `EAR2`.
#[rustfmt::skip]
pub(super) const HOMER: &[(&str, &str)] = &[
    ("AMYB", "MYBL1"), ("AP-2ALPHA", "TFAP2A"), ("AP-2GAMMA", "TFAP2C"), ("AP4", "TFAP4"), ("ARE", "AR"),
    ("BAPX1", "NKX3-2"), ("BMYB", "MYBL2"), ("BORIS", "CTCFL"), ("BRACHYURY", "TBXT"), ("BRN1", "POU3F3"),
    ("BRN2", "POU3F2"), ("C-JUN-CRE", "JUN"), ("C-MYC", "MYC"), ("CHOP", "DDIT3"), ("COUP-TFII", "NR2F2"),
    ("DMRT6", "DMRTB1"), ("E2A", "TCF3"), ("EAR2", "NR2F6"), ("EBF", "EBF1"), ("EKLF", "KLF1"), ("ERE", "ESR1"),
    ("ERRA", "ESRRA"), ("ERRG", "ESRRG"), ("FRA1", "FOSL1"), ("FRA2", "FOSL2"), ("FXR", "NR1H4"), ("GRE", "NR3C1"),
    ("HEB", "TCF12"), ("HIF-1A", "HIF1A"), ("HIF-1B", "ARNT"), ("HIF2A", "EPAS1"), ("HNF1", "HNF1A"),
    ("HNF6", "ONECUT1"), ("HNF6B", "ONECUT2"), ("JUN-AP1", "JUN"), ("LRF", "ZBTB7A"), ("MYOD", "MYOD1"),
    ("N-MYC", "MYCN"), ("NF-E2", "NFE2"), ("NFKB-P65", "RELA"), ("NRF2", "NFE2L2"), ("NUR77", "NR4A1"),
    ("OCT11", "POU2F3"), ("OCT2", "POU2F2"), ("OCT4", "POU5F1"), ("OCT6", "POU3F1"), ("P53", "TP53"),
    ("P63", "TP63"), ("P73", "TP73"), ("PIT1", "POU1F1"), ("PR", "PGR"), ("PU.1", "SPI1"), ("RBPJ1", "RBPJ"),
    ("REST-NRSF", "REST"), ("RONIN", "THAP11"), ("RORG", "RORC"), ("RORGT", "RORC"), ("SCL", "TAL1"),
    ("SF1", "NR5A1"), ("SLUG", "SNAI2"), ("SNAIL1", "SNAI1"), ("SREBP1A", "SREBF1"), ("SREBP2", "SREBF2"),
    ("TBET", "TBX21"), ("TCFL2", "TCF7L2"), ("TR4", "NR2C2"), ("TWIST", "TWIST1"), ("ZAC1", "PLAGL1"),
];

/// What `name` stands for in one of these lists.
pub(super) fn alias(list: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    list.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, gene)| *gene)
}
