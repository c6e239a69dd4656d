//! The files that a screen's outcomes stream into.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{AgreementRow, EffectRow, Row, SummaryRow};
use dynavelo_core::{Features, Fitted};
use dynavelo_io::{AnnDataWriter, Axis, Column, IoError, Outlet, Place, RowWriter, TableWriter};
use dynavelo_perturb::{LineageTable, Observed, Outcome, Perturbation};

use super::files::{EFFECTS, LAYERS, WHOLE};

pub(super) struct OutcomeFiles<'a> {
    features: &'a Features,
    effects: TableWriter,
    rows: RowChoice,
    lineages: LineageTable,
    summary: TableWriter,
    agreement: Option<(Observed, TableWriter)>,
    /// If the table of effects is cut.
    whole: Option<Whole>,
}

/// The rows of each perturbation in the table of effects.
pub(super) struct RowChoice {
    pub most: usize,
    pub paper: bool,
}

/// Every change, with a row for each perturbation in each group.
struct Whole {
    file: AnnDataWriter,
    layers: Vec<RowWriter>,
    written: usize,
}

impl<'a> OutcomeFiles<'a> {
    pub fn new(
        outlet: &mut Outlet,
        fitted: &'a Fitted,
        perturbations: &[Perturbation],
        rows: RowChoice,
        observed: Option<Observed>,
    ) -> Result<Self, IoError> {
        let features = fitted.features();
        let groups: Vec<String> =
            fitted.parts_and_all().into_iter().map(|(name, _)| name).collect();
        let is_cut = rows.most < groups.len() * features.count();
        let whole = is_cut
            .then(|| Whole::new(outlet.stage(WHOLE)?, features, perturbations, &groups))
            .transpose()?;
        let agreement = match observed {
            Some(observed) => Some((observed, outlet.table(AgreementRow::SCHEMA)?)),
            None => None,
        };
        let effects = outlet.table(EffectRow::SCHEMA)?;
        Ok(Self {
            features,
            effects,
            rows,
            lineages: LineageTable::default(),
            summary: outlet.table(SummaryRow::SCHEMA)?,
            agreement,
            whole,
        })
    }

    pub fn add(&mut self, outcome: &Outcome) -> Result<(), IoError> {
        self.effects.rows(outcome.rows(self.features, self.rows.most, self.rows.paper))?;
        self.lineages.add(outcome);
        self.summary.rows(outcome.summary_rows(self.features))?;
        if let Some((observed, table)) = &mut self.agreement {
            table.rows(observed.agreement(outcome))?;
        }
        if let Some(Whole { layers, written, .. }) = &mut self.whole {
            let arrays = [
                &outcome.delta_velocity,
                &outcome.delta_state,
                &outcome.prediction.changes,
                &outcome.p_adj(),
                &outcome.prediction.probabilities,
            ];
            for (layer, values) in layers.iter().zip(arrays) {
                layer.write_from(*written, values.view())?;
            }
            *written += outcome.groups.len();
        }
        Ok(())
    }

    pub fn finish(self, monitor: &dyn Monitor) -> Result<LineageTable, IoError> {
        self.effects.finish()?;
        self.summary.finish()?;
        if let Some((_, table)) = self.agreement {
            table.finish()?;
        }
        if let Some(Whole { file, layers, .. }) = self.whole {
            drop(layers);
            file.finish()?;
            monitor.note(format!(
                "{EFFECTS} has the {} largest changes of each perturbation. All are in {WHOLE}.",
                self.rows.most
            ));
        }
        Ok(self.lineages)
    }
}

impl Whole {
    fn new(
        place: Place,
        features: &Features,
        perturbations: &[Perturbation],
        groups: &[String],
    ) -> Result<Self, IoError> {
        let rows =
            || perturbations.iter().flat_map(|own| groups.iter().map(|group| (&own.name, group)));
        let names: Vec<String> = rows().map(|(name, group)| format!("{name} in {group}")).collect();
        let mut file = AnnDataWriter::over_features(
            place,
            &names,
            features,
            &Vec::from_iter(0..features.count()),
        )?;
        file.column(Axis::Cells, "perturbation", &Column::of_labels(rows().map(|(name, _)| name)))?;
        file.column(Axis::Cells, "group", &Column::of_labels(rows().map(|(_, group)| group)))?;
        let layers =
            LAYERS.iter().map(|layer| file.rows(&format!("layers/{layer}"), features.count()));
        let layers = layers.collect::<Result<_, _>>()?;
        Ok(Self { file, layers, written: 0 })
    }
}
