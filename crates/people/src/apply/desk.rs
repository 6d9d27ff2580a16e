//! The profiles that one transaction holds, and what it has done to them so far.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use errand_runs::quantity::Amount;
use errand_store::{Conn, Result, Statement, Writes, params, take_ids};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{edit::Edit, opt_outs::OptOuts};
use crate::{
    Choice, Happening, Medium, Profile, ProfileId, Topic, What, activity, attributes,
    keys::{self, Key},
    people::Listeners,
};

/// The sequence of profile ids. Whoever gives out an id or a key holds its row.
pub(crate) const CREATED: &str = "profiles";

static PUT: Statement = Statement::rows(
    "INSERT INTO profiles (id, external_id, email, phone, created_at, updated_at, attributes, reach) VALUES {rows}
     ON CONFLICT (id) DO UPDATE SET external_id = excluded.external_id, email = excluded.email,
         phone = excluded.phone, updated_at = excluded.updated_at, attributes = excluded.attributes,
         reach = excluded.reach",
);
/// Leaves the indexes alone.
static REVISE: Statement = Statement::rows(
    "UPDATE profiles SET updated_at = v.column2, attributes = v.column3, reach = v.column4
     FROM (VALUES {rows}) AS v WHERE id = v.column1",
);
static HOLD: Statement = Statement::rows(
    "INSERT INTO profile_handles (handle, profile) VALUES {rows}
     ON CONFLICT (handle) DO UPDATE SET profile = excluded.profile",
);
static RELEASE: Statement = Statement::rows("DELETE FROM profile_handles WHERE handle IN ({list})");
static SEEN: Statement =
    Statement::rows("INSERT INTO profile_fields (kind, name) VALUES {rows} ON CONFLICT DO NOTHING");

pub(crate) struct Desk {
    pub people: HashMap<ProfileId, Profile>,
    pub now: Timestamp,
    pub(super) holders: HashMap<Key, Vec<ProfileId>>,
    pub(super) opt_outs: OptOuts,
    /// Who has changed, and whether their keys have.
    changed: BTreeMap<ProfileId, bool>,
    handles: HashSet<Key>,
    happenings: Vec<Happening>,
    seen: BTreeSet<(&'static str, String)>,
    first_id: Option<i64>,
    created: usize,
}

impl Desk {
    pub fn new(now: Timestamp) -> Self {
        let (people, holders, opt_outs, changed, handles, happenings, seen) = Default::default();
        Self {
            people,
            now,
            holders,
            opt_outs,
            changed,
            handles,
            happenings,
            seen,
            first_id: None,
            created: 0,
        }
    }

    /// Locks and reads `ids` and the holders of `keys`. Each key says whether it may be given out.
    pub async fn pull(&mut self, tx: &mut Conn, mut ids: Vec<ProfileId>, keys: &[(Key, bool)]) -> Result<()> {
        let distinct: HashSet<_> = keys.iter().map(|(key, _)| key).collect();
        let mut found = Key::holders(tx, distinct).await?;
        if tx.backend_name() == "PostgreSQL" {
            let held: HashSet<_> = found.iter().map(|(key, _)| key).collect();
            let free: HashSet<_> = keys
                .iter()
                .filter(|(key, gives)| *gives && !held.contains(key))
                .map(|(key, _)| key)
                .collect();
            if !free.is_empty() {
                // Another node may be giving out the same keys: wait for it, and look again.
                self.next_id(tx).await?;
                found.extend(Key::holders(tx, free).await?);
            }
        }
        ids.extend(found.into_iter().map(|(_, id)| id));
        ids.retain(|id| !self.people.contains_key(id));
        for (id, profile) in Profile::lock_many(tx, &ids).await? {
            Key::all_of(&profile).into_iter().for_each(|key| self.holders.entry(key).or_default().push(id));
            self.people.insert(id, profile);
        }
        Ok(())
    }

    pub(super) fn holder(&self, key: &Key) -> Option<ProfileId> {
        keys::foremost(self.holders.get(key)?.iter().filter_map(|id| self.people.get(id)))
    }

    /// The id that the next new profile will have.
    pub(super) async fn next_id(&mut self, tx: &mut Conn) -> Result<ProfileId> {
        let first = match self.first_id {
            Some(first) => first,
            None => *self.first_id.insert(take_ids(tx, CREATED, 0).await?),
        };
        Ok(ProfileId(first + self.created as i64))
    }

    pub(super) fn accept(&mut self, edit: Edit<'_>) -> Result<ProfileId, String> {
        let Edit { profile, event, agreed, .. } = edit;
        let id = profile.id;
        let is_others = |key: &Key| self.holder(key).is_some_and(|holder| holder != id);
        if profile.aliases().iter().map(Key::alias).any(|key| is_others(&key)) {
            return Err("someone else has that alias".into());
        }
        if profile.external_id.clone().is_some_and(|external| is_others(&Key::External(external))) {
            return Err("someone else has that external_id".into());
        }
        // A device belongs to whoever signed in on it last.
        for token in profile.addresses(Medium::Push) {
            let holder = self.holder(&Key::address(Medium::Push, token)).filter(|holder| *holder != id);
            if let Some(mut former) = holder.and_then(|holder| self.people.get(&holder)).cloned() {
                former.reach.push_tokens.retain(|held| held.token != token);
                self.put(former);
            }
        }
        agreed.into_iter().for_each(|topic| self.opt_outs.lift(&profile, topic));
        self.put(profile);
        if let Some((at, what)) = event {
            self.happenings.push(Happening { profile: id, at, what });
        }
        Ok(id)
    }

    /// Takes a new profile, or a new state of one that it holds.
    pub fn put(&mut self, mut profile: Profile) {
        let (id, old) = (profile.id, self.people.get(&profile.id));
        if old == Some(&profile) {
            return;
        }
        profile.updated_at = self.now;
        self.created += usize::from(old.is_none());
        self.opt_outs.compare(old, &profile);
        self.happenings.push(Happening { profile: id, at: self.now, what: What::Changed });
        let news = profile.choices().iter().filter(|choice| {
            let before =
                old.and_then(|old| old.subscription(choice.topic.medium, choice.topic.group.as_deref()));
            before.map(|state| state.is_yes()) != Some(choice.state.is_yes())
        });
        self.happenings.extend(news.map(|choice| Happening {
            profile: id,
            at: self.now,
            what: told(choice),
        }));
        for (name, value) in &profile.attributes {
            if !attributes::is_standard(name) && old.is_none_or(|old| !old.attributes.contains_key(name)) {
                self.seen.insert((kind_of(value), name.clone()));
            }
        }

        let (before, after) = (old.map(Key::all_of).unwrap_or_default(), Key::all_of(&profile));
        *self.changed.entry(id).or_default() |= before != after;
        for (keys, others, is_held) in [(&before, &after, false), (&after, &before, true)] {
            for key in keys.iter().filter(|key| !others.contains(key)) {
                let holders = self.holders.entry(key.clone()).or_default();
                if is_held {
                    holders.push(id)
                } else {
                    holders.retain(|holder| *holder != id)
                }
                self.handles.extend(matches!(key, Key::Handle(_)).then(|| key.clone()));
            }
        }
        self.people.insert(id, profile);
    }

    /// Takes back the news of a yes that an earlier opt-out overrides.
    pub(super) fn retract_yes(&mut self, id: ProfileId, topic: &Topic) {
        self.happenings.retain(|happening| match &happening.what {
            What::Event { name, properties, .. } if happening.profile == id && name == "subscribed" => {
                let fact = |name| properties.get(name).and_then(Value::as_str);
                (fact("medium"), fact("group")) != (Some(topic.medium.as_str()), topic.group.as_deref())
            }
            _ => true,
        });
    }

    /// Lets go of a profile that has been deleted.
    pub fn remove(&mut self, id: ProfileId) -> Option<Profile> {
        self.people.remove(&id)
    }

    pub async fn finish(mut self, tx: &mut Conn, listeners: &Listeners, may_enter: bool) -> Result<()> {
        let mut writes = Writes::default();
        self.settle_opt_outs(tx, &mut writes).await?;
        if self.created > 0 {
            take_ids(tx, CREATED, self.created).await?;
        }
        self.write(&mut writes)?;
        writes.apply(tx).await?;
        if !self.happenings.is_empty() {
            for listener in listeners.all() {
                listener.heard(tx, &self.people, &self.happenings, may_enter).await?;
            }
        }
        Ok(())
    }

    fn write(&mut self, writes: &mut Writes) -> Result<()> {
        for (id, &has_new_keys) in &self.changed {
            let Some(profile) = self.people.get(id) else { continue };
            let (attributes, reach) =
                (serde_json::to_string(&profile.attributes)?, serde_json::to_string(&profile.reach)?);
            let (created_at, now) = (profile.created_at.as_millisecond(), self.now.as_millisecond());
            if has_new_keys || profile.created_at == self.now {
                let (email, phone) = (profile.text("email").map(str::to_lowercase), profile.text("phone"));
                let external_id = profile.external_id.as_deref();
                writes
                    .add(&PUT, params![id.0, external_id, email, phone, created_at, now, attributes, reach]);
            } else {
                writes.add(&REVISE, params![id.0, now, attributes, reach]);
            }
        }
        for handle in &self.handles {
            match self.holder(handle) {
                Some(id) => writes.add(&HOLD, params![handle.text(), id.0]),
                None => writes.add(&RELEASE, params![handle.text()]),
            }
        }
        let mut events = HashSet::new();
        for Happening { profile, at, what } in &self.happenings {
            if let What::Event { name, properties, revenue } = what {
                activity::record(writes, *profile, *at, name, properties, *revenue)?;
                events.insert(name);
            }
        }
        self.seen.extend(events.into_iter().map(|name| ("event", name.clone())));
        self.seen.iter().for_each(|(kind, name)| writes.add(&SEEN, params![*kind, name.as_str()]));
        Ok(())
    }
}

fn told(choice: &Choice) -> What {
    let name = if choice.state.is_yes() { "subscribed" } else { "unsubscribed" };
    let facts = [
        ("medium", Some(choice.topic.medium.as_str())),
        ("group", choice.topic.group.as_deref()),
        ("how", Some(&choice.how)),
    ];
    let properties: Map<_, _> =
        facts.into_iter().filter_map(|(name, fact)| Some((name.into(), fact?.into()))).collect();
    What::Event { name: name.into(), properties, revenue: Amount::ZERO }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
        Value::String(text)
            if text.as_bytes().get(4) == Some(&b'-') && text.parse::<jiff::civil::Date>().is_ok() =>
        {
            "time"
        }
        Value::String(text) if text.ends_with('Z') && text.parse::<Timestamp>().is_ok() => "time",
        Value::String(_) | Value::Null => "text",
    }
}
