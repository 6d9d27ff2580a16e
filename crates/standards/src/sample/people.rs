//! Choosing the real people whose messages are checked.

use std::collections::{BTreeSet, HashMap, HashSet};

use errand_journeys::Trigger;
use errand_people::{Audience, People, Profile, ProfileId};
use errand_store::{Db, Result};
use serde_json::{Map, Value};

use super::look_up;
use crate::draft::Draft;

/// How many of the newest profiles, and of the newest events, are searched.
const NEWEST: i64 = 3600;
const MOST_CANDIDATES: usize = 100;
const MOST_EVENTS: i64 = 20;
const MOST_CHOSEN: usize = 6;

/// Members of a journey's audience.
#[derive(Default)]
pub(crate) struct Candidates {
    /// Those whom an agent has answered, or who have had the entry event, come first.
    pub people: Vec<Profile>,
    /// The properties of each one's latest entry event.
    pub events: HashMap<ProfileId, Map<String, Value>>,
    /// The names of the properties of recent entry events, if there are any such events.
    pub properties: Option<HashSet<String>>,
}

impl Candidates {
    pub async fn find(db: &Db, draft: &Draft, audience: &Audience, answered: Vec<ProfileId>) -> Result<Self> {
        let (highest, _) = People::census(&mut *db.reader().acquire().await?).await?;
        let query = sqlx::query_scalar("SELECT id FROM profiles ORDER BY id DESC LIMIT 1 OFFSET $1");
        let mut after = ProfileId(query.bind(NEWEST).fetch_optional(db.reader()).await?.unwrap_or(0));
        let (mut members, mut found, mut ids) = (Vec::new(), Self::default(), answered);
        while after.0 < highest
            && let Some((reached, more)) = audience.next_members(db, after).await?
        {
            after = reached;
            members.extend(more);
        }

        let mut conn = db.reader().acquire().await?;
        if let Trigger::Event { event, .. } = &draft.spec.entry {
            let query = sqlx::query_as::<_, (i64, String)>(
                "SELECT profile, properties FROM activity
                 WHERE id > (SELECT MAX(id) FROM activity) - $1 AND name = $2 ORDER BY id DESC LIMIT $3",
            );
            for (id, properties) in
                query.bind(NEWEST).bind(event).bind(MOST_EVENTS).fetch_all(&mut *conn).await?
            {
                let properties: Map<_, _> = serde_json::from_str(&properties)?;
                found.properties.get_or_insert_default().extend(properties.keys().cloned());
                found.events.entry(ProfileId(id)).or_insert(properties);
                ids.push(ProfileId(id));
            }
        }
        ids.extend(members.iter().rev().step_by(members.len().div_ceil(MOST_CANDIDATES).max(1)));
        let mut loaded = Profile::load_many(&mut conn, &ids).await?;
        let people: Vec<_> = ids.iter().filter_map(|id| loaded.remove(id)).collect();
        let are_members =
            audience.matches(&mut conn, &Vec::from_iter(&people), &|_, _| None, db.clock.now()).await?;
        found.people = people
            .into_iter()
            .zip(are_members)
            .filter_map(|(one, is_member)| is_member.then_some(one))
            .collect();
        Ok(found)
    }

    /// The first two; whoever has the least and the most to print; then others who lack different things.
    pub fn choose(&self, draft: &Draft) -> Vec<&Profile> {
        let paths = draft.steps.iter().flat_map(|step| &step.variables);
        let paths: BTreeSet<_> = paths.filter(|path| Profile::has_variable(&path[0])).collect();
        let sizes = |one: &Profile| {
            let variables = one.variables();
            paths
                .iter()
                .map(|path| look_up(&variables, path).map_or(0, |value| value.to_string().len()))
                .collect()
        };
        let sizes: Vec<Vec<usize>> = self.people.iter().map(sizes).collect();
        let (everyone, mut patterns) = (0..sizes.len(), HashSet::new());
        let least = everyone.clone().min_by_key(|&one| sizes[one].iter().filter(|&&size| size > 0).count());
        let most = everyone.clone().max_by_key(|&one| sizes[one].iter().sum::<usize>());
        let unlike = everyone
            .clone()
            .filter(|&one| patterns.insert(Vec::from_iter(sizes[one].iter().map(|&size| size > 0))));
        let mut seen = HashSet::new();
        let chosen = everyone.take(2).chain(least).chain(most).chain(unlike).filter(|&one| seen.insert(one));
        chosen.take(MOST_CHOSEN).map(|one| &self.people[one]).collect()
    }
}
