//! The tables of screens.

use dynavelo_core::stats::keep_largest;

use super::subject::{Shown, Subject};
use crate::draft::Draft;
use crate::sheet::Sheet;
use crate::{Companion, Map};

const MOST_MAPS: usize = 4;
const LARGEST_EFFECTS: usize = 500;

pub(super) fn summary(draft: &mut Draft, subject: Subject) -> Shown {
    if let Some((sample, map)) = subject.mapped()
        && let Companion::Arrows { perturbations, are_predicted } = &subject.table.companion
    {
        let title =
            if *are_predicted { "Predicted shift of cells" } else { "Change in RNA velocity" };
        for (name, arrows) in perturbations.iter().take(MOST_MAPS) {
            let arrows = sample.in_order(arrows);
            let map = Map { arrows: Some(arrows.view()), ..map };
            draft.figure(map.figure(&format!("{title}: {name}")));
        }
    }
    let sheet = Sheet::whole(subject.rows())?;
    let size = if sheet.header().iter().any(|name| name == "network_effect") {
        "network_effect"
    } else {
        "rna_effect"
    };
    Ok(Some(sheet.sorted(|row| -row.number(size))))
}

pub(super) fn lineages(_: &mut Draft, subject: Subject) -> Shown {
    let called = Sheet::read(subject.rows(), ["outcome"], |[outcome]| outcome != "none")?;
    Ok(Some(called.sorted(|row| -row.number("change").abs())))
}

pub(super) fn effects(_: &mut Draft, subject: Subject) -> Shown {
    let mut sizes = Vec::new();
    // Rising with the rows that are kept, so that a whole screen is never held.
    let mut floor = 0.0;
    let sheet = Sheet::read(subject.rows(), ["network_change"], |[change]| {
        let size = change.parse().map_or(0.0, f32::abs);
        if size > floor {
            sizes.push(size);
        }
        if sizes.len() == 2 * LARGEST_EFFECTS {
            keep_largest(&mut sizes, LARGEST_EFFECTS, |size| *size);
            floor = sizes.iter().copied().fold(f32::MAX, f32::min);
        }
        size > floor
    })?;
    Ok(Some(sheet.sorted(|row| -row.number("network_change").abs())))
}

pub(super) fn fate_shifts(_: &mut Draft, subject: Subject) -> Shown {
    Ok(Some(Sheet::whole(subject.rows())?.sorted(|row| -row.number("shift").abs())))
}

pub(super) fn regulation(_: &mut Draft, subject: Subject) -> Shown {
    let called = Sheet::read(subject.rows(), ["significant"], |[call]| call == "true")?;
    Ok(Some(called.sorted(|row| -row.number("change").abs())))
}
