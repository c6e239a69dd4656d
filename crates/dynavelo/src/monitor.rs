use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// What a job reports while it runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Something that the user should know.
    Note(String),
    /// A stage of unknown length has begun.
    Stage(&'static str),
    /// A stage of the job has advanced.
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

/// A job's link to its caller. The default hears nothing and never stops the job.
#[derive(Default)]
pub struct Monitor {
    /// Receives the events.
    pub listener: Option<Box<dyn Fn(Event) + Sync>>,
    /// Setting this ends the job soon, with [`Error::Interrupted`](crate::Error::Interrupted).
    pub stop: Arc<AtomicBool>,
}

impl dynavelo_core::monitor::Monitor for Monitor {
    fn report(&self, event: dynavelo_core::monitor::Event) {
        use dynavelo_core::monitor::Event as Reported;
        match event {
            Reported::Note { text, .. } => self.note(text),
            Reported::Stage(stage) => _ = self.stage(stage),
            Reported::Progress { stage, done, total, detail } => {
                self.progress(stage, done, total, detail)
            }
        }
    }

    fn is_cancelled(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl Monitor {
    /// Tells the listener something.
    pub fn note(&self, text: String) {
        self.listener.iter().for_each(|listener| listener(Event::Note(text.clone())));
    }

    pub(crate) fn progress(&self, stage: &'static str, done: usize, total: usize, detail: String) {
        self.listener.iter().for_each(|listener| {
            listener(Event::Progress { stage, done, total, detail: detail.clone() })
        });
    }

    /// Begins a stage, unless the job is to stop.
    pub(crate) fn stage(&self, stage: &'static str) -> Result<(), crate::Error> {
        self.listener.iter().for_each(|listener| listener(Event::Stage(stage)));
        self.check()
    }

    pub(crate) fn check(&self) -> Result<(), crate::Error> {
        match self.stop.load(Ordering::Relaxed) {
            true => Err(crate::Error::Interrupted { checkpoint: None }),
            false => Ok(()),
        }
    }
}
