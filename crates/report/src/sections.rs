//! What each kind of table adds to a report.

mod comparisons;
mod generated;
mod networks;
mod perturbations;
mod subject;
mod training;
mod trajectories;

use dynavelo_core::tables::*;

use self::subject::Shown;
pub(crate) use self::subject::Subject;
use crate::ReadError;
use crate::draft::Draft;
use crate::sheet::Sheet;

struct Section {
    schema: &'static Schema,
    heading: &'static str,
    /// How to read it.
    help: &'static str,
    add: fn(&mut Draft, Subject) -> Shown,
}

/// In the order of the page.
const SECTIONS: &[Section] = &[
    Section {
        schema: RescueRow::SCHEMA,
        heading: "Rescue targets",
        help: "The score is the share of the gap to wild type that a knock-out is predicted to close.",
        add: comparisons::rescue,
    },
    Section {
        schema: OtherRescueRow::SCHEMA,
        heading: "Pairs and overexpression",
        help: "",
        add: whole,
    },
    Section { schema: TrueRescueRow::SCHEMA, heading: "True rescue rates", help: "", add: whole },
    Section {
        schema: DifferenceRow::SCHEMA,
        heading: "Differential velocities",
        help: "The second side minus the first, by ascending p.",
        add: comparisons::differences,
    },
    Section {
        schema: FateRow::SCHEMA,
        heading: "Fates",
        help: "The mean chance that a type's cells end in each terminal state.",
        add: trajectories::fates,
    },
    Section {
        schema: DriverRow::SCHEMA,
        heading: "Trajectories and drivers",
        help: "Bands show the spread of the paths.",
        add: trajectories::drivers,
    },
    Section {
        schema: TrendDifferenceRow::SCHEMA,
        heading: "Trends that differ",
        help: "The other sample minus this one, in standard deviations.",
        add: comparisons::trends,
    },
    Section {
        schema: EdgeRow::SCHEMA,
        heading: "Regulatory network",
        help: "The strongest edges of each group.",
        add: networks::strongest,
    },
    Section {
        schema: HubRow::SCHEMA,
        heading: "Top regulators and targets",
        help: "",
        add: networks::hubs,
    },
    Section {
        schema: EdgeChangeRow::SCHEMA,
        heading: "Edges that change",
        help: "",
        add: comparisons::edges,
    },
    Section {
        schema: EdgeInTimeRow::SCHEMA,
        heading: "Edges along latent time",
        help: "",
        add: networks::edges_by_time,
    },
    Section {
        schema: EdgeInCellRow::SCHEMA,
        heading: "Edges in each cell",
        help: "",
        add: networks::edges_by_cell,
    },
    Section {
        schema: LineageRow::SCHEMA,
        heading: "Lineages after each perturbation",
        help: "The change is the share of its cells that a lineage is predicted to gain, or if negative to lose. Only those with an outcome are shown.",
        add: perturbations::lineages,
    },
    Section {
        schema: SummaryRow::SCHEMA,
        heading: "Perturbations",
        help: "By the size of the predicted change in other genes, which is network_effect.",
        add: perturbations::summary,
    },
    Section {
        schema: EffectRow::SCHEMA,
        heading: "Largest responses",
        help: "",
        add: perturbations::effects,
    },
    Section {
        schema: FateShiftRow::SCHEMA,
        heading: "Shifts in fate",
        help: "",
        add: perturbations::fate_shifts,
    },
    Section {
        schema: AgreementRow::SCHEMA,
        heading: "Agreement with the observed mutant",
        help: "",
        add: whole,
    },
    Section {
        schema: DisplacementRow::SCHEMA,
        heading: "TFs along a least action path",
        help: "",
        add: whole,
    },
    Section {
        schema: RegulationRow::SCHEMA,
        heading: "Regulation in forecasts",
        help: "",
        add: perturbations::regulation,
    },
    Section {
        schema: VarianceRow::SCHEMA,
        heading: "Most time-variable genes",
        help: "",
        add: whole,
    },
    Section {
        schema: TrainingRow::SCHEMA,
        heading: "Training",
        help: "Each term of the loss before weighting.",
        add: training::losses,
    },
];

/// Its place on the page, if it has one.
pub(crate) fn rank_of(schema: &Schema) -> Option<usize> {
    SECTIONS.iter().position(|section| section.schema == schema)
}

pub(crate) fn add(draft: &mut Draft, subject: Subject) -> Result<(), ReadError> {
    let Some(rank) = rank_of(subject.table.schema) else { return Ok(()) };
    let section = &SECTIONS[rank];
    draft.page.heading(section.heading);
    if !section.help.is_empty() {
        draft.page.text(section.help);
    }
    if let Some(sheet) = (section.add)(draft, subject)? {
        sheet.show(&mut draft.page, subject.table);
    }
    Ok(())
}

fn whole(_: &mut Draft, subject: Subject) -> Shown {
    Ok(Some(Sheet::whole(subject.rows())?))
}
