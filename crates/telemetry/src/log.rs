//! One JSON object a line on standard error, which keeps users' text from forging a line.
//!
//! Each denial is logged, and tracing-subscriber's JSON costs as much as judging the write.

use std::fmt;

use jiff::fmt::temporal::DateTimePrinter;
use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use super::sink;

const TIME: DateTimePrinter = DateTimePrinter::new().precision(Some(6));

pub fn init_logs() {
    let level = std::env::var("HOLDFAST_LOG").ok();
    let lines = Lines {
        level: level.and_then(|it| it.parse().ok()).unwrap_or(Level::INFO),
        write: sink::write,
    };
    // Fails only if logs are set up already.
    let _ = tracing::subscriber::set_global_default(lines);
}

struct Lines<W> {
    level: Level,
    write: W,
}

impl<W: Fn(&[u8]) + 'static> Subscriber for Lines<W> {
    /// Only the events of our own crates: a library's may quote the objects that it failed on.
    fn enabled(&self, about: &Metadata<'_>) -> bool {
        about.is_event() && *about.level() <= self.level && about.target().starts_with("holdfast")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level.into())
    }

    fn event(&self, event: &Event<'_>) {
        let (now, level) = (jiff::Timestamp::now(), event.metadata().level().as_str());
        let mut line = Line(Vec::with_capacity(512));
        line.0.extend_from_slice(br#"{"timestamp":""#);
        // Writing to memory does not fail.
        let _ = TIME.print_timestamp(&now, &mut line.0);
        line.0.push(b'"');
        line.add("level", level);
        event.record(&mut line);
        line.0.extend_from_slice(b"}\n");
        (self.write)(&line.0);
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

struct Line(Vec<u8>);

impl Line {
    /// A name comes from our source, and needs no escapes.
    fn add(&mut self, name: &str, value: impl Serialize) {
        self.0.extend_from_slice(b",\"");
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
        let _ = serde_json::to_writer(&mut self.0, &value);
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.add(field.name(), format_args!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field.name(), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field.name(), value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field.name(), value);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_our_own_events_are_logged_each_as_one_line_of_json() {
        let (sender, lines) = channel();
        let log = Lines {
            level: Level::INFO,
            write: move |line: &[u8]| sender.send(line.to_vec()).unwrap(),
        };
        let forged = "a\"}\n{\"level\":\"ERROR";
        tracing::subscriber::with_default(log, || {
            tracing::error!(target: "kube", "a library's");
            tracing::debug!("too fine");
            tracing::warn!(text = forged, shown = %forged, count = 2, dry_run = true, "{forged}");
        });
        let [line] = &Vec::from_iter(lines)[..] else {
            panic!("not one event");
        };
        assert_eq!(
            line.iter().position(|it| *it == b'\n'),
            Some(line.len() - 1)
        );
        let mut line: Value = serde_json::from_slice(line).unwrap();
        let time = line["timestamp"].take();
        time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        let expected = json!({"timestamp": null, "level": "WARN", "message": forged, "text": forged, "shown": forged, "count": 2, "dry_run": true});
        assert_eq!(line, expected);
    }
}
