//! Prints the seconds for fate probabilities: the fastest of three. `compare_fates.py` runs it.
#![allow(clippy::print_stdout)]

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use dynavelo::io::{AnnData, Role};
use dynavelo::trajectory::fate_probabilities;

fn main() {
    let folder =
        PathBuf::from(std::env::var_os("DYNAVELO_BENCH_DATA").expect("set DYNAVELO_BENCH_DATA"));
    let file = AnnData::open(&(&folder.join("fates.h5ad")).into(), Role::Rna).unwrap();
    let transitions = file.graph("transitions").unwrap().into_sparse();
    let states = file.labels("terminal_state").unwrap().of_all_rows().clone();
    // The first group is that of the cells without a state.
    let terminal = states.members(0..states.codes().len()).split_off(1);
    let seconds = |_| {
        let began = Instant::now();
        black_box(fate_probabilities(&transitions, &terminal).unwrap());
        began.elapsed().as_secs_f64()
    };
    println!("{}", (0..3).map(seconds).fold(f64::MAX, f64::min));
}
