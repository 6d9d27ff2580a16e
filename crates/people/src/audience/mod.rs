//! A filter over people: their attributes, consent, events and segments.

mod field;
mod figures;
mod scan;

use std::{collections::HashMap, sync::Arc};

use errand_filter::{Condition, Filter, Now, Op};
use errand_runs::WorkspaceSpec;
use errand_store::{Conn, Error, Result, Spec};
use jiff::Timestamp;
use serde_json::Value;

use self::field::{Field, Tally};
use self::figures::{Figures, Span};
pub use self::{field::dig, scan::Size};
use crate::{Profile, SegmentSpec};

const SEGMENT: &str = "segment";
const MOST_FACTS: usize = 6;
const MOST_NESTING: usize = 8;
/// With those of the segments that it names.
const MOST_CONDITIONS: usize = 4096;
/// Each is a pass over everyone's events.
const MOST_TALLIES: usize = 64;

#[derive(Clone)]
pub struct Audience(Arc<Compiled>);

struct Compiled {
    /// With each segment replaced by its own filter.
    filter: Filter,
    /// Tallies come first.
    fields: Vec<(String, Field)>,
    /// Whether it needs each person's time zone.
    reads_days: bool,
}

impl Audience {
    pub async fn compile(conn: &mut Conn, filter: &Filter) -> Result<Self> {
        Self::compile_within(conn, filter, None).await
    }

    /// `own` is the segment whose filter this is.
    pub(crate) async fn compile_within(conn: &mut Conn, filter: &Filter, own: Option<&str>) -> Result<Self> {
        let (mut segments, mut wanted) = (HashMap::new(), Self::segments_in(filter));
        while let Some(name) = wanted.pop() {
            if !segments.contains_key(&name) && own != Some(&name) {
                let spec = SegmentSpec::require(conn, &name).await.map_err(|error| match error {
                    Error::NotFound(fault) => Error::Invalid(fault),
                    other => other,
                })?;
                wanted.extend(Self::segments_in(&spec.filter));
                segments.insert(name, spec.filter);
            }
        }
        let mut inliner = Inliner {
            segments: &segments,
            within: own.map(str::to_owned).into_iter().collect(),
            conditions: 0,
        };
        inliner.inline(filter).and_then(Self::new).map_err(Error::Invalid)
    }

    pub fn everyone() -> Self {
        Self(Arc::new(Compiled { filter: Filter::All(Vec::new()), fields: Vec::new(), reads_days: false }))
    }

    fn new(filter: Filter) -> Result<Self, String> {
        let fields = filter.fields().into_iter().map(|name| Ok((name.to_owned(), Field::parse(name)?)));
        let mut fields = fields.collect::<Result<Vec<_>, String>>()?;
        fields.sort_by_key(|(_, field)| !matches!(field, Field::Tally(_)));
        let compiled = Compiled { reads_days: filter.reads_days(), filter, fields };
        if compiled.tallies().count() > MOST_TALLIES {
            return Err(format!("a filter may read {MOST_TALLIES} figures about events"));
        }
        Ok(Self(Arc::new(compiled)))
    }

    /// "Is in this segment."
    pub fn segment(name: &str) -> Filter {
        Condition::new(SEGMENT, Op::Equals, name.into()).map_or(Filter::Any(Vec::new()), Filter::Condition)
    }

    /// The name under which a filter reads a custom attribute.
    pub fn field_of(attribute: &str) -> String {
        let is_free = attribute != SEGMENT
            && matches!(Field::parse(attribute), Ok(Field::Attribute(read)) if read == attribute);
        if is_free { attribute.to_owned() } else { format!("custom_attribute.{attribute}") }
    }

    pub fn segments_in(filter: &Filter) -> Vec<String> {
        let conditions = filter.conditions().into_iter().filter(|condition| condition.field() == SEGMENT);
        let mut names: Vec<_> = conditions.flat_map(names).collect();
        names.sort();
        names.dedup();
        names
    }

    /// With each segment replaced by its own filter.
    pub fn filter(&self) -> &Filter {
        &self.0.filter
    }

    /// Whether it reads events from further back than this.
    pub fn looks_back_past(&self, millis: i64) -> bool {
        self.0.tallies().any(|tally| tally.millis.is_none_or(|back| back > millis))
    }

    /// The fields that [`Self::matches`] will ask its caller for.
    pub fn extra_fields(&self) -> impl Iterator<Item = &str> {
        self.0.fields.iter().filter(|(_, field)| matches!(field, Field::Extra)).map(|(name, _)| name.as_str())
    }

    /// `extra` supplies the fields under `context.` and `event.`, given an index in `people`.
    pub async fn matches(
        &self,
        conn: &mut Conn,
        people: &[&Profile],
        extra: &(dyn Fn(usize, &str) -> Option<Value> + Sync),
        now: Timestamp,
    ) -> Result<Vec<bool>> {
        self.read(conn, people, extra, now, |get, now| self.0.filter.matches(get, now)).await
    }

    /// Like [`Self::matches`], and says what the first few fields held.
    pub async fn explain(
        &self,
        conn: &mut Conn,
        people: &[&Profile],
        extra: &(dyn Fn(usize, &str) -> Option<Value> + Sync),
        now: Timestamp,
    ) -> Result<Vec<(bool, String)>> {
        let explain = |get: &dyn Fn(&str) -> Option<Value>, now: &Now| {
            let fact = |(name, _): &(String, Field)| match get(name).filter(|value| !value.is_null()) {
                Some(value) => format!("{name} is {:.80}", value.to_string()),
                None => format!("{name} is blank"),
            };
            let facts: Vec<_> = self.0.fields.iter().take(MOST_FACTS).map(fact).collect();
            (self.0.filter.matches(get, now), facts.join(", "))
        };
        self.read(conn, people, extra, now, explain).await
    }

    async fn read<T>(
        &self,
        conn: &mut Conn,
        people: &[&Profile],
        extra: &(dyn Fn(usize, &str) -> Option<Value> + Sync),
        now: Timestamp,
        with: impl Fn(&dyn Fn(&str) -> Option<Value>, &Now) -> T,
    ) -> Result<Vec<T>> {
        let span = Span::Only(people.iter().map(|one| one.id).collect());
        let figures = Figures::read(conn, self.0.tallies().collect(), &span, now).await?;
        let home = WorkspaceSpec::now_for(conn, self.0.by_day(), now).await?;
        let passes = |(index, profile): (usize, &&Profile)| {
            with(
                &|name| self.0.get(name, profile, &figures, &|name| extra(index, name)),
                &self.0.now_of(profile, &home),
            )
        };
        Ok(people.iter().enumerate().map(passes).collect())
    }
}

impl Compiled {
    fn by_day(&self) -> Option<&Filter> {
        self.reads_days.then_some(&self.filter)
    }

    /// Days are the person's own, or else those of `home`.
    fn now_of(&self, profile: &Profile, home: &Now) -> Now {
        if self.reads_days { Now { at: home.at, zone: profile.time_zone(&home.zone) } } else { home.clone() }
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.fields
            .iter()
            .map_while(|(_, field)| if let Field::Tally(tally) = field { Some(tally) } else { None })
    }

    fn get(
        &self,
        name: &str,
        profile: &Profile,
        figures: &Figures,
        extra: &dyn Fn(&str) -> Option<Value>,
    ) -> Option<Value> {
        let place = self.fields.iter().position(|(known, _)| known == name)?;
        match &self.fields[place].1 {
            Field::Tally(tally) => tally.measure.value(figures.get(place, profile.id)),
            Field::Extra => extra(name),
            field => field.value(profile),
        }
    }
}

fn names(condition: &Condition) -> Vec<String> {
    let value = condition.value();
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    values.iter().filter(|value| !value.is_null()).map(name).collect()
}

struct Inliner<'a> {
    segments: &'a HashMap<String, Filter>,
    within: Vec<String>,
    conditions: usize,
}

impl Inliner<'_> {
    fn inline(&mut self, filter: &Filter) -> Result<Filter, String> {
        let mut each =
            |parts: &[Filter]| parts.iter().map(|part| self.inline(part)).collect::<Result<_, _>>();
        let condition = match filter {
            Filter::All(parts) => return each(parts).map(Filter::All),
            Filter::Any(parts) => return each(parts).map(Filter::Any),
            Filter::Not(part) => return Ok(Filter::Not(Box::new(self.inline(part)?))),
            Filter::Condition(condition) => condition,
        };
        self.conditions += 1;
        if self.conditions > MOST_CONDITIONS {
            return Err(format!("with its segments, the filter has more than {MOST_CONDITIONS} conditions"));
        }
        if condition.field() != SEGMENT {
            return Ok(filter.clone());
        }
        let parts = names(condition).into_iter().map(|name| self.segment(name)).collect::<Result<_, _>>()?;
        match condition.op() {
            Op::Equals | Op::In | Op::Contains => Ok(Filter::Any(parts)),
            Op::ContainsAll => Ok(Filter::All(parts)),
            Op::NotEquals | Op::NotIn | Op::NotContains => Ok(Filter::Not(Box::new(Filter::Any(parts)))),
            _ => Err("segment takes =, !=, in and not in, as in: segment = regulars".into()),
        }
    }

    fn segment(&mut self, name: String) -> Result<Filter, String> {
        let Some(filter) = self.segments.get(&name).filter(|_| !self.within.contains(&name)) else {
            return Err(format!("a segment cannot depend on itself: {} → {name}", self.within.join(" → ")));
        };
        if self.within.len() >= MOST_NESTING {
            return Err(format!("segments may nest {MOST_NESTING} deep"));
        }
        self.within.push(name);
        let inlined = self.inline(filter);
        self.within.pop();
        inlined
    }
}
