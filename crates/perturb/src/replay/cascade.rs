//! How an edit spreads through one circuit, along the cells' histories.
//!
//! A feature's departure d from its observed path follows its regulators' departures with a lag:
//! d' = (d B − d) / horizon. It stays within what cells show. With no edit, it stays zero.

use dynavelo_core::stats::percentile;
use dynavelo_core::{Features, Kind};
use dynavelo_grn::{Circuit, Wiring};
use dynavelo_trajectory::Milestones;
use ndarray::{Array1, Array2, ArrayViewMut1, Axis, Zip};

use crate::Perturbation;

/// The length of a history, in horizons.
const HISTORY: f32 = 5.0;
const STEPS: usize = 12;
/// A TF passes an edit on once it is pushed by this share of its range.
const NOTICEABLE: f32 = 0.02;
/// A cell that only lacks some products goes on developing. So this share of a direct effect counts toward stalling.
const DIRECT_SHARE: f32 = 0.1;

pub(super) struct Cascade {
    /// Features × milestones.
    levels: Array2<f32>,
    lowest: Array1<f32>,
    highest: Array1<f32>,
    /// Ancestors × milestones, one step ago.
    inheritance: Array2<f32>,
    /// Each feature's position among the regulators.
    places: Vec<Option<usize>>,
}

/// What a perturbation holds one feature at.
pub(super) struct Hold {
    pub feature: usize,
    /// The departure in each milestone that is edited.
    pub departures: Vec<Option<f32>>,
}

/// Features × milestones, for the features that an edit reaches.
pub(super) struct Departures {
    pub all: Rows,
    /// Mostly the part that comes through other TFs.
    pub of_programme: Rows,
}

/// Rows for a few features, in the order in which they were first asked for.
pub(super) struct Rows {
    pub features: Vec<usize>,
    pub values: Array2<f32>,
    places: Vec<Option<usize>>,
}

impl Rows {
    fn new(features: usize, milestones: usize) -> Self {
        Self {
            features: Vec::new(),
            values: Array2::zeros((0, milestones)),
            places: vec![None; features],
        }
    }

    fn row(&mut self, feature: usize) -> ArrayViewMut1<'_, f32> {
        let place = *self.places[feature].get_or_insert_with(|| {
            self.features.push(feature);
            self.values.push_row(Array1::zeros(self.values.ncols()).view()).expect("of one width");
            self.features.len() - 1
        });
        self.values.row_mut(place)
    }

    fn hold(&mut self, holds: &[Hold]) {
        for hold in holds {
            for (value, held) in self.row(hold.feature).iter_mut().zip(&hold.departures) {
                *value = held.unwrap_or(*value);
            }
        }
    }
}

impl Cascade {
    pub fn new(circuit: &Circuit, milestones: &Milestones, features: &Features) -> Self {
        let levels = milestones.levels.t().as_standard_layout().into_owned();
        let mut lowest = levels.fold_axis(Axis(1), f32::MAX, |least, level| least.min(*level));
        // A motif that is open in every cell never shows how low it can go, but the others do.
        let usual = percentile(
            &mut Vec::from_iter(features.of_kind(Kind::Motif).map(|motif| lowest[motif])),
            50.0,
        );
        for (feature, lowest) in lowest.iter_mut().enumerate() {
            *lowest = if features.kind(feature) == Kind::Rna { 0.0 } else { lowest.min(usual) };
        }
        Self {
            highest: levels.fold_axis(Axis(1), f32::MIN, |most, level| most.max(*level)),
            inheritance: milestones.ancestors(Self::step(circuit)).reversed_axes(),
            places: (0..features.count())
                .map(|feature| circuit.regulators().binary_search(&feature).ok())
                .collect(),
            levels,
            lowest,
        }
    }

    /// In the model's time.
    pub fn step(circuit: &Circuit) -> f32 {
        circuit.horizon() * HISTORY / STEPS as f32
    }

    pub fn holds(&self, perturbation: &Perturbation, milestones: &Milestones) -> Vec<Hold> {
        let hold = |edit: &crate::Edit| {
            let departure = |(level, group): (&f32, &usize)| {
                let edited = edit.apply_above(*level, self.lowest[edit.feature]);
                perturbation.covers(*group).then_some(edited - level)
            };
            let departures =
                self.levels.row(edit.feature).into_iter().zip(&milestones.types).map(departure);
            Hold { feature: edit.feature, departures: departures.collect() }
        };
        perturbation.edits.iter().map(hold).collect()
    }

    pub fn run(&self, holds: &[Hold], wiring: &Wiring) -> Departures {
        let rate = 1.0 - (-HISTORY / STEPS as f32).exp();
        let mut now = self.no_rows();
        now.hold(holds);
        // The recent mean of `now`, which is what targets have responded to.
        let mut felt = Array2::<f32>::zeros((0, self.levels.ncols()));
        for _ in 0..STEPS {
            now.values = now.values.dot(&self.inheritance);
            now.hold(holds);
            let mut recent = &now.values * rate;
            recent
                .slice_mut(ndarray::s![..felt.nrows(), ..])
                .scaled_add(1.0 - rate, &felt.dot(&self.inheritance));
            felt = recent;

            let pushes = self
                .pushes(&now.features, &now.values, wiring, |target| self.places[target].is_some());
            now.values *= 1.0 - rate;
            for (feature, push) in pushes.features.iter().zip(pushes.values.rows()) {
                let least = NOTICEABLE * (self.highest[*feature] - self.lowest[*feature]);
                if now.places[*feature].is_some() || push.iter().any(|value| value.abs() > least) {
                    now.row(*feature).scaled_add(rate, &push);
                }
            }
            self.bound(&mut now);
        }
        let mut all = self.pushes(&now.features, &felt, wiring, |_| true);
        all.hold(holds);
        // The held features have the first rows.
        let held = dynavelo_core::stats::distinct(holds.iter().map(|hold| hold.feature)).len();
        felt.slice_mut(ndarray::s![..held, ..]).mapv_inplace(|departure| DIRECT_SHARE * departure);
        Departures { all, of_programme: self.pushes(&now.features, &felt, wiring, |_| true) }
    }

    fn no_rows(&self) -> Rows {
        Rows::new(self.levels.nrows(), self.levels.ncols())
    }

    /// Where these `departures` of some features drive the `wanted` ones of their targets.
    fn pushes(
        &self,
        features: &[usize],
        departures: &Array2<f32>,
        wiring: &Wiring,
        wanted: impl Fn(usize) -> bool,
    ) -> Rows {
        let mut pushes = self.no_rows();
        for (feature, departure) in features.iter().zip(departures.rows()) {
            let links = self.places[*feature].map_or(&[][..], |place| &wiring[place]);
            for link in links.iter().filter(|link| wanted(link.target)) {
                pushes.row(link.target).scaled_add(link.slope, &departure);
            }
        }
        self.bound(&mut pushes);
        pushes
    }

    fn bound(&self, rows: &mut Rows) {
        for (feature, row) in rows.features.iter().zip(rows.values.rows_mut()) {
            let lowest = self.lowest[*feature];
            let highest = self.highest[*feature];
            Zip::from(row).and(self.levels.row(*feature)).for_each(|departure, level| {
                *departure = departure.max(lowest - level).min(highest - level);
            });
        }
    }
}
