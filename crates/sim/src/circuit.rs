//! The TFs that make each topology.

use serde::Serialize;

/// The shape of the paths that cells take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// Progenitors choose one of two fates.
    Branch,
    /// Cells cycle until they leave by one exit.
    Cycle,
    /// Dark-zone cells cycle and enter the light zone. From there they return, or become plasma or
    /// memory cells.
    GerminalCentre,
}

pub(crate) struct CircuitGene {
    pub name: &'static str,
    /// The cell type while this TF is the most expressed one; empty if it marks none.
    pub cell_type: &'static str,
    /// Its level at time zero.
    pub start: f32,
    pub bias: f32,
    /// The standard deviation of the signals that it gets from outside the cell.
    pub noise: f32,
    pub inputs: &'static [(&'static str, f32)],
}

pub(crate) struct Circuit {
    pub genes: Vec<CircuitGene>,
    /// TFs whose full activity ends a path, with the name of that fate.
    pub exits: &'static [(&'static str, &'static str)],
    /// The longest path, in lifetimes of a typical mRNA.
    pub horizon: f32,
}

fn gene(
    name: &'static str,
    cell_type: &'static str,
    [start, bias, noise]: [f32; 3],
    inputs: &'static [(&'static str, f32)],
) -> CircuitGene {
    CircuitGene { name, cell_type, start, bias, noise, inputs }
}

impl Topology {
    #[rustfmt::skip]
    pub(crate) fn circuit(self) -> Circuit {
        match self {
            Self::Branch => Circuit {
                genes: vec![
                    gene("Stem", "progenitor", [1.0, -3.0, 0.3], &[]),
                    gene("Prime", "primed", [0.0, 3.0, 0.3], &[("Stem", -5.0), ("FateA", -6.0), ("FateB", -6.0)]),
                    gene("FateA", "early A", [0.0, -3.0, 1.0], &[("Prime", 4.0), ("FateA", 7.0), ("FateB", -10.0)]),
                    gene("FateB", "early B", [0.0, -3.0, 1.0], &[("Prime", 4.0), ("FateB", 7.0), ("FateA", -10.0)]),
                    gene("LateA", "late A", [0.0, -4.0, 0.3], &[("FateA", 7.0), ("Prime", -2.0)]),
                    gene("LateB", "late B", [0.0, -4.0, 0.3], &[("FateB", 7.0), ("Prime", -2.0)]),
                ],
                exits: &[("LateA", "A"), ("LateB", "B")],
                horizon: 22.0,
            },
            Self::Cycle => Circuit {
                genes: vec![
                    gene("PhaseG1", "G1", [1.0, 3.0, 0.3], &[("PhaseS", -9.0), ("Exit", -9.0)]),
                    gene("PhaseS", "S", [0.0, 3.0, 0.3], &[("PhaseG2M", -9.0), ("Exit", -9.0)]),
                    gene("PhaseG2M", "G2M", [0.5, 3.0, 0.3], &[("PhaseG1", -9.0), ("Exit", -9.0)]),
                    gene("Exit", "exiting", [0.0, -4.5, 1.5], &[("PhaseG2M", 4.2), ("Exit", 9.0)]),
                    gene("Mature", "mature", [0.0, -4.0, 0.3], &[("Exit", 7.0), ("PhaseG1", -3.0)]),
                ],
                exits: &[("Mature", "mature")],
                horizon: 40.0,
            },
            Self::GerminalCentre => Circuit {
                genes: vec![
                    gene("PhaseG1", "dark zone G1", [1.0, 3.0, 0.3], &[("PhaseS", -9.0), ("Light", -9.0), ("Plasma", -9.0), ("Memory", -9.0)]),
                    gene("PhaseS", "dark zone S", [0.0, 3.0, 0.3], &[("PhaseG2M", -9.0), ("Light", -9.0), ("Plasma", -9.0), ("Memory", -9.0), ("Recycle", -9.0)]),
                    gene("PhaseG2M", "dark zone G2M", [0.5, 3.0, 0.3], &[("PhaseG1", -9.0), ("Light", -9.0), ("Plasma", -9.0), ("Memory", -9.0), ("Recycle", -9.0)]),
                    gene("Light", "light zone", [0.0, -4.5, 1.5], &[("PhaseG2M", 5.0), ("Light", 9.0), ("Recycle", -12.0), ("Plasma", -12.0), ("Memory", -12.0)]),
                    gene("Select", "", [0.0, -4.0, 0.3], &[("Light", 7.0)]),
                    gene("Recycle", "recycling", [0.0, -4.0, 1.5], &[("Select", 6.0), ("Recycle", 2.0), ("Plasma", -12.0), ("Memory", -12.0)]),
                    gene("Plasma", "plasma", [0.0, -4.5, 1.5], &[("Select", 5.0), ("Plasma", 9.0), ("Recycle", -12.0), ("Memory", -12.0)]),
                    gene("Memory", "memory", [0.0, -4.5, 1.5], &[("Select", 5.0), ("Memory", 9.0), ("Recycle", -12.0), ("Plasma", -12.0)]),
                    gene("LatePlasma", "plasma", [0.0, -4.0, 0.3], &[("Plasma", 7.0), ("Light", -3.0)]),
                    gene("LateMemory", "memory", [0.0, -4.0, 0.3], &[("Memory", 7.0), ("Light", -3.0)]),
                ],
                exits: &[("LatePlasma", "plasma"), ("LateMemory", "memory")],
                horizon: 60.0,
            },
        }
    }
}
