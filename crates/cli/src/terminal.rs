//! Notes and progress on standard error, and Ctrl-C.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dynavelo::core::monitor::{Event, Monitor};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// What shells report for a program that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;
/// A log file gets a line after this much silence, in place of a bar.
const LONGEST_SILENCE: Duration = Duration::from_secs(4);
const BETWEEN_TICKS: Duration = Duration::from_millis(100);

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
    display: Arc<Mutex<Display>>,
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
        let display = Arc::new(Mutex::new(Display { bar: None, last_line: Instant::now() }));
        let watched = Arc::downgrade(&display);
        std::thread::spawn(move || {
            while let Some(display) = watched.upgrade() {
                display.lock().expect("showing does not panic").tick();
                drop(display);
                std::thread::sleep(BETWEEN_TICKS);
            }
        });
        Self { display, stop }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.display.lock().expect("showing does not panic").bar = None;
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
                let text = match advice {
                    Some(advice) => format!("{text} {}.", advice.spelt(as_option)),
                    None => text,
                };
                // The stage goes on after a note.
                match &self.bar {
                    Some(bar) => bar.suspend(|| say(&text)),
                    None => say(&text),
                }
                self.last_line = Instant::now();
            }
            Event::Stage(stage) => {
                self.bar = None;
                self.bar =
                    Some(styled(ProgressBar::no_length(), stage, "{spinner} {prefix} {elapsed}"));
            }
            Event::Progress { stage, done, total, detail } => {
                self.bar.take_if(|bar| bar.prefix() != stage || bar.length() != Some(total as u64));
                let template = "{prefix} {bar:30} {pos}/{len} {elapsed} {msg}";
                let bar = self
                    .bar
                    .get_or_insert_with(|| styled(ProgressBar::new(total as u64), stage, template));
                bar.set_message(detail);
                bar.set_position(done as u64);
            }
        }
    }

    /// Shows that the work goes on, whether or not it reports anything.
    fn tick(&mut self) {
        let Some(bar) = &self.bar else { return };
        bar.tick();
        if bar.is_hidden() && self.last_line.elapsed() >= LONGEST_SILENCE {
            let share = bar.length().map(|total| format!(" {}/{total}", bar.position()));
            let line = format!("{}{} {}", bar.prefix(), share.unwrap_or_default(), bar.message());
            say(&format!("{} ({} s)", line.trim_end(), bar.elapsed().as_secs()));
            self.last_line = Instant::now();
        }
    }
}

fn styled(bar: ProgressBar, stage: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    bar.with_style(style).with_prefix(stage).with_finish(ProgressFinish::AndClear)
}
