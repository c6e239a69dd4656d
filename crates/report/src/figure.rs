use std::fmt::Write;
use std::sync::LazyLock;

use resvg::{tiny_skia, usvg};

use crate::Colour;
use crate::colours::{INK, SHADES, Scale};

pub(crate) type Point = [f32; 2];

pub(crate) const FONT: f32 = 12.0;
/// The height of a line of text, and the top of what is below a title.
pub(crate) const LINE: f32 = 17.0;
pub(crate) const TOP: f32 = 38.0;
const LONGEST_LABEL: usize = 64;
/// Pixels for each unit of the SVG: 288 to the inch.
const RESOLUTION: f32 = 3.0;

/// A figure could not be drawn as pixels.
#[derive(Debug, thiserror::Error)]
#[error("cannot draw the figure {title:?} as a PNG ({reason}); use its SVG")]
pub struct RenderError {
    title: String,
    reason: String,
}

/// A finished drawing.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Its title.
    pub title: String,
    size: Point,
    body: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// Text as it must stand in XML or HTML. Control characters, which XML cannot hold, become spaces.
pub fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.into_iter().fold(text.replace(char::is_control, " "), |text, (letter, entity)| {
        text.replace(letter, entity)
    })
}

/// At most `most` letters, with the middle left out.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let letters: Vec<char> = text.chars().collect();
    match letters.len().checked_sub(most + 1) {
        Some(excess) => letters[..most / 2]
            .iter()
            .chain(&['…'])
            .chain(&letters[most / 2 + excess + 2..])
            .collect(),
        None => text.into(),
    }
}

/// Generous, as a viewer may choose another font.
pub(crate) fn text_width(text: &str) -> f32 {
    let width =
        |letter: char| if letter.is_ascii_lowercase() || letter == ' ' { 0.58 } else { 0.72 };
    FONT * text.chars().take(LONGEST_LABEL).map(width).sum::<f32>()
}

impl Figure {
    pub(crate) fn new(title: &str, size: Point) -> Self {
        let shown = shortened(title, 2 * LONGEST_LABEL);
        let width = shown.split_inclusive(' ').map(text_width).sum::<f32>() * 1.15;
        let body = format!(r#"<text x="12" y="21" font-size="14">{}</text>"#, escaped(&shown));
        Self { title: title.into(), size: [size[0].max(width + 24.0).ceil(), size[1].ceil()], body }
    }

    /// As an SVG document, which can also stand within HTML.
    pub fn svg(&self) -> String {
        let [width, height] = self.size;
        let title = escaped(&self.title);
        let style = format!(
            r#"font-family="DejaVu Sans, Verdana, Arial, sans-serif" font-size="{FONT}" fill="{INK}" stroke-linecap="round" stroke-linejoin="round""#
        );
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" {style}><title>{title}</title><rect width="100%" height="100%" fill="white"/>{}</svg>"#,
            self.body
        )
    }

    /// As a PNG file, with a font of its own.
    pub fn png(&self) -> Result<Vec<u8>, RenderError> {
        static FONTS: LazyLock<usvg::FontdbResolver> = LazyLock::new(|| {
            let mut fonts = usvg::fontdb::Database::new();
            fonts.load_font_data(dejavu::sans::regular().into());
            usvg::FontdbResolver::new(|| fonts)
        });
        let render = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
            let tree = usvg::Tree::from_str(
                &self.svg(),
                &Default::default(),
                &usvg::Resolvers { font: &*FONTS, ..Default::default() },
            )?;
            let [width, height] = self.size.map(|size| (size * RESOLUTION) as u32);
            let mut pixels = tiny_skia::Pixmap::new(width, height).ok_or("it has no size")?;
            resvg::render(
                &tree,
                tiny_skia::Transform::from_scale(RESOLUTION, RESOLUTION),
                &mut pixels.as_mut(),
            );
            Ok(pixels.encode_png()?)
        };
        render()
            .map_err(|reason| RenderError { title: self.title.clone(), reason: reason.to_string() })
    }

    /// The text is centred on `y`.
    pub(crate) fn text(&mut self, [x, y]: Point, anchor: Anchor, text: &str) {
        let anchor = ["start", "middle", "end"][anchor as usize];
        let text = escaped(&shortened(text, LONGEST_LABEL));
        _ = write!(
            self.body,
            r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}">{text}</text>"#,
            y + 0.35 * FONT
        );
    }

    pub(crate) fn upright_text(&mut self, [x, y]: Point, anchor: Anchor, text: &str) {
        _ = write!(self.body, r#"<g transform="rotate(-90 {x:.1} {y:.1})">"#);
        self.text([x, y], anchor, text);
        self.body += "</g>";
    }

    fn outline(&mut self, points: &[Point]) {
        self.body += "<path d=\"";
        for (index, [x, y]) in points.iter().filter(|[x, y]| (x + y).is_finite()).enumerate() {
            _ = write!(self.body, "{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' });
        }
    }

    pub(crate) fn line(&mut self, points: &[Point], colour: Colour, width: f32) {
        self.outline(points);
        _ = write!(self.body, r#"" fill="none" stroke="{colour}" stroke-width="{width:.1}"/>"#);
    }

    pub(crate) fn area(&mut self, points: &[Point], colour: Colour, opacity: f32) {
        self.outline(points);
        _ = write!(self.body, r#"Z" fill="{colour}" fill-opacity="{opacity}"/>"#);
    }

    pub(crate) fn tile(&mut self, [x, y]: Point, [width, height]: Point, colour: Colour) {
        _ = write!(
            self.body,
            r#"<path d="M{x:.1} {y:.1}h{:.1}v{height:.1}H{x:.1}Z" fill="{colour}" shape-rendering="crispEdges"/>"#,
            width + 0.2
        );
    }

    /// Dots as lines without length, which take the fewest bytes.
    pub(crate) fn dots(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        colour: Colour,
        size: f32,
        opacity: f32,
    ) {
        self.body += "<path d=\"";
        points
            .into_iter()
            .filter(|[x, y]| (x + y).is_finite())
            .for_each(|[x, y]| _ = write!(self.body, "M{x:.1} {y:.1}h0"));
        _ = write!(
            self.body,
            r#"" stroke="{colour}" stroke-width="{size:.1}" stroke-opacity="{opacity}"/>"#
        );
    }

    /// A head whose tip is at `to`.
    pub(crate) fn arrowhead(&mut self, from: Point, to: Point, size: f32, colour: Colour) {
        let angle = (to[1] - from[1]).atan2(to[0] - from[0]);
        let corner =
            |turn: f32| [to[0] - size * (angle + turn).cos(), to[1] - size * (angle + turn).sin()];
        self.area(&[to, corner(0.42), corner(-0.42)], colour, 1.0);
    }

    pub(crate) fn legend(
        &mut self,
        [mut x, top]: Point,
        entries: &[(String, Colour)],
        height: f32,
    ) {
        for column in entries.chunks(legend_rows(height)) {
            for (row, (name, colour)) in column.iter().enumerate() {
                let y = top + LINE * (row as f32 + 0.5);
                self.dots([[x + 5.0, y]], *colour, 10.0, 1.0);
                self.text([x + 16.0, y], Anchor::Start, name);
            }
            x += legend_width(column, height);
        }
    }

    /// It is [`COLOUR_BAR`] wide.
    pub(crate) fn colour_bar(&mut self, [x, y]: Point, scale: &Scale, label: &str) {
        const HEIGHT: f32 = 164.0;
        let [low, high] = scale.limits;
        for shade in 0..SHADES {
            let value = high + (low - high) * shade as f32 / (SHADES - 1) as f32;
            self.tile(
                [x + 20.0, y + HEIGHT * shade as f32 / SHADES as f32],
                [12.0, HEIGHT / SHADES as f32 + 0.2],
                scale.colour(value),
            );
        }
        for (share, value) in [(0.0, high), (0.5, low.midpoint(high)), (1.0, low)] {
            self.text(
                [x + 37.0, y + HEIGHT * share],
                Anchor::Start,
                &crate::numbers::short_number(value),
            );
        }
        self.upright_text([x + 9.0, y + HEIGHT / 2.0], Anchor::Middle, label);
    }
}

pub(crate) const COLOUR_BAR: f32 = 96.0;

fn legend_rows(height: f32) -> usize {
    ((height / LINE) as usize).max(1)
}

pub(crate) fn legend_width(entries: &[(String, Colour)], height: f32) -> f32 {
    entries
        .chunks(legend_rows(height))
        .map(|column| 28.0 + column.iter().map(|(name, _)| text_width(name)).fold(0.0, f32::max))
        .sum()
}
