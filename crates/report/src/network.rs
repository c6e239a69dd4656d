use std::f32::consts::TAU;

use crate::Figure;
use crate::colours::{BLUE, INK, VERMILION};
use crate::figure::{Anchor, LINE, Point, TOP, text_width};

/// Regulators in a column on the left, and targets on the right. Each edge is a regulator, a target and a signed strength.
pub fn network(title: &str, edges: &[(String, String, f32)]) -> Figure {
    let mut nodes: [Vec<&str>; 2] = Default::default();
    edges.iter().for_each(|(from, ..)| {
        nodes[0].extend((!nodes[0].contains(&from.as_str())).then_some(from.as_str()))
    });
    // Targets follow their first regulator, so that few edges cross.
    for regulator in nodes[0].clone() {
        edges.iter().filter(|(from, ..)| from == regulator).for_each(|(_, to, _)| {
            nodes[1].extend((!nodes[1].contains(&to.as_str())).then_some(to.as_str()))
        });
    }
    let [left, right] = nodes
        .each_ref()
        .map(|names| 26.0 + names.iter().map(|name| text_width(name)).fold(0.0, f32::max));
    let height = LINE * nodes[0].len().max(nodes[1].len()) as f32;
    let span = 240.0;
    let mut figure = Figure::new(title, [left + span + right, TOP + height + 3.0 * LINE]);
    let place = |side: usize, name: &str| -> Point {
        let row = nodes[side].iter().position(|node| *node == name).unwrap_or(0);
        [left + span * side as f32, TOP + height * (row as f32 + 0.5) / nodes[side].len() as f32]
    };
    let strongest =
        edges.iter().fold(f32::MIN_POSITIVE, |most, (.., strength)| strength.abs().max(most));
    for (from, to, strength) in edges {
        let [x, y] = place(0, from);
        let [end, level] = place(1, to);
        let width = 0.6 + 2.2 * strength.abs() / strongest;
        let end = end - 7.0;
        let colour = if *strength > 0.0 { VERMILION } else { BLUE };
        let point = |step: u8| {
            [
                x + (end - 6.0 - x) * f32::from(step) / 24.0,
                y + (level - y) * (1.0 - (TAU * f32::from(step) / 48.0).cos()) / 2.0,
            ]
        };
        figure.line(&(0..=24).map(point).collect::<Vec<_>>(), colour, width);
        match *strength > 0.0 {
            true => figure.arrowhead([x, level], [end + 2.0, level], 9.0, colour),
            false => {
                figure.line(&[[end - 5.0, level - 5.0], [end - 5.0, level + 5.0]], colour, 2.0)
            }
        }
    }
    for (side, (offset, anchor)) in
        [(-9.0, Anchor::End), (9.0, Anchor::Start)].into_iter().enumerate()
    {
        for name in &nodes[side] {
            let [x, y] = place(side, name);
            figure.dots([[x, y]], INK, 7.0, 1.0);
            figure.text([x + offset, y], anchor, name);
        }
    }
    figure.legend(
        [left + 30.0, TOP + height + LINE],
        &[("activates".into(), VERMILION), ("represses".into(), BLUE)],
        LINE,
    );
    figure
}
