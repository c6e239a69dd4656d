//! Notes and progress on standard error, and Ctrl-C.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use dynavelo::{Event, Monitor};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A log file gets a line this often, in place of a bar.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Unlike `eprintln!`, this does not panic once the reader of a pipe has gone.
pub fn say(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// The first Ctrl-C asks the job to stop; the second ends the program at once.
pub fn monitor() -> Monitor {
    let display = Mutex::new(Display { bar: None, last_line: Instant::now() });
    let monitor = Monitor {
        listener: Some(Box::new(move |event| {
            display.lock().expect("showing does not panic").show(event)
        })),
        ..Default::default()
    };
    let stop = monitor.stop.clone();
    // Without a handler, Ctrl-C is a kill, which also leaves a checkpoint.
    _ = ctrlc::set_handler(move || {
        if stop.swap(true, Ordering::Relaxed) {
            std::process::exit(crate::INTERRUPTED.into());
        }
    });
    monitor
}

struct Display {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Display {
    fn show(&mut self, event: Event) {
        match event {
            Event::Note(text) => {
                self.bar = None;
                say(&text);
            }
            Event::Stage(stage) => {
                self.bar = None;
                let spinner = ProgressBar::new_spinner()
                    .with_message(stage)
                    .with_finish(ProgressFinish::AndClear);
                self.bar.insert(spinner).enable_steady_tick(Duration::from_millis(100));
            }
            Event::Progress { stage, done, total, detail } => {
                self.bar.take_if(|bar| bar.prefix() != stage);
                let bar = self.bar.get_or_insert_with(|| new_bar(stage, total));
                if bar.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
                    say(format!("{stage} {done}/{total} {detail}").trim_end());
                    self.last_line = Instant::now();
                }
                bar.set_message(detail);
                bar.set_position(done as u64);
            }
        }
    }
}

fn new_bar(stage: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {elapsed} {msg}")
        .expect("a valid template");
    ProgressBar::new(total as u64)
        .with_style(style)
        .with_prefix(stage)
        .with_finish(ProgressFinish::AndClear)
}
