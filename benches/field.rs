//! Prints the seconds for Dynamo's fit and all cells' Jacobians: the fastest of six. `compare_dynamo.py` runs it.
#![allow(clippy::print_stdout)]

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use dynavelo::io::read_unnamed;
use dynavelo::vectorfield::VectorField;

fn main() {
    let folder =
        PathBuf::from(std::env::var_os("DYNAVELO_BENCH_DATA").expect("set DYNAVELO_BENCH_DATA"));
    let [points, moves, centres] = ["points", "moves", "centres"]
        .map(|name| read_unnamed(&folder.join(format!("{name}.csv"))).unwrap().mapv(f64::from));
    let centres: Vec<usize> = centres.column(0).iter().map(|centre| *centre as usize).collect();
    let seconds = |_| {
        let began = Instant::now();
        black_box(
            VectorField::fit(points.view(), moves.view(), &centres)
                .unwrap()
                .jacobians(points.view()),
        );
        began.elapsed().as_secs_f64()
    };
    println!("{}", (0..6).map(seconds).fold(f64::MAX, f64::min));
}
