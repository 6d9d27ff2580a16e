//! Progress on stderr: a bar on a terminal, and otherwise a plain line now and then.

use std::{
    io::{self, IsTerminal},
    sync::{LazyLock, Mutex, PoisonError},
    time::{Duration, Instant},
};

use errand_local_model::Progress;
use indicatif::{
    HumanBytes, HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle,
};

use crate::terminal;

const PLAIN_EVERY: Duration = Duration::from_secs(5);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn above_bars(print: impl FnOnce()) {
    BARS.suspend(print);
}

/// One step of a command. It leaves the screen when it is dropped.
pub struct Meter {
    bar: ProgressBar,
    last_plain: Mutex<Instant>,
}

impl Meter {
    /// With a bar if the `total` is known.
    pub fn new(label: &str, total: Option<u64>) -> Self {
        let template = if total.is_some() {
            "{prefix:.bold} {bar:24.cyan/blue} {wide_msg}"
        } else {
            "{prefix:.bold} {wide_msg}"
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = BARS.add(total.map_or_else(ProgressBar::no_length, ProgressBar::new));
        let bar = bar
            .with_style(style.progress_chars("━╸─"))
            .with_prefix(label.to_owned())
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self { bar, last_plain: Mutex::new(Instant::now()) }
    }

    pub fn show(&self, position: u64, text: String) {
        self.bar.set_position(position);
        let mut last = self.last_plain.lock().unwrap_or_else(PoisonError::into_inner);
        if !io::stderr().is_terminal() && last.elapsed() >= PLAIN_EVERY {
            *last = Instant::now();
            terminal::say(format_args!("{} {text}", self.bar.prefix()));
        }
        self.bar.set_message(text);
    }

    pub fn show_rows(&self, rows: u64) {
        self.show(rows, terminal::count(rows, "row"));
    }

    /// Items a second, and the time left, once there is something to go by.
    pub fn pace(&self) -> Option<(String, HumanDuration)> {
        (self.bar.position() > 0).then(|| (rate(self.bar.per_sec()), HumanDuration(self.bar.eta())))
    }
}

pub fn rate(per_second: f64) -> String {
    if per_second < 100.0 {
        format!("{per_second:.1}/s")
    } else {
        format!("{}/s", HumanCount(per_second as u64))
    }
}

/// Shows the built-in model's first download and its preparation.
pub fn model_loading() -> impl Fn(Progress) + Send + Sync {
    let current = Mutex::new(None::<(String, Meter)>);
    move |progress| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        match progress {
            Progress::Downloading { file, done, total } => {
                current.take_if(|(shown, _)| *shown != file);
                let label = format!("Downloading {file}");
                let (_, meter) = current.get_or_insert_with(|| (file, Meter::new(&label, Some(total))));
                meter.bar.set_length(total);
                meter.show(done, format!("{} of {}", HumanBytes(done), HumanBytes(total)));
            }
            Progress::Quantizing => {
                *current = None;
                terminal::say("Preparing the built-in model for this CPU, once.");
            }
            Progress::Ready | Progress::Failed(_) => *current = None,
        }
    }
}
