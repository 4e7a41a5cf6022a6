//! A progress bar that shows only on a terminal, and only once a run has taken a while.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);
const REDRAW: Duration = Duration::from_millis(100);

/// Dropping it clears the bar.
pub struct Progress(Option<Shown>);

struct Shown {
    bar: ProgressBar,
    stop: Sender<()>,
    painter: JoinHandle<()>,
}

impl Progress {
    pub fn start(doing: &'static str) -> Self {
        let progress = Self(io::stderr().is_terminal().then(Shown::start));
        progress.stage(doing, None);
        progress
    }

    pub fn stage(&self, doing: &'static str, total: Option<usize>) {
        let Some(Shown { bar, .. }) = &self.0 else {
            return;
        };
        let template = match total {
            Some(_) => "{msg} {wide_bar} {pos}/{len}",
            None => "{msg} {spinner}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        bar.set_length(total.unwrap_or_default() as u64);
        bar.set_position(0);
        bar.set_message(doing);
    }

    pub fn advance(&self) {
        if let Some(shown) = &self.0 {
            shown.bar.inc(1);
        }
    }
}

impl Shown {
    fn start() -> Self {
        let (bar, (stop, stopped)) = (ProgressBar::hidden(), mpsc::channel());
        let painted = bar.clone();
        let painter = thread::spawn(move || {
            let goes_on = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                painted.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on(REDRAW) {
                    painted.tick();
                }
            }
            painted.finish_and_clear();
        });
        Self { bar, stop, painter }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Shown { stop, painter, .. }) = self.0.take() {
            drop(stop);
            // The report must not start before the bar is gone. How the painter ended is no matter.
            let _ = painter.join();
        }
    }
}
