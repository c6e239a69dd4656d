use std::fmt;

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour(pub u32);

pub(crate) const INK: Colour = Colour(0x222222);
pub(crate) const FAINT: Colour = Colour(0xc8c8c8);
pub(crate) const BLUE: Colour = Colour(0x0072b2);
pub(crate) const VERMILION: Colour = Colour(0xd55e00);

/// Okabe and Ito's colours, then Paul Tol's. Both sets were made for colour-blind readers.
const CATEGORIES: [u32; 16] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x332288, 0xddcc77, 0x882255,
    0x999933, 0x44aa99, 0xaa4499, 0x117733, 0xee8866, 0x777777, 0x99ddff,
];
/// Stops of viridis, and of ColorBrewer's blue to red.
const SEQUENTIAL: [u32; 6] = [0x440154, 0x414487, 0x2a788e, 0x22a884, 0x7ad151, 0xfde725];
const DIVERGING: [u32; 5] = [0x2166ac, 0x92c5de, 0xf0f0f0, 0xf4a582, 0xb2182b];
pub(crate) const SHADES: usize = 41;

/// The colour for a numbered category. They repeat after sixteen.
pub fn palette(index: usize) -> Colour {
    Colour(CATEGORIES[index % CATEGORIES.len()])
}

impl Colour {
    /// From `#rrggbb`, with or without opacity after it, as scanpy stores colours.
    pub fn parse(text: &str) -> Option<Self> {
        u32::from_str_radix(text.strip_prefix('#')?.get(..6)?, 16).ok().map(Self)
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

/// Colours for numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub limits: [f32; 2],
    stops: &'static [u32],
}

impl Scale {
    /// Symmetric about zero if there are negative values. The most extreme fiftieth does not set the limits.
    pub fn of(values: impl Iterator<Item = f32>) -> Self {
        let values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
        let most = dynavelo_core::stats::percentile(
            &mut values.iter().map(|value| value.abs()).collect::<Vec<_>>(),
            98.0,
        );
        let digit = 10_f32.powf(most.log10().floor());
        let most = if most > 0.0 { (most / digit).round() * digit } else { 1.0 };
        match values.iter().any(|value| *value < 0.0) {
            true => Self { limits: [-most, most], stops: &DIVERGING },
            false => Self { limits: [0.0, most], stops: &SEQUENTIAL },
        }
    }

    pub fn colour(&self, value: f32) -> Colour {
        if value.is_nan() {
            return FAINT;
        }
        let [low, high] = self.limits;
        let steps = (SHADES - 1) as f32;
        let place = (((value - low) / (high - low)).clamp(0.0, 1.0) * steps).round() / steps
            * (self.stops.len() - 1) as f32;
        let first = (place as usize).min(self.stops.len() - 2);
        let channel = |shift: u32| {
            let [from, to] =
                [first, first + 1].map(|stop| ((self.stops[stop] >> shift) & 255) as f32);
            ((from + (to - from) * (place - first as f32)).round() as u32) << shift
        };
        Colour(channel(16) | channel(8) | channel(0))
    }
}
