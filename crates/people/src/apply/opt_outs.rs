//! An opt-out belongs to the address: it reaches everyone who has that address, now or later, and
//! outlives the profile that made it.

use std::collections::{HashMap, HashSet};

use errand_store::{Conn, Result, Statement, Writes, batch, params};

use super::Desk;
use crate::{
    Choice, Medium, Profile, ProfileId, Subscription, Topic,
    keys::{self, Key},
};

static ADD: Statement =
    Statement::rows("INSERT INTO opt_outs (address, topic) VALUES {rows} ON CONFLICT DO NOTHING");
static LIFT: Statement = Statement::rows(
    "DELETE FROM opt_outs WHERE (address, topic) IN (SELECT column1, column2 FROM (VALUES {rows}) AS v)",
);

#[derive(Default)]
pub(super) struct OptOuts {
    /// The last word on each address and topic: whether it is out.
    said: HashMap<(Key, Topic), bool>,
    /// Addresses that someone has newly taken.
    taken: Vec<(Key, ProfileId)>,
}

/// A push token is no lasting address: it passes from person to person.
fn address(profile: &Profile, medium: Medium) -> Option<Key> {
    let address = *profile.addresses(medium).first().filter(|_| medium != Medium::Push)?;
    Some(Key::address(medium, address))
}

impl OptOuts {
    pub fn lift(&mut self, profile: &Profile, topic: Topic) {
        self.said.extend(address(profile, topic.medium).map(|key| ((key, topic), false)));
    }

    pub fn compare(&mut self, old: Option<&Profile>, new: &Profile) {
        let is_new = |medium| old.is_none_or(|old| old.addresses(medium) != new.addresses(medium));
        for medium in [Medium::Email, Medium::Sms].into_iter().filter(|medium| is_new(*medium)) {
            self.taken.extend(address(new, medium).map(|key| (key, new.id)));
        }
        for Choice { topic, state, .. } in new.choices().iter().filter(|choice| !choice.state.is_yes()) {
            let before = old.and_then(|old| old.subscription(topic.medium, topic.group.as_deref()));
            if is_new(topic.medium) || before != Some(*state) {
                self.said.extend(address(new, topic.medium).map(|key| ((key, topic.clone()), true)));
            }
        }
    }
}

impl Desk {
    pub(super) async fn settle_opt_outs(&mut self, tx: &mut Conn, writes: &mut Writes) -> Result<()> {
        let OptOuts { said, taken } = std::mem::take(&mut self.opt_outs);
        let mut takers = HashMap::<_, (Key, Vec<_>)>::new();
        for (key, id) in taken {
            takers.entry(keys::hash(&[key.text()])).or_insert((key, Vec::new())).1.push(id);
        }
        let hashes: Vec<_> = takers.keys().map(|hash| hash.as_str().into()).collect();
        let sql = "SELECT address, topic FROM opt_outs WHERE address IN ({list})";
        for (hash, topic) in batch::fetch::<(String, String)>(tx, sql, &[], 1, &hashes).await? {
            let (topic, Some((key, ids))) = (serde_json::from_str::<Topic>(&topic)?, takers.get(&hash))
            else {
                continue;
            };
            if said.get(&(key.clone(), topic.clone())) != Some(&false) {
                for &id in ids {
                    self.retract_yes(id, &topic);
                    self.opt_out(id, key, &topic);
                }
            }
        }

        let shared: HashSet<_> =
            said.iter().filter(|(_, is_out)| **is_out).map(|((key, _), _)| key).collect();
        let shared: Vec<_> = shared.into_iter().map(|key| (key.clone(), false)).collect();
        self.pull(tx, Vec::new(), &shared).await?;
        for ((key, topic), is_out) in &said {
            let row = params![keys::hash(&[key.text()]), serde_json::to_string(topic)?];
            writes.add(if *is_out { &ADD } else { &LIFT }, row);
            for id in self.holders.get(key).filter(|_| *is_out).cloned().unwrap_or_default() {
                self.opt_out(id, key, topic);
            }
        }
        Ok(())
    }

    fn opt_out(&mut self, id: ProfileId, key: &Key, topic: &Topic) {
        let holder =
            self.people.get(&id).filter(|profile| address(profile, topic.medium).as_ref() == Some(key));
        if let Some(mut profile) = holder.cloned() {
            let how = "an opt-out by this address".to_owned();
            profile.choose(Choice {
                topic: topic.clone(),
                state: Subscription::Unsubscribed,
                at: self.now,
                how,
            });
            self.put(profile);
        }
    }
}
