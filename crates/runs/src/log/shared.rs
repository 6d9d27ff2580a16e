//! A call that rows shared is stored once, in the first row's log, and shown in each one's.

use errand_store::{Clerk, Db, Result};

use super::{Entry, Event, Recaller, RunId};

/// A run's entries, with the request and the outcome of each shared call after its mention.
pub(super) async fn whole(db: &Db, id: RunId, own: Vec<Entry>) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in own {
        let mut borrowed = Vec::new();
        if let Event::Shared { call, first, .. } = &entry.event
            && *first != id
        {
            let is_other =
                |entry: &Entry| !matches!(&entry.event, Event::Shared { call: other, .. } if other == call);
            let kept = Recaller(db.clone()).serve(&[*first]).await?.remove(0).entries()?;
            borrowed.extend(kept.into_iter().skip_while(is_other).skip(1).take(2));
        }
        entries.push(entry);
        entries.append(&mut borrowed);
    }
    Ok(entries)
}
