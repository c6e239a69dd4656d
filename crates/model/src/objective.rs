//! The loss of a batch and its gradient, computed in shards.

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;

use dynavelo_backend::{Compute, Rows, host};
use dynavelo_core::random::Seed;
use dynavelo_core::{Modality, Multiome};
use dynavelo_ode::OdeError;
use dynavelo_train::{Gradients, Losses};

use crate::{Draw, Integrator, Loss, Network, Pass, Pooled, Posterior};

/// A loss on data, ready to be evaluated on batches.
pub struct BatchLoss<'a, B: Backend> {
    pub(crate) data: &'a Multiome,
    pub(crate) loss: Loss<B>,
    pub(crate) compute: &'a Compute<B>,
    /// All cells' values in each modality, if the device keeps them.
    kept: Option<Vec<Rows<B>>>,
}

/// One shard between its forward and its backward pass.
struct Shard<'a, B: Backend> {
    pass: Pass<'a, Autodiff<B>>,
    /// What each term pools.
    pooled: Vec<Vec<Rows<Autodiff<B>>>>,
}

impl<'a, B: Backend> BatchLoss<'a, B> {
    /// A device with memory of its own gets all cells now, if it has room for them.
    pub fn new(data: &'a Multiome, loss: Loss<B>, compute: &'a Compute<B>) -> Self {
        let cells: Vec<usize> = (0..data.cells()).collect();
        let whole = |modality: &Modality| {
            let upload = |cells: &[usize]| {
                let shape = [cells.len(), modality.columns().len()];
                host::upload(modality.gather(cells), shape, &compute.device)
            };
            Rows::cat(cells.chunks(compute.chunk_rows).map(upload).collect(), 0)
        };
        let kept = compute.keeps(data.cells() * data.features());
        let kept = kept.then(|| data.modalities().iter().map(whole).collect());
        Self { data, loss, compute, kept }
    }

    fn inputs(&self, network: &Network<B>, cells: &[usize]) -> Vec<Rows<B>> {
        let Some(kept) = &self.kept else { return network.inputs(self.data, cells) };
        kept.iter().map(|all| host::select_rows(all.clone(), cells)).collect()
    }

    /// The losses of `batch` and, if `differentiate`, each parameter's gradient from each shard.
    ///
    /// `draw` picks the starts and times of a shard, given its posterior and its place in the batch.
    pub fn evaluate(
        &self,
        network: &Network<B>,
        integrator: &Integrator<B>,
        (batch, seed): (&[usize], Seed),
        differentiate: bool,
        draw: impl Fn(&Posterior<Autodiff<B>>, std::ops::Range<usize>) -> Draw<Autodiff<B>> + Sync,
    ) -> Result<(Losses, Gradients<B>), OdeError> {
        let Compute { workers, shard_rows, .. } = self.compute;
        let shards = batch.chunks(*shard_rows).enumerate().collect();
        let shards = workers.map(shards, |(index, cells)| {
            let inputs: Vec<_> =
                self.inputs(network, cells).into_iter().map(Rows::from_inner).collect();
            // Each shard has its own leaves, and so its own gradient graph.
            let leaves = network
                .parameters()
                .iter()
                .map(|p| Rows::from_inner(p.clone()).set_require_grad(differentiate));
            let network = Network::new(network.architecture().clone(), leaves.collect());
            let offset = index * shard_rows;
            let posterior = network.encode(&inputs);
            let draw = draw(&posterior, offset..offset + cells.len());
            let seed = seed.named("terms").numbered(index);
            let mut fractions: Vec<f64> =
                self.loss.terms.iter().flat_map(|(_, term)| term.waypoints(seed)).collect();
            fractions.sort_by(f64::total_cmp);
            fractions.dedup();
            let path = integrator.unchecked_path(&network, draw.clone(), &fractions)?;
            let outputs = network.decode(path.end);
            let waypoints = fractions.into_iter().zip(path.dense).collect();
            let data = self.data;
            let pass = Pass {
                data,
                batch,
                cells,
                offset,
                inputs,
                posterior,
                draw,
                outputs,
                network,
                seed,
                waypoints,
            };
            let pooled = self.loss.terms.iter().map(|(_, term)| term.pool(&pass)).collect();
            Ok(Shard { pass, pooled })
        });
        let shards = shards.into_iter().collect::<Result<Vec<_>, OdeError>>()?;

        let whole = |term: usize, index: usize| {
            Rows::cat(
                shards.iter().map(|shard| shard.pooled[term][index].clone().inner()).collect(),
                0,
            )
        };
        let counts = shards.first().into_iter().flat_map(|shard| shard.pooled.iter().map(Vec::len));
        let pooled: Vec<Vec<Rows<B>>> = counts
            .enumerate()
            .map(|(term, count)| (0..count).map(|index| whole(term, index)).collect())
            .collect();

        let mut losses = Losses::default();
        let mut gradients = vec![Vec::new(); network.parameters().len()];
        for (share, parts) in
            workers.map(shards, |shard| self.finish(shard, &pooled, differentiate))
        {
            losses.add(&share, 1.0);
            gradients.iter_mut().zip(parts).for_each(|(parts, part)| parts.extend(part));
        }
        Ok((losses, gradients))
    }

    /// A shard's share of the batch's losses, and of the gradient.
    fn finish(
        &self,
        shard: Shard<B>,
        pooled: &[Vec<Rows<B>>],
        differentiate: bool,
    ) -> (Losses, Vec<Option<Rows<B>>>) {
        let Shard { pass, pooled: own } = shard;
        let terms = self.loss.terms.iter().zip(own).zip(pooled).map(|(((_, term), own), batch)| {
            let pair = |(own, batch): (_, &Rows<B>)| Pooled {
                own,
                batch: Rows::from_inner(batch.clone()),
            };
            term.per_cell(&pass, &own.into_iter().zip(batch).map(pair).collect::<Vec<_>>())
        });
        let terms = Rows::cat(terms.collect(), 1).sum_dim(0).div_scalar(pass.batch.len() as f32);
        let network = pass.network.clone();
        drop(pass);

        let weights = || self.loss.terms.iter().map(|(weight, _)| *weight);
        let gradients = differentiate.then(|| {
            let weights = host::upload(
                weights().map(|w| w as f32).collect(),
                terms.dims(),
                &network.device(),
            );
            let mut gradients = (terms.clone() * weights).sum().backward();
            network.parameters().iter().map(|p| p.grad_remove(&mut gradients)).collect()
        });
        // Last, so that a GPU has the whole pass before the host waits for it.
        let values: Vec<f64> = host::download(terms.inner()).into_iter().map(f64::from).collect();
        let total = weights().zip(&values).map(|(w, v)| w * v).sum();
        (Losses { total, terms: values }, gradients.unwrap_or_default())
    }
}
