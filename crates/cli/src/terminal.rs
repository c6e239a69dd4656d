//! Notes and progress on standard error, and Ctrl-C.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dynavelo::core::monitor::{Event, Monitor};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// What shells report for a program that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;
/// A log file gets a line this often, in place of a bar.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Unlike `eprintln!`, this does not panic once the reader of a pipe has gone.
pub fn say(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// A setting as the command line has it.
pub fn as_option(setting: &str) -> String {
    format!("--{}", setting.replace('_', "-"))
}

/// The first Ctrl-C asks the job to stop; the second ends the program at once.
pub struct Terminal {
    display: Mutex<Display>,
    stop: Arc<AtomicBool>,
}

impl Terminal {
    pub fn new() -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let pressed = stop.clone();
        // Without a handler, Ctrl-C is a kill, which also leaves a checkpoint.
        _ = ctrlc::set_handler(move || {
            if pressed.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
        });
        Self { display: Mutex::new(Display { bar: None, last_line: Instant::now() }), stop }
    }
}

impl Monitor for Terminal {
    fn report(&self, event: Event) {
        self.display.lock().expect("showing does not panic").show(event);
    }

    fn is_cancelled(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

struct Display {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Display {
    fn show(&mut self, event: Event) {
        match event {
            Event::Note { text, advice } => {
                self.bar = None;
                match advice {
                    Some(advice) => say(&format!("{text} {}.", advice.spelt(as_option))),
                    None => say(&text),
                }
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
