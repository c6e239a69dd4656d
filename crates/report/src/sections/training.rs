//! Training curves.

use super::subject::{Shown, Subject};
use crate::draft::Draft;
use crate::sheet::{Sheet, series};
use crate::{Panel, curves};

pub(super) fn losses(draft: &mut Draft, subject: Subject) -> Shown {
    let sheet = Sheet::read(subject.rows(), ["member"], |[member]| member == "0")?;
    let splits = sheet.by(|row| row.text("split").to_string());
    let panel = |term: &String| Panel {
        title: term.clone(),
        series: splits.iter().map(|(split, rows)| series(split, rows, "epoch", term)).collect(),
    };
    let terms = sheet.header().iter().skip_while(|column| *column != "total");
    let panels: Vec<_> = terms.map(panel).collect();
    draft.figure(curves("Training curves", "Epoch", &panels, 4));
    Ok(None)
}
