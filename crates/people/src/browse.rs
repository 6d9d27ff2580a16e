//! Finding people, and what can be asked about them.

use errand_filter::{Condition, Filter, Op};
use errand_store::{Conn, Error, Result, Spec, definitions};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Audience, Medium, OWN_EVENTS, People, Profile, ProfileId, SegmentSpec, keys::Key};

const SEARCHED: [&str; 5] = ["first_name", "last_name", "email", "phone", "external_id"];
const MOST_WORDS: usize = 8;
const MOST_FIELDS: i64 = 5000;

/// What profiles have held so far, for forms to offer.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ProfileFields {
    /// The custom ones.
    pub attributes: Vec<SeenAttribute>,
    pub events: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SeenAttribute {
    pub name: String,
    /// What a filter calls it.
    pub field: String,
    /// `text`, `number`, `boolean`, `time`, `list` or `object`.
    pub kind: String,
}

impl People {
    /// Newest first, from below the id `before`. A whole external id, email address or phone number finds
    /// just those who have it; otherwise each word must be in one of those or in the name.
    pub async fn search(
        &self,
        text: &str,
        filter: Option<Filter>,
        before: Option<ProfileId>,
        most: usize,
    ) -> Result<Vec<Profile>> {
        let (db, text) = (&self.db, text.trim());
        let mut conn = db.reader().acquire().await?;
        let keys = [
            Key::External(text.to_owned()),
            Key::address(Medium::Email, text),
            Key::address(Medium::Sms, text),
        ];
        let mut ids: Vec<_> = Key::holders(&mut conn, &keys).await?.into_iter().map(|(_, id)| id).collect();
        let is_exact = !ids.is_empty();
        let words = text.split_whitespace().take(if is_exact { 0 } else { MOST_WORDS }).map(|word| {
            let within =
                SEARCHED.iter().filter_map(|field| Condition::new(*field, Op::Contains, word.into()).ok());
            Filter::Any(within.map(Filter::Condition).collect())
        });
        let audience = Audience::compile(&mut conn, &Filter::All(words.chain(filter).collect())).await?;
        let highest =
            Self::census(&mut conn).await?.0.min(before.map_or(i64::MAX, |id| id.0.saturating_sub(1)));
        drop(conn);
        if !is_exact {
            ids = audience.newest(db, highest, most).await?;
        }

        let mut conn = db.reader().acquire().await?;
        let mut found: Vec<_> = Profile::load_many(&mut conn, &ids).await?.into_values().collect();
        found.sort_by_key(|profile| std::cmp::Reverse(profile.id));
        let passes = audience
            .matches(&mut conn, &found.iter().collect::<Vec<_>>(), &|_, _| None, db.clock.now())
            .await?;
        let members = found
            .into_iter()
            .zip(passes)
            .filter(|(one, passes)| (*passes || !is_exact) && one.id.0 <= highest);
        Ok(members.map(|(one, _)| one).take(most).collect())
    }

    /// The names of the segments that they are in now.
    pub async fn segments_of(&self, conn: &mut Conn, profile: &Profile) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for head in
            definitions::list(conn).await?.into_iter().filter(|head| head.key.kind == SegmentSpec::KIND)
        {
            let audience = match Audience::compile(conn, &Audience::segment(&head.key.name)).await {
                // A draft, or archived.
                Err(Error::Invalid(_)) => continue,
                compiled => compiled?,
            };
            if audience.matches(conn, &[profile], &|_, _| None, self.db.clock.now()).await? == [true] {
                names.push(head.key.name);
            }
        }
        Ok(names)
    }

    pub async fn fields(conn: &mut Conn) -> Result<ProfileFields> {
        let query = sqlx::query_as("SELECT name, kind FROM profile_fields ORDER BY name, kind LIMIT $1");
        let seen: Vec<(String, String)> = query.bind(MOST_FIELDS).fetch_all(conn).await?;
        let (events, attributes): (Vec<_>, Vec<_>) = seen.into_iter().partition(|(_, kind)| kind == "event");
        let custom =
            events.into_iter().map(|(name, _)| name).filter(|name| !OWN_EVENTS.contains(&name.as_str()));
        let mut attributes: Vec<_> = attributes
            .into_iter()
            .map(|(name, kind)| SeenAttribute { field: Audience::field_of(&name), name, kind })
            .collect();
        attributes.dedup_by(|later, first| later.name == first.name);
        Ok(ProfileFields { attributes, events: custom.chain(OWN_EVENTS.map(String::from)).collect() })
    }
}
