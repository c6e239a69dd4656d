//! One cell's life. Levels are scaled so that full transcription holds each of them at one.

use dynavelo_core::random::Generator;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::network::{Gene, Network};

pub(crate) const STEP: f32 = 0.1;
/// Genes outside the circuit forget their past, so they are followed only this many steps.
const TF_STEPS: usize = 120;
const TARGET_STEPS: usize = 75;
/// Target genes regulate nothing, and can take longer steps.
const TARGET_STRIDE: usize = 3;

const BASAL_TRANSCRIPTION: f32 = 0.02;
const HALF_ACTIVE_PROTEIN: f32 = 0.4;
const SIGNAL_LIFETIME: f32 = 2.0;
const EXIT_ACTIVITY: f32 = 0.85;

#[derive(Clone, Copy, Default)]
pub(crate) struct Levels {
    pub unspliced: f32,
    pub spliced: f32,
    protein: f32,
    /// How open a TF's motif is. This is what regulates its targets.
    pub activity: f32,
    signal: f32,
}

pub(crate) struct Cell {
    pub time: f32,
    pub cell_type: &'static str,
    pub fate: &'static str,
    /// The types that its path goes through from here on.
    pub future: Vec<&'static str>,
    pub levels: Vec<Levels>,
}

impl Levels {
    pub fn steady(level: f32, signal: f32) -> Self {
        Self { unspliced: level, spliced: level, protein: level, activity: binding(level), signal }
    }

    pub fn spliced_velocity(&self, gene: &Gene) -> f32 {
        gene.degradation * (self.unspliced - self.spliced)
    }

    pub fn activity_velocity(&self, gene: &Gene) -> f32 {
        gene.response * (binding(self.protein) - self.activity)
    }

    /// Implicit Euler steps, which are stable at any rate.
    fn express(&mut self, gene: &Gene, transcription: f32, step: f32) {
        let approach = |level: &mut f32, goal: f32, rate: f32| {
            *level += (goal - *level) * rate * step / (1.0 + rate * step)
        };
        approach(&mut self.unspliced, transcription, gene.splicing);
        approach(&mut self.spliced, self.unspliced, gene.degradation);
    }

    fn regulate(&mut self, gene: &Gene, random: &mut Generator) {
        self.activity += STEP * self.activity_velocity(gene);
        self.protein += STEP * gene.response * (self.spliced - self.protein);
        // An Ornstein-Uhlenbeck process of variance one.
        let kept = 1.0 - STEP / SIGNAL_LIFETIME;
        self.signal = kept * self.signal
            + (1.0 - kept * kept).sqrt() * random.sample::<f32, _>(StandardNormal);
    }
}

/// A Hill function with exponent three.
fn binding(protein: f32) -> f32 {
    let ratio = (protein / HALF_ACTIVE_PROTEIN).powi(3);
    ratio / (1.0 + ratio)
}

fn transcription(gene: &Gene, own: usize, levels: &[Levels]) -> f32 {
    let inputs = gene.inputs.iter().map(|(regulator, weight)| weight * levels[*regulator].activity);
    let drive = gene.bias + gene.noise * levels[own].signal + inputs.sum::<f32>();
    let switched = 0.5 + 0.5 * drive / (1.0 + drive * drive).sqrt();
    gene.dosage * (BASAL_TRANSCRIPTION + (1.0 - BASAL_TRANSCRIPTION) * switched)
}

impl Network {
    /// Follows the circuit to the end of a path, and catches the cell at a uniform time along it.
    pub fn cell(&self, random: &mut Generator) -> Cell {
        let (path, fate) = self.path(random);
        let core = self.deciders();
        let caught = random.random_range(0..path.len());
        let mut levels = vec![Levels::default(); self.genes.len()];
        let settle = |levels: &mut [Levels], index: usize, signal: f32| {
            levels[index].signal = signal;
            levels[index] =
                Levels::steady(transcription(&self.genes[index], index, levels), signal);
        };
        let first = caught.saturating_sub(TF_STEPS);
        let first_for_targets = caught.saturating_sub(TARGET_STEPS);
        for (step, circuit) in path.iter().enumerate().take(caught + 1).skip(first) {
            levels[..core].copy_from_slice(circuit);
            if step == first {
                (core..self.tfs)
                    .for_each(|tf| settle(&mut levels, tf, random.sample(StandardNormal)));
            } else {
                self.step_tfs(&mut levels, core..self.tfs, random);
            }
            if step == first_for_targets {
                (self.tfs..self.genes.len()).for_each(|target| settle(&mut levels, target, 0.0));
            } else if step > first_for_targets && (caught - step).is_multiple_of(TARGET_STRIDE) {
                let length = STEP * TARGET_STRIDE.min(step - first_for_targets) as f32;
                for (target, gene) in self.genes.iter().enumerate().skip(self.tfs) {
                    let rate = transcription(gene, target, &levels);
                    levels[target].express(gene, rate, length);
                }
            }
        }
        let mut future: Vec<_> =
            path[caught..].iter().map(|levels| self.cell_type(levels)).collect();
        future.dedup();
        Cell { time: caught as f32 * STEP, cell_type: future[0], fate, future, levels }
    }

    fn path(&self, random: &mut Generator) -> (Vec<Vec<Levels>>, &'static str) {
        let starts = self.circuit.genes.iter().zip(&self.genes);
        let start = starts.map(|(own, gene)| {
            Levels::steady(own.start * gene.dosage, random.sample(StandardNormal))
        });
        let mut start: Vec<Levels> = start.collect();
        start.resize(self.deciders(), Levels::default());
        for tf in self.circuit.genes.len()..self.deciders() {
            start[tf] = Levels::steady(transcription(&self.genes[tf], tf, &start), 0.0);
        }
        let mut path = vec![start];
        let exits: Vec<_> = self
            .circuit
            .exits
            .iter()
            .map(|(tf, fate)| (self.circuit.position(tf), *fate))
            .collect();
        while (path.len() as f32) * STEP < self.circuit.horizon {
            let mut levels = path[path.len() - 1].clone();
            if let Some((_, fate)) =
                exits.iter().find(|(tf, _)| levels[*tf].activity > EXIT_ACTIVITY)
            {
                return (path, fate);
            }
            self.step_tfs(&mut levels, 0..self.deciders(), random);
            path.push(levels);
        }
        (path, "none")
    }

    pub fn step_tfs(
        &self,
        levels: &mut [Levels],
        tfs: std::ops::Range<usize>,
        random: &mut Generator,
    ) {
        for tf in tfs.clone() {
            let rate = transcription(&self.genes[tf], tf, levels);
            levels[tf].express(&self.genes[tf], rate, STEP);
        }
        for tf in tfs {
            levels[tf].regulate(&self.genes[tf], random);
        }
    }

    /// Named after the most expressed marker. An exit counts for more, as its activator stays on.
    fn cell_type(&self, levels: &[Levels]) -> &'static str {
        let is_exit = |name| self.circuit.exits.iter().any(|(tf, _)| *tf == name);
        let markers =
            self.circuit.genes.iter().zip(levels).filter(|(gene, _)| !gene.cell_type.is_empty());
        let scored = markers.map(|(gene, levels)| {
            (gene.cell_type, levels.spliced * if is_exit(gene.name) { 4.0 } else { 1.0 })
        });
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |(cell_type, _)| cell_type)
    }
}
