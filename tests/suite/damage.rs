//! Seeded fuzzing: whatever happens to a file's bytes, reading it gives a result or an error.

use std::path::Path;

use dynavelo::Inputs;
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::io::{Contents, Role, Table, read_names, read_profiles, read_unnamed};
use dynavelo::model::Model;
use rand::RngExt;

use crate::common::{Flex, oracle_file};
use crate::stored::fixture;

/// `DYNAVELO_FUZZ` multiplies the number of cases. `read` tells whether the file was accepted.
fn survives(name: &str, whole: &[u8], cases: usize, read: impl Fn(&Path) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let factor = std::env::var("DYNAVELO_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    let path = folder.path().join(name);
    let mut refused = 0;
    std::fs::write(&path, whole).unwrap();
    assert!(read(&path));
    for case in 0..cases * factor {
        let random = &mut Seed(0).named(name).numbered(case).generator();
        let mut bytes = whole.to_vec();
        for _ in 0..random.random_range(1..=3 + whole.len() / 4000) {
            // Headers are at the start.
            let at = (random.random::<f64>().powi(2) * bytes.len() as f64) as usize;
            bytes[at] = [
                0,
                255,
                b'\n',
                b'9',
                b',',
                whole[random.random_range(0..whole.len())],
                random.random(),
            ][random.random_range(0..7)];
        }
        bytes.truncate(if case % 10 == 0 {
            random.random_range(0..whole.len())
        } else {
            whole.len()
        });
        std::fs::write(&path, bytes).unwrap();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&path)));
        refused += usize::from(!outcome.unwrap_or_else(|_| panic!("case {case} of {name}")));
    }
    assert!(refused > 0, "no damage to {name} was noticed");
}

#[test]
fn damaged_models_never_panic() {
    for path in [
        oracle_file("checkpoint.pth"),
        oracle_file("rna_only.pth"),
        fixture("checkpoint.safetensors"),
    ] {
        let name = path.file_name().unwrap().to_str().unwrap();
        survives(name, &std::fs::read(&path).unwrap(), 300, |path| {
            Model::<Flex>::load(path, &Default::default()).is_ok()
        });
    }
}

#[test]
fn damaged_anndata_never_panics() {
    survives("rna.h5ad", &std::fs::read(oracle_file("rna.h5ad")).unwrap(), 600, |path| {
        let loaded = Inputs::new(path).load(None, None, &Silent);
        let copy = |file| {
            dynavelo::io::AnnDataWriter::copy_of(file, path.with_extension("copy"))
                .and_then(|copy| copy.finish())
        };
        loaded.as_ref().is_ok_and(|loaded| {
            loaded.files[0].guide("velocity").is_ok() && copy(&loaded.files[0]).is_ok()
        })
    });
}

#[test]
fn damaged_text_never_panics() {
    let matrix = b"gene,AAACCTGAGAAGGCCT-1,AAACCTGAGACAGACC-1\nSpi1,1,0\n\"Pax5\",2.5,1e1\n";
    survives("matrix.csv", matrix, 500, |path| {
        Contents::read(&path.into(), Role::Rna, &[]).is_ok()
    });
    survives("table.csv", b"A title\nregulator;target\nA;B\nC;1,5\n", 300, |path| {
        Table::read(path).is_ok_and(|table| table.column(1).entries() > 0)
    });
    survives("bare.csv", b"1,2,3\n4,5,6\n", 300, |path| read_unnamed(path).is_ok());
    survives("genes.txt", "gene\nSpi1, Pax5\nß\n".as_bytes(), 100, |path| {
        read_names(path).is_ok()
    });
    survives(
        "motifs.jaspar",
        b">MA1.1 Spi1\nA [ 1 9 ]\nC [ 2 0 ]\nG [ 3 0 ]\nT [ 4 1 ]\n",
        500,
        |path| read_profiles(path).is_ok(),
    );
    let meme = b"MEME version 4\nMOTIF M1 Spi1\nletter-probability matrix: alength= 4 w= 2 nsites= 20\n0.1 0.2 0.3 0.4\n1 0 0 0\n";
    survives("motifs.meme", meme, 500, |path| read_profiles(path).is_ok());
}
