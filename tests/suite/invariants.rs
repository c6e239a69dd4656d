//! Seeded property tests.

use dynavelo::core::Moments;
use dynavelo::core::random::{Generator, Seed};
use dynavelo::core::{Csr, Matrix, NamedMatrix};
use dynavelo::io::{AnnData, Axis, Column, Contents, Role, read_csv, write_csv};
use dynavelo::perturb::t_test::{TTest, adjusted};
use dynavelo::trajectory::fate_probabilities;
use ndarray::{Array2, s};
use rand::RngExt;

fn cases(count: usize) -> impl Iterator<Item = Generator> {
    (0..count).map(|case| Seed(11).numbered(case).generator())
}

fn name(random: &mut Generator) -> String {
    let letters: Vec<char> = "aZ1 ,;\"=+-@<&/α\n".chars().collect();
    (0..random.random_range(1..6)).map(|_| letters[random.random_range(0..letters.len())]).collect()
}

#[test]
fn what_is_written_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for mut random in cases(30) {
        let [cells, features]: [Vec<String>; 2] =
            [(); 2].map(|()| (0..random.random_range(1..9)).map(|_| name(&mut random)).collect());
        let dense = Array2::from_shape_simple_fn((cells.len(), features.len()), || {
            random.random_range(-2.0..2.0_f32).max(0.0)
        });
        let values: Matrix =
            if random.random() { dense.into() } else { Matrix::from(dense).into_sparse().into() };
        let matrix = NamedMatrix::new(cells.clone(), features.clone(), values).unwrap();
        let column = Column::Text(cells.clone());
        Contents {
            matrix: matrix.clone(),
            layers: Vec::new(),
            columns: vec![(Axis::Cells, "text".into(), column.clone())],
        }
        .write(&path)
        .unwrap();
        let file = AnnData::open(&(&path).into(), Role::Rna).unwrap();
        assert_eq!(
            (file.matrix(None).unwrap(), file.column(Axis::Cells, "text").unwrap()),
            (matrix, column)
        );

        let rows = vec![features; 3];
        let mut found = Vec::<Vec<String>>::new();
        write_csv(&path.with_extension("csv"), rows.clone()).unwrap();
        let keep = |row: &[&str]| {
            found.push(row.iter().copied().map(String::from).collect());
            true
        };
        read_csv(&path.with_extension("csv"), keep).unwrap();
        assert_eq!(found, rows);
    }
}

#[test]
fn statistics_do_not_depend_on_how_rows_are_split_scaled_or_swapped() {
    for mut random in cases(100) {
        let rows = Array2::from_shape_simple_fn((random.random_range(4..40), 6), || {
            random.random_range(-1.0..2.0)
        });
        let cut = random.random_range(1..rows.nrows());
        let [first, second] =
            [rows.slice(s![..cut, ..]), rows.slice(s![cut.., ..])].map(Moments::of);
        let scaled = Moments::of((&rows * 64.0).view());
        let mut whole = first.clone();
        whole.merge(&second);
        approx::assert_relative_eq!(
            TTest::one_sample(&whole, 0).t,
            TTest::one_sample(&scaled, 0).t,
            max_relative = 1e-9
        );
        assert_eq!(
            TTest::two_samples(&first, &second, 1).t,
            -TTest::two_samples(&second, &first, 1).t
        );

        let p: Vec<f64> = (0..6).map(|column| TTest::one_sample(&whole, column).p()).collect();
        let pairs: Vec<(f64, f64)> = p.iter().copied().zip(adjusted(&p)).collect();
        assert!(pairs.iter().all(|(p, own)| (p * 0.999..=1.0).contains(own)
            && pairs.iter().all(|(q, other)| p > q || own <= other)));
    }
}

#[test]
fn fate_probabilities_sum_to_one_and_are_their_successors_mean() {
    for mut random in cases(30) {
        let cells = random.random_range(5..200);
        let row = |cell: usize| {
            [((cell + 1) % cells, 0.3), (random.random_range(0..cells), 0.6), (cell, 0.1)]
        };
        let transitions = Csr::from_rows(cells, (0..cells).map(row));
        let fates = fate_probabilities(&transitions, &[vec![0], vec![1, 2]]).unwrap();
        let next = Matrix::from(transitions).to_dense().dot(&fates);
        assert!((3..cells).all(|cell| (fates.row(cell).sum() - 1.0).abs() < 1e-5
            && (next[[cell, 0]] - fates[[cell, 0]]).abs() < 1e-5));
    }
}
