//! Where a reply is shown while it is written.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

/// Is told the whole visible text of a reply so far, each time that it changes: never reasoning,
/// nor a tool call. The text is a draft, and only the [`crate::Reply`] is the answer: the call may
/// yet fail or end in a refusal.
///
/// It is called on the thread that reads or writes the reply, so it must not block.
#[derive(Clone)]
pub struct Sink {
    tell: Arc<dyn Fn(&str) + Send + Sync>,
    times_told: Arc<AtomicUsize>,
}

impl Sink {
    pub fn new(tell: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { tell: Arc::new(tell), times_told: Arc::default() }
    }

    pub fn tell(&self, text: &str) {
        self.times_told.fetch_add(1, Relaxed);
        (self.tell)(text);
    }

    /// A call that adds to this had begun to answer, however it ended.
    pub fn times_told(&self) -> usize {
        self.times_told.load(Relaxed)
    }

    /// A sink for one call, which passes on only a text that differs from the last. It starts empty.
    pub fn without_repeats(&self) -> Self {
        let (sink, last) = (self.clone(), Mutex::new(String::new()));
        Self::new(move |text| {
            let mut last = last.lock();
            if *last != text {
                text.clone_into(&mut last);
                sink.tell(text);
            }
        })
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sink")
    }
}
