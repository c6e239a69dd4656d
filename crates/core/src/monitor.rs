//! How long work tells its caller what it is doing, and learns that it should stop.

use crate::Advice;

/// The caller's side of any long piece of work.
///
/// ```
/// use dynavelo_core::monitor::{Event, Monitor};
///
/// struct Log;
///
/// impl Monitor for Log {
///     fn report(&self, event: Event) {
///         eprintln!("{event:?}");
///     }
/// }
///
/// let monitor: &dyn Monitor = &Log;
/// assert!(monitor.stage("Counting").is_ok());
/// ```
pub trait Monitor: Sync {
    /// Receives each event, on any thread.
    fn report(&self, event: Event);

    /// Once this is true, the work soon ends with [`Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// A monitor that hears nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Monitor for Silent {
    fn report(&self, _: Event) {}
}

/// What work reports while it runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Something that the user should know.
    Note {
        /// One or more sentences.
        text: String,
        /// What a setting could do about it.
        advice: Option<Advice>,
    },
    /// A stage of unknown length has begun.
    Stage(&'static str),
    /// A stage has advanced.
    Progress {
        /// The stage.
        stage: &'static str,
        /// The units of work that are done.
        done: usize,
        /// The most units that there can be.
        total: usize,
        /// The current figures, if there are any.
        detail: String,
    },
}

/// The monitor asked the work to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("interrupted")]
pub struct Cancelled;

impl dyn Monitor + '_ {
    /// Tells the user something.
    pub fn note(&self, text: impl Into<String>) {
        self.report(Event::Note { text: text.into(), advice: None });
    }

    /// Tells the user something, and which setting bears on it.
    pub fn advise(&self, text: impl Into<String>, advice: Advice) {
        self.report(Event::Note { text: text.into(), advice: Some(advice) });
    }

    /// Begins a stage, unless the work is to stop.
    pub fn stage(&self, stage: &'static str) -> Result<(), Cancelled> {
        self.report(Event::Stage(stage));
        self.check()
    }

    /// Reports how far a stage has come, unless the work is to stop.
    pub fn progress(
        &self,
        stage: &'static str,
        done: usize,
        total: usize,
    ) -> Result<(), Cancelled> {
        self.report(Event::Progress { stage, done, total, detail: String::new() });
        self.check()
    }

    /// Fails if the work is to stop.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }
}
