//! The TFs in a motif's name, as each collection and each tool writes it.

use super::aliases::{HOMER, PROTEIN_FAMILIES, PROTEINS, alias};
use super::{is_known_tf, jaspar_name};

/// CIS-BP names two motifs after genes that are not TFs, and that once shared a locus with one.
pub(super) const NOT_TFS: [&str; 2] = ["VTN", "MBTPS2"];
/// HOMER's families, which ArchR leaves after a name and a full stop.
const FAMILIES: [&str; 27] = [
    "AP2", "bHLH", "bZIP", "CP2", "DM", "E2F", "EBF", "ETS", "Forkhead", "HLH", "HMG", "Homeobox",
    "HTH", "IRF", "MAD", "MADS", "NR", "NRF", "p53", "Paired", "POU", "RHD", "Runt", "Stat",
    "T.box", "TEA", "Zf",
];
/// Seurat turns `_` and `|` into `-`.
const SEPARATORS: [char; 2] = ['_', '-'];

/// Ways to read a name, each a list of symbols or ids, from the surest on.
pub(super) fn readings(motif: &str) -> Vec<Vec<String>> {
    let prefixes = ["z:", "z.", "deviations:", "deviations."];
    let motif =
        prefixes.iter().find_map(|prefix| motif.strip_prefix(prefix)).unwrap_or(motif).trim();
    let of_a_collection = vierstra(motif)
        .or_else(|| cis_bp(motif))
        .or_else(|| jaspar(motif))
        .or_else(|| hocomoco(motif))
        .or_else(|| homer(motif));
    if let Some(readings) = of_a_collection {
        return readings;
    }
    let mut all = vec![vec![motif.to_string()]];
    // MEME: an id, a space, and a name.
    if let Some((_, name)) = motif.rsplit_once([' ', '\t']) {
        all.extend(readings(name));
    }
    // ArchR: CEBPA_185.
    if let Some((name, _)) = motif.rsplit_once(SEPARATORS).filter(|(_, end)| is_number(end)) {
        all.push(members(name));
    }
    all.push(members(motif));
    all
}

/// Of a dimer or a cluster, without JASPAR's `(var.2)`.
fn members(names: &str) -> Vec<String> {
    let names = names.split("(var.").next().unwrap_or_default();
    let names = names.split(".var.").next().unwrap_or_default();
    let members = names.split("..").flat_map(|names| names.split([':', '/', ',', '+']));
    members.map(|name| name.trim().to_string()).collect()
}

/// `AC0227|SPI/BCL11A|Ets`.
fn vierstra(motif: &str) -> Option<Vec<Vec<String>>> {
    let rest = motif.strip_prefix("AC").filter(|rest| rest.get(..4).is_some_and(is_number))?;
    let (names, _family) = rest[4..].strip_prefix(['|', '-'])?.rsplit_once(['|', '-'])?;
    Some(vec![members(names)])
}

/// `ENSG00000008196_LINE2_TFAP2B_D_N1`.
fn cis_bp(motif: &str) -> Option<Vec<Vec<String>>> {
    let fields: Vec<&str> = motif.split(SEPARATORS).collect();
    let [id, line, name, ..] = fields[..] else { return None };
    line.strip_prefix("LINE").filter(|number| is_number(number))?;
    let is_tf = !NOT_TFS.contains(&name.to_uppercase().as_str());
    Some(if is_tf { vec![vec![id.into()], vec![name.into()]] } else { Vec::new() })
}

/// `MA0599.1`, with any name before or after it: pychromVAR's is `MA0599.1.KLF5`.
fn jaspar(motif: &str) -> Option<Vec<Vec<String>>> {
    let is_id_at = |start: &usize| {
        let number = motif.get(start + 2..start + 6);
        number.is_some_and(is_number) && !motif[..*start].ends_with(char::is_alphanumeric)
    };
    let start = motif.match_indices("MA").map(|(start, _)| start).find(is_id_at)?;
    let after_number = &motif[start + 6..];
    let version = after_number.strip_prefix('.').filter(|rest| rest.starts_with(is_digit));
    let after = version.map_or(after_number, |rest| rest.trim_start_matches(is_digit));
    let id = &motif[start..motif.len() - after.len()];
    let joiners = ['_', '-', '.', ' ', '\t', ':', '|'];
    let beside = if after.is_empty() { &motif[..start] } else { after };
    Some(vec![members(jaspar_name(id).unwrap_or(beside.trim_matches(joiners)))])
}

/// `ANDR_HUMAN.H11MO.0.A`, and from version 12 on, `ANDR.H12CORE.0.P.B`.
fn hocomoco(motif: &str) -> Option<Vec<Vec<String>>> {
    let (entry, collection) = motif.split_once(".H1")?;
    collection.strip_prefix(is_digit)?.strip_prefix(char::is_alphabetic)?;
    let protein = entry.split(SEPARATORS).next()?;
    if let Some(gene) = alias(PROTEINS, protein) {
        return Some(vec![vec![gene.into()]]);
    }
    let in_family = PROTEIN_FAMILIES.iter().filter_map(|(start, family)| {
        Some(vec![format!("{family}{}", protein.strip_prefix(start)?)])
    });
    Some([vec![protein.to_string()]].into_iter().chain(in_family).collect())
}

/// `PU.1(ETS)/ThioMac-PU.1-ChIP-Seq(GSE21512)/Homer`, and ArchR's `PU.1.ETS_214`.
fn homer(motif: &str) -> Option<Vec<Vec<String>>> {
    let names = if motif.ends_with("/Homer") || motif.contains(")/") {
        let described = motif.split(['(', '/']).next()?;
        // Its consensus may come first.
        described.rsplit([' ', '\t', '_']).next()?
    } else {
        let (described, _) = motif.rsplit_once(SEPARATORS).filter(|(_, end)| is_number(end))?;
        let mut names = without_family(described)?;
        while let Some(shorter) = without_family(names) {
            names = shorter;
        }
        names
    };
    let gene = |name: &str| {
        let known = alias(HOMER, name).or_else(|| alias(HOMER, &name.replace('.', "-")));
        known.or((is_known_tf(name) || is_nkx(name)).then_some(name)).map(String::from)
    };
    let is_fusion = names.contains("fusion");
    Some(vec![names.split([':', '|']).filter(|_| !is_fusion).filter_map(gene).collect()])
}

fn without_family(name: &str) -> Option<&str> {
    FAMILIES.iter().find_map(|family| name.strip_suffix(family)?.strip_suffix('.'))
}

/// Collections write `Nkx2-2` with a full stop, or with nothing between its numbers.
pub(super) fn is_nkx(name: &str) -> bool {
    name.to_uppercase().starts_with("NKX")
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_digit)
}
