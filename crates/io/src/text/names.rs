//! Genes and edges, as users type them or list them in files.

use std::path::Path;

use dynavelo_core::{Features, NamedEdge, Selection};

use super::{Table, lines};
use crate::IoError;

const GENE_HEADINGS: [&str; 8] =
    ["gene", "genes", "symbol", "gene_name", "gene_symbol", "name", "names", "x"];

/// Genes: a table's column such as `gene`, or one or more to a line, below an optional heading.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "Gene symbol\r\nPax4\r\nArx\r\n")?;
/// assert_eq!(dynavelo_io::read_names(file.path())?, ["Pax4", "Arx"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_names(path: &Path) -> Result<Vec<String>, IoError> {
    let column = Table::read(path).ok().and_then(|table| {
        let column = GENE_HEADINGS.iter().find_map(|heading| table.find(&[heading]).ok())?;
        Some(Vec::from_iter(table.text(column).into_iter().filter(|name| !name.is_empty())))
    });
    if let Some(names) = column.filter(|names| !names.is_empty()) {
        return Ok(names);
    }
    let lines = lines(path)?;
    let rows = lines.iter().filter(|(_, line)| !line.starts_with('#')).map(|(_, line)| {
        let names = line.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"'));
        names.filter(|name| !name.is_empty()).collect()
    });
    let rows: Vec<Vec<&str>> = rows.collect();
    let is_heading = |(index, row): (usize, &Vec<&str>)| {
        let text = row.join("_").to_lowercase();
        // Further down, TF is transferrin.
        GENE_HEADINGS.contains(&text.as_str()) || (index == 0 && text == "tf")
    };
    let first = rows.iter().enumerate().position(is_heading).map_or(0, |heading| heading + 1);
    Ok(rows[first..].concat().into_iter().map(String::from).collect())
}

/// From `all`, `tfs`, names with commas between them, or the name of a file of [names](read_names).
///
/// ```
/// use dynavelo_io::core::Selection;
///
/// assert_eq!(dynavelo_io::read_selection("TFs")?, Selection::Tfs);
/// assert!(dynavelo_io::read_selection("no-such-file.txt").is_err());
/// # Ok::<(), dynavelo_io::IoError>(())
/// ```
pub fn read_selection(text: &str) -> Result<Selection, IoError> {
    match Selection::parse(text) {
        Selection::Named(_) if is_file_name(text) => {
            Ok(Selection::Named(read_names(text.as_ref())?))
        }
        typed => Ok(typed),
    }
}

/// From names with commas between them, or the name of a file of [names](read_names).
///
/// ```
/// assert_eq!(dynavelo_io::read_list("Pax4, Arx")?, ["Pax4", "Arx"]);
/// # Ok::<(), dynavelo_io::IoError>(())
/// ```
pub fn read_list(text: &str) -> Result<Vec<String>, IoError> {
    if is_file_name(text) || text.contains(['/', '\\']) {
        return read_names(text.as_ref());
    }
    Ok(text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
}

/// From `A>B,C>D`, or the name of a table of regulators and targets.
///
/// A table without a known header has an edge in its place, if that names one of `features`.
///
/// ```
/// use dynavelo_io::core::example;
///
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "TF\ttarget\nFateA\tMarker\n")?;
/// let fitted = example::wild_type();
/// let listed = dynavelo_io::read_edges(&file.path().to_string_lossy(), fitted.features())?;
/// assert_eq!(listed, dynavelo_io::read_edges("FateA -> Marker", fitted.features())?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_edges(text: &str, features: &Features) -> Result<Vec<NamedEdge>, IoError> {
    if !is_file_name(text) {
        return NamedEdge::parse_all(text).map_err(IoError::Typed);
    }
    let table = Table::read(text.as_ref())?;
    let regulator = table.find(&["regulator", "source", "tf", "from"]).ok();
    let headed = regulator.zip(table.find(&["target", "to", "gene"]).ok());
    let (from, to) = headed.unwrap_or((0, 1));
    let header = table.header();
    let mut edges = Vec::new();
    if headed.is_none() && header[..2].iter().any(|name| features.get(name).is_some()) {
        edges.push(NamedEdge { regulator: header[from].clone(), target: header[to].clone() });
    }
    let rows = table.text(from).into_iter().zip(table.text(to));
    edges.extend(rows.map(|(regulator, target)| NamedEdge { regulator, target }));
    Ok(edges)
}

fn is_file_name(text: &str) -> bool {
    Path::new(text).is_file()
        || [".txt", ".csv", ".tsv", ".gz"].iter().any(|ending| text.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gene_list_reads_the_same_however_it_was_saved() {
        let forms = [
            "Pax4\nTF\nArx\n",
            "Pax4, TF;Arx",
            "TF\nPax4\nTF\nArx\n",
            "\u{feff}My markers, 2nd try\r\n\r\nGene symbol\r\nPax4\r\nTF\r\n\r\nArx\r\n",
            "\"\",\"x\"\n\"1\",\"Pax4\"\n\"2\",\"TF\"\n\"3\",\"Arx\"\n",
            "Markers\nname;Gene;logFC\npaired box;Pax4;1,5\ntransferrin;TF;2\n;;\naristaless;Arx;0,5\n",
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        for form in forms {
            std::fs::write(file.path(), form).unwrap();
            assert_eq!(read_names(file.path()).unwrap(), ["Pax4", "TF", "Arx"], "{form}");
        }
    }
}
