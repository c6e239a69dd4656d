//! The command as users run it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use dynavelo::io::Role;
use dynavelo::io::{AnnData, AnnDataWriter, Axis};
use ndarray::{Array2, s};
use tempfile::TempDir;

const FIT: &str = "fit --rna sim/rna.h5ad --motifs sim/motif.h5ad --samples 2";
const RESULT: [&str; 5] =
    ["model.safetensors", "motif.h5ad", "rna.h5ad", "run.json", "training.csv"];

/// A working folder with a small simulation in `sim`.
struct Work(TempDir);

impl Work {
    fn new() -> Self {
        let work = Self(tempfile::tempdir().unwrap());
        work.succeeds("simulate --out sim --cells 200 --genes 120");
        work
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dynavelo"));
        command.args(line.split(' ')).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && output.stdout.is_empty(), "{messages}");
        messages
    }

    /// One error that has all of `words`, and no change to the folder `out`.
    #[track_caller]
    fn fails(&self, line: &str, words: &[&str]) {
        let before = self.contents("out");
        let output = self.command(line).output().unwrap();
        let messages = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (
                output.status.code(),
                messages.lines().filter(|line| line.starts_with("error: ")).count()
            ),
            (Some(1), 1),
            "{messages}"
        );
        assert!(
            words.iter().all(|word| messages.lines().last().unwrap().contains(word)),
            "{messages}"
        );
        assert!(self.contents("out") == before);
    }

    fn contents(&self, folder: &str) -> Option<Vec<(String, Vec<u8>)>> {
        let entries = fs::read_dir(self.0.path().join(folder)).ok()?.map(Result::unwrap);
        let mut files: Vec<_> = entries
            .map(|e| (e.file_name().into_string().unwrap(), fs::read(e.path()).unwrap_or_default()))
            .collect();
        files.sort();
        Some(files)
    }

    fn names(&self, folder: &str) -> Vec<String> {
        self.contents(folder).unwrap().into_iter().map(|(name, _)| name).collect()
    }

    fn open(&self, name: &str) -> AnnData {
        AnnData::open(&(&self.0.path().join(name)).into(), Role::Rna).unwrap()
    }

    fn layer(&self, file: &str, layer: &str) -> Array2<f32> {
        self.open(file).matrix(Some(layer)).unwrap().values().to_dense()
    }

    /// Writes `bad.h5ad`: the first cells of the RNA file, with changed expression and names.
    fn spoil(&self, cells: usize, prefix: &str, change: impl Fn(&mut Array2<f32>)) {
        let rna = self.open("sim/rna.h5ad");
        let names: Vec<_> =
            rna.names(Axis::Cells)[..cells].iter().map(|name| format!("{prefix}{name}")).collect();
        let mut file = AnnDataWriter::create(
            self.0.path().join("bad.h5ad"),
            &names,
            rna.names(Axis::Features),
        )
        .unwrap();
        let mut expression = self.layer("sim/rna.h5ad", "X");
        change(&mut expression);
        file.dense("X", expression.slice(s![..cells, ..])).unwrap();
        file.dense(
            "layers/velocity",
            self.layer("sim/rna.h5ad", "velocity").slice(s![..cells, ..]),
        )
        .unwrap();
        file.finish().unwrap();
    }
}

#[test]
fn a_fit_is_the_same_on_any_threads_and_its_model_predicts_the_same_again() {
    let work = Work::new();
    work.succeeds(&format!("{FIT} --epochs 3 --out one --threads 1"));
    work.succeeds(&format!("{FIT} --epochs 3 --out five --threads 5"));
    assert_eq!(work.names("one"), RESULT);
    assert!(work.contents("one") == work.contents("five"));

    work.succeeds("predict --model one/model.safetensors --rna sim/rna.h5ad --motifs sim/motif.h5ad --samples 2 --out again");
    for (file, layer) in [("rna.h5ad", "vx_pred_mean"), ("motif.h5ad", "vy_pred_std")] {
        assert_eq!(
            work.layer(&format!("again/{file}"), layer),
            work.layer(&format!("one/{file}"), layer)
        );
    }
}

#[test]
fn bad_input_gives_one_error_with_cause_and_remedy() {
    let work = Work::new();
    let bad = "fit --rna bad.h5ad --out out";
    work.fails(bad, &["cannot read bad.h5ad", "check the path"]);
    work.fails(
        &format!("{FIT} --out out --guide nope"),
        &["no layer \"nope\"", "\"velocity\"", "--guide"],
    );
    work.fails("fit --rna sim/motif.h5ad --out out", &["negative", "--layer"]);
    work.fails(&format!("{FIT} --out out --label type"), &["no column \"type\"", "\"celltype\""]);
    work.fails(&format!("{FIT} --out out --layer spliced"), &["raw counts", "log1p"]);
    work.fails(
        &format!("{FIT} --out out --learning-rate 1000"),
        &["diverged", "lower the learning rate"],
    );
    work.fails(&format!("{FIT} --out out --kl -1"), &["weight", "positive"]);
    work.fails(
        "predict --model sim/rna.h5ad --rna sim/rna.h5ad --out out",
        &["not a model", "model.safetensors"],
    );
    work.fails(
        &format!("{FIT} --out out --root primed --transitions primed>progenitor"),
        &["contradicts", "from progenitor to primed", "--no-check"],
    );
    work.fails(
        &format!("{FIT} --out out --root stem"),
        &["no cell type \"stem\"", "\"progenitor\""],
    );
    work.fails(&format!("{FIT} --out out --guide fate"), &["cannot be a guide", "numbers"]);
    work.fails(&format!("{FIT} --out out --batch true_time"), &["fewer than ten cells"]);
    work.fails("simulate --out out --dosage Nope=0", &["no gene \"Nope\"", "FateA"]);

    work.spoil(200, "", |x| x[[7, 2]] = f32::NAN);
    work.fails(bad, &["bad.h5ad", "NaN", "FateA in cell cell7", "remove"]);
    work.spoil(200, "", |x| x[[7, 2]] = -0.5);
    work.fails(bad, &["negative", "FateA in cell cell7", "log-normalised"]);
    work.spoil(200, "", |x| x.mapv_inplace(|value| 100.0 * value.exp_m1()));
    work.fails(bad, &["not on a log scale", "log1p"]);
    work.spoil(200, "other", |_| ());
    work.fails(
        &format!("{bad} --motifs sim/motif.h5ad"),
        &["share 0 cells", "othercell0", "\"cell0\"", "same sample"],
    );
    work.spoil(9, "", |_| ());
    work.fails(bad, &["too few cells", "at least 20", "are 9"]);

    let whole = fs::read(work.0.path().join("sim/rna.h5ad")).unwrap();
    for length in [0, 100, whole.len() / 2, whole.len() - 1] {
        fs::write(work.0.path().join("bad.h5ad"), &whole[..length]).unwrap();
        work.fails(bad, &["bad.h5ad is truncated", "again"]);
    }
}

#[test]
fn a_result_is_replaced_only_with_force_and_only_by_a_whole_one() {
    let work = Work::new();
    work.succeeds(&format!("{FIT} --epochs 1 --out out"));
    fs::write(work.0.path().join("out/notes.txt"), "mine").unwrap();
    work.fails(&format!("{FIT} --epochs 2 --out out"), &["exists", "--force"]);
    work.fails("simulate --out out", &["exists", "--force"]);
    work.fails(&format!("{FIT} --out out --force --learning-rate 1000"), &["diverged"]);
    work.succeeds("fit --rna sim/rna.h5ad --epochs 1 --out out --force");
    assert_eq!(
        work.names("out"),
        ["model.safetensors", "notes.txt", "rna.h5ad", "run.json", "training.csv"]
    );
}

#[test]
fn a_fit_in_its_inputs_folder_never_removes_an_input_or_its_own_history() {
    let work = Work::new();
    work.succeeds(&format!("{FIT} --epochs 1 --out sim --force"));
    work.succeeds("fit --rna sim/rna.h5ad --epochs 1 --out sim --force");
    work.succeeds("predict --model sim --rna sim/rna.h5ad --out sim --force");
    assert!(RESULT.iter().all(|name| work.names("sim").contains(&name.to_string())));
}

#[cfg(unix)]
#[test]
fn an_interrupted_or_killed_fit_keeps_its_best_model_and_resumes_to_the_same_result() {
    let work = Work::new();
    let fit = format!("{FIT} --epochs 12 --batch-size 16");
    work.succeeds(&format!("{fit} --out unbroken"));
    for (signal, code) in [("-INT", Some(130)), ("-KILL", None)] {
        _ = fs::remove_dir_all(work.0.path().join("out"));
        let mut child =
            work.command(&format!("{fit} --out out")).stderr(Stdio::null()).spawn().unwrap();
        while !Path::exists(&work.0.path().join("out/checkpoint.safetensors"))
            && child.try_wait().unwrap().is_none()
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), code);
        assert!(work.names("out").iter().all(|name| !RESULT.contains(&name.as_str())));

        work.succeeds("predict --model out/checkpoint.safetensors --rna sim/rna.h5ad --motifs sim/motif.h5ad --out early --force");
        assert!(!work.command(&format!("{fit} --out out")).output().unwrap().status.success());
        work.fails(
            &format!("{fit} --out out --resume --kl 5"),
            &["cannot be resumed", "30.0, not 5.0"],
        );
        assert!(
            work.succeeds(&format!("{fit} --out out --resume")).contains("Resuming after epoch")
        );
        assert!(work.contents("out") == work.contents("unbroken"));
    }
}
