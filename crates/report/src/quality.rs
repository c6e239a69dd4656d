//! The table of quality figures.

use crate::Page;
use crate::numbers::rounded;

/// How far to trust one fit. docs/fit.md explains each figure.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the page explains the figures")]
pub struct Figures {
    pub cells: usize,
    pub guide_agreement: Option<f32>,
    pub root_is_earlier: Option<f32>,
    pub cross_boundary_direction: Option<f32>,
    pub held_out_guide_agreement: Option<f32>,
    pub coherence: Option<f32>,
    pub genes_switched_off: Option<f32>,
    pub member_agreement: Option<f32>,
    /// As a sentence.
    pub verdict: Option<String>,
    /// Whether it had a guide, and neither a root nor a transition.
    pub is_direction_unchecked: bool,
    /// The cells on a cycle or apart from the others.
    pub unordered_cells: usize,
    /// The cells that show no sign of moving.
    pub resting_cells: usize,
}

struct Line {
    name: &'static str,
    value: fn(&Figures) -> Option<f32>,
    meaning: &'static str,
}

const LINES: [Line; 7] = [
    Line {
        name: "Guide agreement",
        value: |fit| fit.guide_agreement,
        meaning: "Whether the guide is more than noise. Good velocities reach 0.8.",
    },
    Line {
        name: "Root comes first",
        value: |fit| fit.root_is_earlier,
        meaning: "Near 1 if time starts at the named root.",
    },
    Line {
        name: "Cross-boundary direction",
        value: |fit| fit.cross_boundary_direction,
        meaning: "From −1 to 1: whether arrows follow the named transitions.",
    },
    Line {
        name: "Held-out agreement",
        value: |fit| fit.held_out_guide_agreement,
        meaning: "With a guide that training never saw. It is low in many right fits too.",
    },
    Line {
        name: "Coherence",
        value: |fit| fit.coherence,
        meaning: "Whether neighbours move alike. It says nothing of direction.",
    },
    Line {
        name: "Genes switched off",
        value: |fit| fit.genes_switched_off,
        meaning: "The share of expressed genes without any velocity. It should be near 0.",
    },
    Line {
        name: "Member agreement",
        value: |fit| fit.member_agreement,
        meaning: "Between the networks of an ensemble. It should be near 1.",
    },
];

/// A column for each named fit.
pub(crate) fn add_quality(page: &mut Page, fits: &[(&str, &Figures)]) {
    let row = |name: &str, values: Vec<String>, meaning: &str| {
        [vec![name.into()], values, vec![meaning.into()]].concat()
    };
    let header =
        row("Figure", fits.iter().map(|(name, _)| name.to_string()).collect(), "How to read it");
    let mut rows =
        vec![row("Cells", fits.iter().map(|(_, fit)| fit.cells.to_string()).collect(), "")];
    for Line { name, value, meaning } in LINES {
        let shown = |fit: &Figures| match value(fit) {
            Some(number) if number.is_finite() => rounded(number.into()),
            _ => String::new(),
        };
        let values: Vec<String> = fits.iter().map(|(_, fit)| shown(fit)).collect();
        if values.iter().any(|value| !value.is_empty()) {
            rows.push(row(name, values, meaning));
        }
    }
    page.section("Quality");
    for (name, fit) in fits {
        if let Some(verdict) = &fit.verdict {
            page.text(&format!("{name}: {verdict}"));
        }
    }
    page.table(&header, &rows);

    for (name, fit) in fits {
        if fit.is_direction_unchecked {
            page.text(&format!("{name}: the guide's direction was not checked. If it runs backwards, so does everything below; a fit with a root or transitions checks it."));
        }
        if fit.resting_cells > 0 {
            let cells = fit.resting_cells;
            page.text(&format!("{name}: {cells} cells show no sign of moving, so they have no streams and no order."));
        }
        if fit.unordered_cells > 0 {
            let cells = fit.unordered_cells;
            page.text(&format!("{name}: {cells} cells lie on a cycle or apart from the others, where latent time gives no order."));
        }
    }
}
