//! Figures that tell how far to trust a fit. docs/fit.md says how to read them.

use dynavelo_core::dynamics::{Dynamics, DynamicsError};
use dynavelo_core::stats::{cosine, mean, spearman};
use dynavelo_core::{DataError, Groups, Guide, Multiome};
use dynavelo_graph::{Neighbours, cross_boundary_direction};
use ndarray::{Array1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Cue, Transition};

/// Enough for each figure's first two digits.
const MOST_CELLS: usize = 10_000;

/// The figures in `run.json`. One that cannot be computed is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quality {
    /// The mean of `boundaries`.
    pub cross_boundary_direction: Option<f32>,
    /// The cross-boundary direction of each named transition; NaN if its types do not touch.
    #[serde(deserialize_with = "crate::evidence::scores_or_nan")]
    pub boundaries: Vec<(Transition, f32)>,
    /// The mean cosine between neighbours' RNA velocities within cell types.
    pub coherence: Option<f32>,
    /// [`guide_agreement`] on held-out cells.
    pub held_out_guide_agreement: Option<f32>,
    /// See [`genes_switched_off`].
    pub genes_switched_off: Option<f32>,
    /// See [`member_agreement`].
    pub member_agreement: Option<f32>,
}

impl Quality {
    /// Sets the figures that need nothing but a model and its cells.
    pub fn judge_model(
        &mut self,
        model: &dyn Dynamics,
        data: &Multiome,
    ) -> Result<(), DynamicsError> {
        self.genes_switched_off = Some(genes_switched_off(model, data)?);
        self.member_agreement =
            Some(member_agreement(model, data)?).filter(|value| value.is_finite());
        Ok(())
    }

    /// Sets the cross-boundary direction of each transition, from arrows in a picture of the cells.
    pub fn judge_arrows(
        &mut self,
        neighbours: &Neighbours,
        places: ArrayView2<f32>,
        arrows: ArrayView2<f32>,
        types: &Groups,
        transitions: &[Transition],
    ) -> Result<(), DataError> {
        self.boundaries.clear();
        for transition in transitions {
            let pair = [types.find(&transition.from)?, types.find(&transition.to)?];
            let score =
                cross_boundary_direction(neighbours, [places.view(), arrows.view()], types, pair);
            self.boundaries.push((transition.clone(), score));
        }
        let scores = self.boundaries.iter().map(|(_, score)| *score);
        let overall = mean(scores.filter(|score| score.is_finite()));
        self.cross_boundary_direction = overall.is_finite().then_some(overall);
        Ok(())
    }
}

/// [`velocity_agreement`] or [`time_agreement`], whichever suits the guide.
pub fn guide_agreement(
    model: &dyn Dynamics,
    data: &Multiome,
    cue: Cue,
    cells: &[usize],
) -> Result<f32, DynamicsError> {
    match cue {
        Cue::Velocity(guide) => velocity_agreement(model, data, guide, cells),
        Cue::Time(times) => time_agreement(model, data, times, cells),
        Cue::Root => Ok(f32::NAN),
    }
}

/// The mean cosine between a model's RNA velocity and a guide in these cells, on the log scale.
pub fn velocity_agreement(
    model: &dyn Dynamics,
    data: &Multiome,
    guide: &Guide,
    cells: &[usize],
) -> Result<f32, DynamicsError> {
    guide.places(data.rna()).map_err(|error| DynamicsError(error.into()))?;
    let cosines = in_chunks(model, cells, |cells| {
        let snapshot = model.observe(&data.inputs(cells))?;
        let given = guide.gather(data.rna(), cells);
        let given = ArrayView2::from_shape(snapshot.states[0].dim(), &given)
            .expect("gathered to this shape");
        let given = &given * (-&snapshot.states[0]).exp();
        let own = ndarray::Zip::from(&snapshot.velocities[0])
            .and(&given)
            .map_collect(|own, given| if given.is_nan() { 0.0 } else { *own });
        let given = given.mapv(|given| if given.is_nan() { 0.0 } else { given });
        Ok(own
            .rows()
            .into_iter()
            .zip(given.rows())
            .map(|(own, given)| cosine(own, given))
            .collect::<Vec<_>>())
    })?;
    Ok(mean(cosines.concat()))
}

/// Spearman's correlation between a model's times and `times` in these cells. `times` has an entry
/// for each row of the RNA matrix, which may be NaN.
pub fn time_agreement(
    model: &dyn Dynamics,
    data: &Multiome,
    times: &[f32],
    cells: &[usize],
) -> Result<f32, DynamicsError> {
    let given =
        |cell: &usize| times.get(data.rna().rows()[*cell]).copied().filter(|time| time.is_finite());
    let (cells, given): (Vec<usize>, Vec<f32>) =
        cells.iter().filter_map(|cell| Some((*cell, given(cell)?))).unzip();
    let own = in_chunks(model, &cells, |cells| {
        Ok(model.observe(&data.inputs(cells))?.times.unwrap_or_default())
    })?;
    Ok(spearman(&own.concat(), &given))
}

/// The share of expressed genes that a model puts at zero in every cell, so that they have no velocity.
pub fn genes_switched_off(model: &dyn Dynamics, data: &Multiome) -> Result<f32, DynamicsError> {
    let sums = in_chunks(model, &some_cells(data), |cells| {
        let inputs = data.inputs(cells);
        Ok([inputs[0].sum_axis(Axis(0)), model.observe(&inputs)?.states[0].sum_axis(Axis(0))])
    })?;
    let total = |part: usize| {
        sums.iter().fold(Array1::<f32>::zeros(sums[0][0].len()), |total, sums| total + &sums[part])
    };
    let expressed = total(0).into_iter().zip(total(1)).filter(|(observed, _)| *observed > 0.0);
    Ok(mean(expressed.map(|(_, decoded)| f32::from(decoded <= 0.0))))
}

/// The mean cosine between the RNA velocities of consecutive members; NaN for a single model.
pub fn member_agreement(model: &dyn Dynamics, data: &Multiome) -> Result<f32, DynamicsError> {
    let cells = if model.member_count() > 1 { some_cells(data) } else { Vec::new() };
    let means = in_chunks(model, &cells, |cells| {
        let inputs = data.inputs(cells);
        let members = (0..model.member_count())
            .map(|member| Ok(model.observe_member(member, &inputs)?.velocities.remove(0)));
        let members = members.collect::<Result<Vec<_>, DynamicsError>>()?;
        let pairs =
            members.array_windows().flat_map(|[own, next]| own.rows().into_iter().zip(next.rows()));
        Ok(pairs.map(|(first, second)| cosine(first, second)).collect::<Vec<_>>())
    })?;
    Ok(mean(means.concat()))
}

fn some_cells(data: &Multiome) -> Vec<usize> {
    data.cells_by_name().into_iter().step_by(data.cells().div_ceil(MOST_CELLS)).collect()
}

fn in_chunks<T: Send>(
    model: &dyn Dynamics,
    cells: &[usize],
    work: impl Fn(&[usize]) -> Result<T, DynamicsError> + Send + Sync,
) -> Result<Vec<T>, DynamicsError> {
    cells.par_chunks(model.chunk_cells()).map(work).collect()
}
