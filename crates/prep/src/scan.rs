//! Finding motifs in the sequences of peaks, with motifmatchr's defaults.

use dynavelo_core::{Csr, MotifProfile, vectorised};
use rayon::prelude::*;

const P_VALUE: f64 = 5e-5;
const PSEUDOCOUNT: f64 = 0.8;
/// Scores are whole hundredths of a bit.
const UNITS_PER_BIT: f64 = 100.0;
/// Strands that are scored at once.
const LANES: usize = 64;
/// Bases per table look-up. The fifth letter stands for anything but A, C, G and T.
const WORD: usize = 3;
const WORDS: usize = 125;

/// The share of G and C among a sequence's known bases; NaN if it has none.
pub fn gc_share(sequence: &[u8]) -> f32 {
    let [a, c, g, t, _] = composition([sequence]);
    ((c + g) / (a + c + g + t)) as f32
}

/// Sequences × motifs, with a one where either strand has a site with p below 5e-5.
///
/// The background is the sequences' own base composition. A motif too short to reach that p
/// matches at its best possible score.
pub fn scan(sequences: &[Vec<u8>], motifs: &[MotifProfile]) -> Csr {
    let [a, c, g, t, _] = composition(sequences.iter().map(Vec::as_slice));
    let strong = ((c + g + 1.0) / (a + c + g + t + 2.0)) / 2.0;
    let background = [0.5 - strong, strong, strong, 0.5 - strong];
    let mut strands: Vec<Strand> = motifs
        .par_iter()
        .enumerate()
        .flat_map_iter(|(index, motif)| Strand::both(index, motif, background))
        .collect();
    strands.sort_by_key(|strand| strand.scores.len());
    let panels: Vec<Panel> = strands.chunks(LANES).map(Panel::new).collect();
    let longest = strands.last().map_or(0, |strand| strand.scores.len());
    let rows: Vec<Vec<usize>> = (sequences.par_iter())
        .map(|sequence| {
            let mut letters: Vec<u8> = sequence.iter().map(|base| letter(*base)).collect();
            letters.resize(sequence.len() + longest + 2 * WORD, 4);
            let words: Vec<u8> = letters
                .windows(WORD)
                .map(|word| word.iter().fold(0, |code, letter| 5 * code + letter))
                .collect();
            let mut found: Vec<usize> =
                panels.iter().flat_map(|panel| panel.matches(&words, sequence.len())).collect();
            found.sort_unstable();
            found.dedup();
            found
        })
        .collect();
    Csr::from_rows(
        motifs.len(),
        rows.into_iter().map(|row| row.into_iter().map(|motif| (motif, 1.0))),
    )
}

fn letter(base: u8) -> u8 {
    match base.to_ascii_uppercase() {
        b'A' => 0,
        b'C' => 1,
        b'G' => 2,
        b'T' => 3,
        _ => 4,
    }
}

fn composition<'a>(sequences: impl IntoIterator<Item = &'a [u8]>) -> [f64; 5] {
    let mut counts = [0_u64; 5];
    sequences.into_iter().flatten().for_each(|base| counts[usize::from(letter(*base))] += 1);
    counts.map(|count| count as f64)
}

/// One strand of a motif. Scores are losses against the best base, so their sum can saturate.
struct Strand {
    motif: usize,
    scores: Vec<[u16; 4]>,
    most_loss: u16,
}

impl Strand {
    fn both(motif: usize, profile: &MotifProfile, background: [f64; 4]) -> [Self; 2] {
        let losses = |counts: &[f64; 4]| {
            let bits =
                [0, 1, 2, 3].map(|base| (counts[base] / background[base] + PSEUDOCOUNT).log2());
            let best = bits.into_iter().fold(f64::MIN, f64::max);
            bits.map(|bits| ((best - bits) * UNITS_PER_BIT).round() as u16)
        };
        let scores: Vec<[u16; 4]> = profile.site_counts().iter().map(losses).collect();
        // The distribution of a random site's loss.
        let mut chances = vec![1.0];
        for position in &scores {
            let mut next =
                vec![0.0; chances.len() + usize::from(position.iter().copied().fold(0, u16::max))];
            for (loss, share) in position.iter().zip(background) {
                next[usize::from(*loss)..]
                    .iter_mut()
                    .zip(&chances)
                    .for_each(|(sum, chance)| *sum += share * chance);
            }
            chances = next;
        }
        let mut tail = 0.0;
        let allowed = chances
            .iter()
            .take_while(|chance| {
                tail += **chance;
                tail <= P_VALUE
            })
            .count();
        let most_loss = allowed.saturating_sub(1).min(usize::from(u16::MAX - 1)) as u16;
        let reverse = scores.iter().rev().map(|[a, c, g, t]| [*t, *g, *c, *a]).collect();
        [Self { motif, scores, most_loss }, Self { motif, scores: reverse, most_loss }]
    }
}

/// For strands of similar length: the loss of every word, at each of their word offsets.
struct Panel<'a> {
    strands: &'a [Strand],
    tables: Vec<Vec<[u16; LANES]>>,
}

impl<'a> Panel<'a> {
    fn new(strands: &'a [Strand]) -> Self {
        let loss = |strand: &Strand, offset: usize, word: usize| {
            let letters = [word / 25, word / 5 % 5, word % 5];
            let losses = strand
                .scores
                .iter()
                .skip(offset)
                .zip(letters)
                .map(|(scores, letter)| scores.get(letter).copied().unwrap_or(u16::MAX));
            losses.fold(0, u16::saturating_add)
        };
        let table = |offset| {
            (0..WORDS)
                .map(|word| {
                    std::array::from_fn(|lane| {
                        strands.get(lane).map_or(0, |strand| loss(strand, offset, word))
                    })
                })
                .collect()
        };
        Self {
            strands,
            tables: (0..strands[strands.len() - 1].scores.len()).step_by(WORD).map(table).collect(),
        }
    }

    fn matches(&self, words: &[u8], positions: usize) -> impl Iterator<Item = usize> + use<'a> {
        let mut best = [u16::MAX; LANES];
        vectorised!({
            for position in 0..positions {
                let mut sums = [0_u16; LANES];
                for (index, table) in self.tables.iter().enumerate() {
                    let losses = &table[usize::from(words[position + index * WORD])];
                    for lane in 0..LANES {
                        sums[lane] = sums[lane].saturating_add(losses[lane]);
                    }
                }
                for lane in 0..LANES {
                    best[lane] = best[lane].min(sums[lane]);
                }
            }
        });
        self.strands
            .iter()
            .zip(best)
            .filter(|(strand, loss)| *loss <= strand.most_loss)
            .map(|(strand, _)| strand.motif)
    }
}

#[cfg(test)]
mod tests {
    use dynavelo_core::random::Seed;
    use rand::RngExt;

    use super::*;

    fn exact(site: &str) -> MotifProfile {
        let counts = site
            .bytes()
            .map(|base| [0, 1, 2, 3].map(|other| if letter(base) == other { 50.0 } else { 0.0 }));
        MotifProfile { name: site.into(), counts: counts.collect() }
    }

    #[test]
    fn sites_match_on_both_strands_at_both_ends_and_in_any_case() {
        let sequences = ["AGGAAGTCcccc", "ttttGACTTCCT", "AGGANGTC", "ccAGGAAGT", "gCACGTGg", ""]
            .map(|s| s.as_bytes().to_vec());
        let found = scan(&sequences, &[exact("AGGAAGTC"), exact("CACGTG")]);
        let motifs: Vec<Vec<usize>> =
            (0..6).map(|row| found.row(row).map(|(motif, _)| motif).collect()).collect();
        assert_eq!(motifs, [vec![0], vec![0], vec![], vec![], vec![1], vec![]]);
        assert_eq!(gc_share(b"gcNNAT"), 0.5);
    }

    #[test]
    fn random_sequence_matches_at_the_stated_rate() {
        let mut random = Seed(0).generator();
        let motifs: Vec<_> = (0..70)
            .map(|index| {
                let counts = (0..12 + index % 9)
                    .map(|_| [(); 4].map(|()| 100.0 * random.random::<f64>().powi(3)));
                MotifProfile { name: String::new(), counts: counts.collect() }
            })
            .collect();
        let sequences: Vec<Vec<u8>> = (0..2000)
            .map(|_| (0..515).map(|_| b"AAACCGGTTT"[random.random_range(0..10)]).collect())
            .collect();
        let rate = scan(&sequences, &motifs).parts().2.len() as f64 / (2000.0 * 70.0 * 1000.0);
        assert!((0.9..1.05).contains(&(rate / P_VALUE)), "{rate}");
    }
}
