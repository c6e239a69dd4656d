//! The tables that compare samples.

use super::subject::{Shown, Subject};
use crate::draft::Draft;
use crate::sheet::{Row, Sheet};
use crate::{Mark, scatter};

pub(super) fn rescue(draft: &mut Draft, subject: Subject) -> Shown {
    let sheet = Sheet::whole(subject.rows())?;
    if sheet.rows().all(|row| row.text("rescues") != "true") {
        draft.page.text("No candidate is predicted to rescue.");
    }
    let mut plot = |title: &str, columns: [&str; 2], labels: [&str; 2]| {
        let mark = |row: Row| Mark {
            name: row.text("gene").into(),
            place: columns.map(|column| row.number(column)),
            is_chosen: row.text("rescues") == "true",
        };
        let is_placed = |mark: &Mark| mark.place.iter().all(|value| value.is_finite());
        let marks: Vec<Mark> = sheet.rows().map(mark).filter(is_placed).collect();
        if !marks.is_empty() {
            draft.figure(scatter(title, labels, &marks, "predicted to rescue"));
        }
    };
    plot(
        "Rescue score",
        ["expression_change", "score"],
        ["Mean log expression, mutant minus wild type", "Share of the gap closed"],
    );
    plot(
        "The paper's rescue rates",
        ["rescue_rate_rna", "rescue_rate_motif"],
        ["RNA velocities rescued", "Motif velocities rescued"],
    );
    Ok(Some(sheet))
}

pub(super) fn differences(_: &mut Draft, subject: Subject) -> Shown {
    let called = Sheet::read(subject.rows(), ["differential"], |[call]| call == "true")?;
    Ok(Some(called.sorted(|row| -(row.number("difference") / row.number("error")).abs())))
}

pub(super) fn trends(_: &mut Draft, subject: Subject) -> Shown {
    Ok(Some(Sheet::first_of_each(subject.rows(), "path", 50)?))
}

pub(super) fn edges(_: &mut Draft, subject: Subject) -> Shown {
    Ok(Some(Sheet::first_of_each(subject.rows(), "group", 35)?))
}
