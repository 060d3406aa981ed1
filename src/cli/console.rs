//! What happens on the terminal while a command runs: progress, log lines and signals.

use super::global_flags::GlobalFlags;
use super::outcome::Outcome;
use crossbeam::channel::{RecvTimeoutError, Sender, bounded};
use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use rdfship::{Error, Progress, Stage, Unit};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use std::io::{self, IsTerminal, Write};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const REDRAW: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Shows progress until it is dropped.
pub struct Console {
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Console {
    pub fn start(flags: &GlobalFlags, progress: Progress) -> Self {
        let on_terminal = io::stderr().is_terminal() && !flags.quiet;
        let bar = ProgressBar::hidden();
        if on_terminal {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        log_to(bar.clone(), flags);
        stop_on_signals(bar.clone(), flags.json);
        let ticker = (!flags.quiet).then(|| {
            let (stop, stopped) = bounded(0);
            let interval = if on_terminal { REDRAW } else { LOG_INTERVAL };
            let ticker = thread::spawn(move || {
                let mut shown = None;
                while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    match progress.current() {
                        Some((stage, done)) if on_terminal => draw(&bar, &mut shown, stage, done),
                        Some((stage, done)) => {
                            drop(writeln!(io::stderr(), "{}", plain(&stage, done)))
                        }
                        None => {}
                    }
                }
                bar.finish_and_clear();
            });
            (stop, ticker)
        });
        Self { ticker }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if let Some((stop, ticker)) = self.ticker.take() {
            drop(stop);
            let _ = ticker.join();
        }
    }
}

fn draw(bar: &ProgressBar, shown: &mut Option<Stage>, stage: Stage, done: u64) {
    if shown.as_ref() != Some(&stage) || done < bar.position() {
        let template = match (stage.unit, stage.total) {
            (Unit::Bytes, Some(_)) => {
                "{msg} {wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left"
            }
            (Unit::Bytes, None) => "{msg} {spinner} {bytes}, {bytes_per_sec}",
            (Unit::Statements, Some(_)) => {
                "{msg} {wide_bar} {human_pos}/{human_len}, {per_sec:0}, {eta} left"
            }
            (Unit::Statements, None) => "{msg} {spinner} {elapsed}",
        };
        bar.reset();
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are constant"));
        bar.set_length(stage.total.unwrap_or(0));
        bar.set_message(stage.name);
        *shown = Some(stage);
    }
    bar.set_position(done);
    bar.tick();
}

fn plain(stage: &Stage, done: u64) -> String {
    let amount = |amount| match stage.unit {
        Unit::Bytes => HumanBytes(amount).to_string(),
        Unit::Statements => format!("{} statements", HumanCount(amount)),
    };
    match stage.total {
        Some(total) => format!(
            "{}: {}% of {}",
            stage.name,
            done * 100 / total.max(1),
            amount(total)
        ),
        None if done > 0 => format!("{}: {}", stage.name, amount(done)),
        None => stage.name.to_owned(),
    }
}

/// Only rdfship's own events are shown: those of the HTTP libraries may hold secrets.
fn log_to(bar: ProgressBar, flags: &GlobalFlags) {
    struct AboveBar(ProgressBar);
    impl Write for AboveBar {
        fn write(&mut self, line: &[u8]) -> io::Result<usize> {
            self.0.suspend(|| io::stderr().write(line))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let level = match flags.verbose {
        0 if flags.quiet => Level::ERROR,
        0 => Level::INFO,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || AboveBar(bar.clone()))
        .with_timer(tracing_subscriber::fmt::time::Uptime::from(Instant::now()))
        .with_target(false);
    let own = Targets::new().with_target("rdfship", level);
    tracing_subscriber::registry().with(lines).with(own).init();
}

/// A run may be killed at any moment without harm, so there is nothing to wind down.
fn stop_on_signals(bar: ProgressBar, json: bool) {
    // With SIGXFSZ caught, a limit on file sizes is an error like a full disk.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else {
        return;
    };
    thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|signal| *signal != SIGXFSZ) {
            bar.finish_and_clear();
            let message = "stopped by a signal. Run the same command again to finish the job";
            Outcome::from(Error::Refused(message.into())).show(json, true);
            // Not `exit`: that would run RocksDB's destructors under the threads that still use it.
            signal_hook::low_level::exit(128 + signal);
        }
    });
}
