//! The files of forecasts.

use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_core::parallel::in_chunks;
use dynavelo_core::{Moments, Multiome};
use dynavelo_forecast::{Clamp, Forecaster};
use dynavelo_io::{AnnDataWriter, TableWriter, fields};
use dynavelo_perturb::SIGNIFICANCE;
use dynavelo_perturb::t_test::{TTest, adjusted};
use ndarray::{Array1, Array2, Axis};

use crate::{Error, Monitor};

const CELLS_AT_ONCE: usize = 64;

pub(super) struct Forecasts<'a, B: Backend> {
    pub model: &'a Forecaster<B>,
    pub data: &'a Multiome,
    pub steps: usize,
    pub clamps: &'a [Clamp],
    pub monitor: &'a Monitor,
}

impl<B: Backend> Forecasts<'_, B> {
    /// Hands `take` each chunk of cells with its forecast under these further clamps.
    fn each(
        &self,
        more: &[Clamp],
        mut take: impl FnMut(&[usize], Vec<Array2<f32>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (model, data, steps, clamps) =
            (self.model, self.data, self.steps, [self.clamps, more].concat());
        let forecast =
            |cells: &[usize]| Ok(model.forecast(data.inputs(cells)[0].view(), steps, &clamps)?);
        in_chunks(
            &(0..data.cells()).collect::<Vec<_>>(),
            CELLS_AT_ONCE,
            forecast,
            |cells, states| take(cells, states).and(self.monitor.check()),
        )
    }

    /// Every step, and the genes by their variance over time within cells.
    pub fn write(&self, path: &Path, ranking: &Path) -> Result<(), Error> {
        let genes = self.model.genes();
        let mut file = AnnDataWriter::create(path, self.data.rna().matrix().cells(), genes)?;
        let keys = ["X".into()]
            .into_iter()
            .chain((1..=self.steps).map(|step| format!("layers/step_{step}")));
        let (layers, mut variances) = (
            keys.map(|key| file.rows(&key, genes.len())).collect::<Result<Vec<_>, _>>()?,
            Array1::<f32>::zeros(genes.len()),
        );
        self.each(&[], |cells, mut states| {
            states.insert(0, self.data.inputs(cells).remove(0));
            let all = ndarray::stack(
                Axis(0),
                &states.iter().map(|state| state.view()).collect::<Vec<_>>(),
            )
            .expect("of one shape");
            variances += &(all.var_axis(Axis(0), 1.0).sum_axis(Axis(0)) / self.data.cells() as f32);
            Ok(layers
                .iter()
                .zip(states)
                .try_for_each(|(layer, state)| layer.write(cells, state.view()))?)
        })?;
        drop(layers);
        file.finish()?;
        let (mut order, mut table): (Vec<usize>, _) =
            ((0..genes.len()).collect(), TableWriter::create(ranking, "gene,variance")?);
        order.sort_by(|a, b| variances[*b].total_cmp(&variances[*a]));
        order.into_iter().try_for_each(|gene| table.row(fields![&genes[gene], variances[gene]]))?;
        Ok(table.finish()?)
    }

    /// What each knock-out does to every other gene by the last step.
    pub fn write_regulation(&self, path: &Path, regulators: &[Vec<usize>]) -> Result<(), Error> {
        let (genes, mut plain) = (self.model.genes(), Vec::new());
        self.each(&[], |_, mut states| {
            plain.extend(states.pop());
            Ok(())
        })?;
        let mut table =
            TableWriter::create(path, "regulator,target,change,t,p,significant,p_adj,impact")?;
        for (index, knocked) in regulators.iter().enumerate() {
            self.monitor.progress("Knock-outs", index, regulators.len(), String::new());
            let (clamps, mut changes): (Vec<_>, _) = (
                knocked.iter().map(|gene| Clamp { gene: *gene, level: 0.0 }).collect(),
                Moments::new(genes.len()),
            );
            self.each(&clamps, |cells, states| {
                changes.merge(&Moments::of(
                    (&states[self.steps - 1] - &plain[cells[0] / CELLS_AT_ONCE]).view(),
                ));
                Ok(())
            })?;
            let others: Vec<usize> =
                (0..genes.len()).filter(|gene| !knocked.contains(gene)).collect();
            let tests: Vec<TTest> =
                others.iter().map(|gene| TTest::one_sample(&changes, *gene)).collect();
            let (p, impact): (Vec<f64>, f64) = (
                tests.iter().map(|test| test.p()).collect(),
                others.iter().map(|gene| changes.mean(*gene).abs()).sum(),
            );
            let name =
                knocked.iter().map(|gene| genes[*gene].as_str()).collect::<Vec<_>>().join("+");
            for (at, adjusted) in adjusted(&p).into_iter().enumerate() {
                table.row(fields![
                    &name,
                    &genes[others[at]],
                    changes.mean(others[at]) as f32,
                    tests[at].t as f32,
                    p[at],
                    p[at] < SIGNIFICANCE,
                    adjusted,
                    impact as f32
                ])?;
            }
        }
        Ok(table.finish()?)
    }
}
