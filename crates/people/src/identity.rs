//! Erasing people, and merging two profiles of one person.

use std::sync::Arc;

use errand_store::{Conn, Error, Result, batch, take_ids};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Change, Marks, Medium, People, Profile, ProfileId, Who,
    apply::{CREATED, Desk},
    is_subject,
};

/// Counts the profiles that were erased or merged away, and the ids that a restore skipped.
const GONE: &str = "profiles gone";

/// Narrows down the people who share an address.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Priority {
    /// Those with an external id.
    Identified,
    Unidentified,
    MostRecentlyUpdated,
    LeastRecentlyUpdated,
}

impl People {
    /// The one person at an address who is left after each of `priorities`; nobody if several are.
    pub async fn single_out(
        conn: &mut Conn,
        medium: Medium,
        address: &str,
        priorities: &[Priority],
    ) -> Result<Option<ProfileId>> {
        let ids = Self::at_address(conn, medium, address).await?;
        let mut left: Vec<_> = Profile::load_many(conn, &ids).await?.into_values().collect();
        for priority in priorities {
            let times = || left.iter().map(|one| one.updated_at);
            let (first, last) = (times().min(), times().max());
            left.retain(|one| match priority {
                Priority::Identified => one.external_id.is_some(),
                Priority::Unidentified => one.external_id.is_none(),
                Priority::MostRecentlyUpdated => Some(one.updated_at) == last,
                Priority::LeastRecentlyUpdated => Some(one.updated_at) == first,
            });
        }
        Ok(if let [one] = &left[..] { Some(one.id) } else { None })
    }

    /// Gives an external id to someone who has none, or merges them into whoever has it.
    pub async fn identify(&self, id: ProfileId, external_id: String) -> Result<Result<(), String>> {
        let Err(fault) =
            self.apply(vec![(Who::Id(id), Change::Identify(external_id.clone()))]).await?.remove(0)
        else {
            return Ok(Ok(()));
        };
        let mut conn = self.db.reader().acquire().await?;
        let own = Profile::load_many(&mut conn, &[id]).await?.remove(&id);
        let holder = Self::find(&mut conn, &Who::External { id: external_id, create: false }).await?;
        drop(conn);
        match holder.filter(|_| own.is_some_and(|own| own.external_id.is_none())) {
            Some(holder) => self.merge(id, holder).await.map(Ok),
            None => Ok(Err(fault)),
        }
    }

    /// The highest id given out, and how many profiles there are.
    pub async fn census(conn: &mut Conn) -> Result<(i64, u64)> {
        let query = sqlx::query_as("SELECT name, next - 1 FROM sequences WHERE name IN ($1, $2)");
        let rows: Vec<(String, i64)> = query.bind(CREATED).bind(GONE).fetch_all(conn).await?;
        let count = |name| rows.iter().find(|(found, _)| found == name).map_or(0, |(_, count)| *count);
        Ok((count(CREATED), (count(CREATED) - count(GONE)).unsigned_abs()))
    }

    /// Deletes everything about them but their hashed opt-outs, and returns how many there were.
    pub async fn erase(&self, ids: &[ProfileId]) -> Result<usize> {
        self.erase_with(ids, &[]).await
    }

    /// Also what is about `strangers`: external ids that no profile has, but that a run or a conversation may name.
    pub async fn erase_with(&self, ids: &[ProfileId], strangers: &[String]) -> Result<usize> {
        let erased = Error::outlast(|| self.erase_once(ids, strangers)).await?;
        self.scrub().await;
        Ok(erased)
    }

    /// Erases an `email` or a `phone` that no profile has from what carries no subject, such as a pending import.
    pub async fn erase_address(&self, attribute: &str, address: &str) -> Result<()> {
        let mut nobody = Profile::new(ProfileId(0), self.db.clock.now());
        nobody.attributes.insert(attribute.into(), address.trim().into());
        let marks = Arc::new(Marks::of([&nobody], &[]));
        Error::outlast(|| self.erase_marked(&marks)).await?;
        self.scrub().await;
        Ok(())
    }

    async fn scrub(&self) {
        if let Err(error) = self.db.scrub().await {
            tracing::warn!("the database's log was not emptied after an erasure: {error}");
        }
    }

    async fn erase_marked(&self, marks: &Arc<Marks>) -> Result<()> {
        self.erase_from_uploads(marks).await?;
        for listener in self.listeners.all() {
            listener.erasing(marks).await?;
        }
        Ok(())
    }

    async fn erase_once(&self, ids: &[ProfileId], strangers: &[String]) -> Result<usize> {
        let people = Profile::load_many(&mut *self.db.reader().acquire().await?, ids).await?;
        if people.is_empty() && strangers.is_empty() {
            return Ok(0);
        }
        self.erase_marked(&Arc::new(Marks::of(people.values(), strangers))).await?;

        let mut tx = self.db.begin().await?;
        let people = Profile::lock_many(&mut tx, ids).await?;
        let mut ids: Vec<_> = people.keys().copied().collect();
        ids.sort_unstable();
        let names: Vec<_> =
            people.into_values().filter_map(|it| it.external_id).chain(strangers.to_vec()).collect();
        // First, so that what their jobs commit meanwhile is deleted below.
        for listener in self.listeners.all() {
            listener.erased(&mut tx, &ids).await?;
            listener.erased_names(&mut tx, &names).await?;
        }
        let named = names.into_iter().filter(|name| is_subject(name));
        let subjects: Vec<_> = ids.iter().map(|id| id.subject()).chain(named).collect();
        errand_runs::subjects::erase(&mut tx, &subjects).await?;
        batch::execute(
            &mut tx,
            "DELETE FROM activity WHERE profile IN ({list})",
            1,
            &ProfileId::params(&ids),
        )
        .await?;
        delete(&mut tx, &ids).await?;
        tx.commit().await?;
        Ok(ids.len())
    }

    /// Gives `into` what only `from` has, and all its history, then deletes `from`.
    pub async fn merge(&self, from: ProfileId, into: ProfileId) -> Result<()> {
        if from == into { Ok(()) } else { Error::outlast(|| self.merge_once(from, into)).await }
    }

    async fn merge_once(&self, from: ProfileId, into: ProfileId) -> Result<()> {
        let (mut tx, mut desk) = (self.db.begin().await?, Desk::new(self.db.clock.now()));
        desk.pull(&mut tx, vec![from, into], &[]).await?;
        let (Some(giver), Some(taker)) = (desk.remove(from), desk.people.get(&into).cloned()) else {
            return Err(Error::NotFound("one of the two profiles no longer exists".into()));
        };
        for listener in self.listeners.all() {
            listener.merged(&mut tx, from, into).await?;
        }
        for subject in giver.subjects() {
            errand_runs::subjects::rename(&mut tx, &subject, &into.subject()).await?;
        }
        let moved = sqlx::query("UPDATE activity SET profile = $2 WHERE profile = $1");
        moved.bind(from.0).bind(into.0).execute(&mut *tx).await?;
        delete(&mut tx, &[from]).await?;
        desk.put(combined(giver, taker));
        desk.finish(&mut tx, &self.listeners, true).await?;
        Ok(tx.commit().await?)
    }
}

async fn delete(tx: &mut Conn, ids: &[ProfileId]) -> Result<()> {
    let list = ProfileId::params(ids);
    batch::execute(tx, "DELETE FROM profile_handles WHERE profile IN ({list})", 1, &list).await?;
    batch::execute(tx, "DELETE FROM profiles WHERE id IN ({list})", 1, &list).await?;
    take_ids(tx, GONE, ids.len()).await.map(drop)
}

/// The taker's values stand. A later opt-out carries over, and an opt-in only with its address.
fn combined(giver: Profile, mut taker: Profile) -> Profile {
    for (name, value) in &giver.attributes {
        taker.attributes.entry(name).or_insert_with(|| value.clone());
    }
    for choice in giver.choices() {
        let (medium, own) =
            (choice.topic.medium, taker.choices().iter().find(|own| own.topic == choice.topic));
        let carries = match own {
            Some(own) => !choice.state.is_yes() && choice.at >= own.at,
            None => {
                !choice.state.is_yes()
                    || medium == Medium::Push
                    || giver.addresses(medium) == taker.addresses(medium)
            }
        };
        if carries {
            taker.choose(choice.clone());
        }
    }
    for alias in giver.reach.aliases {
        if taker.aliases().iter().all(|own| own.label != alias.label) {
            taker.reach.aliases.push(alias);
        }
    }
    taker.reach.push_tokens.extend(giver.reach.push_tokens);
    taker
}
