//! The paper's rescue rates: predicted from the model's knock-outs, and measured in a cross.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::stats::mean;
use dynavelo_core::tables::TrueRescueRow;
use dynavelo_core::{Fitted, Kind, Moments};

use super::Genotypes;
use crate::t_test::PTables;
use crate::{Agreement, Calls, Levels, PerturbError, Profile, Screen};

/// The share of differential velocities that a knock-out moves toward wild type, averaged over the cell types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PredictedRates {
    /// Among genes.
    pub rna: f32,
    /// Among motifs; NaN if there are none.
    pub motif: f32,
}

/// `targets` are the genes of each knock-out, among the features of the shared `profiles`.
pub(super) fn predicted_rates(
    mutants: &[&Fitted],
    profiles: Genotypes<&[Profile]>,
    targets: &[Vec<usize>],
    monitor: &dyn Monitor,
) -> Result<Vec<PredictedRates>, PerturbError> {
    let features = &profiles.mutant[0].features;
    let tables = PTables::default();
    let types = profiles.mutant[0].types().len();
    let gap = |group| {
        let velocities = profiles.map(|side| Profile::pooled(side, group).velocity);
        Calls::between(&velocities.wild_type, &velocities.mutant, features, &tables)
    };
    let gaps: Vec<Calls> = (0..types).map(gap).collect();
    let rates_of = |changes: Vec<Moments>| {
        let calls = changes.iter().map(|changes| Calls::of_changes(changes, features, &tables));
        let calls: Vec<Calls> = calls.collect();
        let rate = |kind| {
            let toward = |(calls, gap)| Agreement::new(calls, gap, features.of_kind(kind)).toward;
            mean(calls.iter().zip(&gaps).map(toward).filter(|rate| rate.is_finite()))
        };
        PredictedRates { rna: rate(Kind::Rna), motif: rate(Kind::Motif) }
    };

    let animals: Vec<Mutant> = mutants.iter().zip(profiles.mutant).map(Mutant::new).collect();
    let mut rates = Vec::new();
    for batch in targets.chunks(animals[0].screen.batch_size()) {
        monitor.progress("The paper's rates", rates.len(), targets.len())?;
        let mut changes = vec![vec![Moments::new(features.count()); types]; batch.len()];
        for animal in &animals {
            animal.add_changes(batch, &mut changes)?;
        }
        rates.extend(changes.into_iter().map(rates_of));
    }
    Ok(rates)
}

/// One animal, ready for knock-outs.
struct Mutant<'a> {
    profile: &'a Profile,
    levels: Levels<'a>,
    screen: Screen<'a>,
}

impl<'a> Mutant<'a> {
    fn new((sample, profile): (&&'a Fitted, &'a Profile)) -> Self {
        Self { profile, levels: Levels::knockout(sample), screen: Screen::new(sample, None) }
    }

    /// Adds its cells to each knock-out's changes in velocity in each shared cell type.
    fn add_changes(
        &self,
        targets: &[Vec<usize>],
        changes: &mut [Vec<Moments>],
    ) -> Result<(), PerturbError> {
        let Profile { columns, groups: shared, .. } = self.profile;
        let knockout = |genes: &Vec<usize>| {
            let own: Vec<usize> = genes.iter().map(|gene| columns[*gene]).collect();
            self.levels.perturbation(&own, None)
        };
        let effects = self.screen.run(&Vec::from_iter(targets.iter().map(knockout)))?;
        for (changes, groups) in changes.iter_mut().zip(effects) {
            for (changes, (name, _)) in changes.iter_mut().zip(shared) {
                if let Some((_, effects)) = groups.iter().find(|(own, _)| own == name) {
                    changes.merge(&effects.velocity.select(columns));
                }
            }
        }
        Ok(())
    }
}

/// How far a cross is back to wild type, in one group, kind and quantity.
#[derive(Clone, Debug, PartialEq)]
pub struct TrueRates {
    /// The cell type, or all cells.
    pub group: String,
    /// Genes or motifs.
    pub kind: Kind,
    /// `level` or `velocity`.
    pub quantity: &'static str,
    /// Between the cross's differences from the mutant and wild type's.
    pub agreement: Agreement,
}

impl TrueRates {
    /// As a row of its table.
    pub fn row(&self) -> TrueRescueRow<'_> {
        TrueRescueRow {
            group: &self.group,
            kind: self.kind,
            quantity: self.quantity,
            true_rescue_rate: self.agreement.direction,
            shifted_toward_wild_type: self.agreement.toward,
        }
    }
}

/// The paper's true rescue rates, from animals that have both the mutation and a knock-out.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::{Genotypes, true_rescue_rates};
///
/// let mutant = example::mutant();
/// let wild_type = example::wild_type();
/// let samples = Genotypes { mutant: &[&mutant as _][..], wild_type: &[&wild_type as _] };
/// // A cross that is just like wild type.
/// let rates = true_rescue_rates(samples, &[&wild_type], &Silent)?;
/// assert_eq!(rates[0].row().true_rescue_rate, 1.0);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub fn true_rescue_rates(
    samples: Genotypes<&[&Fitted]>,
    double_mutants: &[&Fitted],
    monitor: &dyn Monitor,
) -> Result<Vec<TrueRates>, PerturbError> {
    let sides = Profile::of_sides([samples.mutant, samples.wild_type, double_mutants], monitor)?;
    let Profile { features, groups, .. } = &sides[0][0];
    let tables = PTables::default();
    let mut rates = Vec::new();
    for (index, (group, _)) in groups.iter().enumerate() {
        let [mutant, wild_type, cross] = sides.each_ref().map(|side| Profile::pooled(side, index));
        let quantities = [
            ("level", mutant.level, wild_type.level, cross.level),
            ("velocity", mutant.velocity, wild_type.velocity, cross.velocity),
        ];
        for (quantity, mutant, wild_type, cross) in quantities {
            let gap = Calls::between(&wild_type, &mutant, features, &tables);
            let shift = Calls::between(&cross, &mutant, features, &tables);
            for (kind, own) in features.kinds() {
                let agreement = Agreement::new(&shift, &gap, own);
                rates.push(TrueRates { group: group.clone(), kind, quantity, agreement });
            }
        }
    }
    Ok(rates)
}
