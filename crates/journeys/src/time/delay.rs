//! When a delay ends, for one person.

use errand_deliveries::TimeOfDay;
use jiff::{Span, Timestamp, civil, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Length, instant, spoken};

/// First a length or a date, then the next such weekday and time in the person's own zone.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delay {
    /// Days have 24 hours, unless there is an `at`: then they are the calendar's.
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    pub length: Option<Length>,
    /// Liquid for a date or a time. If that is past or unreadable, the person leaves the journey.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weekday: Option<Weekday>,
    /// Such as `09:00`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub at: Option<TimeOfDay>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Weekday {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

impl Delay {
    pub(crate) fn fault(&self) -> Option<&'static str> {
        match self {
            Self { length: Some(_), until: Some(_), .. } => {
                Some("wait for a while or until a date, not both")
            }
            Self { length: None, until: None, weekday: None, at: None } => Some("say how long to wait"),
            _ => None,
        }
    }

    /// `until` is as it was rendered. The error says why they cannot wait for it.
    pub(crate) fn end(
        &self,
        now: Timestamp,
        zone: &TimeZone,
        until: Option<&str>,
    ) -> Result<Timestamp, String> {
        let too_far = |_| "the wait would end too far in the future".to_owned();
        let Some(until) = until else {
            return self
                .after_length(now, zone)
                .and_then(|start| self.good_moment(start, zone))
                .map_err(too_far);
        };
        let start =
            instant(until, zone).ok_or_else(|| format!("{until:?} is not a date such as 2027-03-01"))?;
        let end = self.good_moment(start, zone).map_err(too_far)?;
        // A bare date lasts all day.
        let is_today =
            until.trim().len() == 10 && zone.to_datetime(end).date() == zone.to_datetime(now).date();
        if end < now && !is_today {
            return Err(format!("{} has passed", spoken(end, zone)));
        }
        Ok(end.max(now))
    }

    fn after_length(&self, now: Timestamp, zone: &TimeZone) -> Result<Timestamp, jiff::Error> {
        let Some(length @ Length(span)) = self.length else { return Ok(now) };
        let (has_months, days) =
            (span.get_years() + span.get_months() as i16 > 0, span.get_weeks() + span.get_days());
        let is_whole_days = (has_months || days > 0) && span.years(0).months(0).weeks(0).days(0).is_zero();
        let local = now.to_zoned_datetime(zone.clone());
        Ok(match self.at {
            Some(_) if is_whole_days => zone.to_timestamp(local.date().checked_add(span)?.into())?,
            _ if has_months => local.checked_add(span)?.timestamp(),
            _ => Timestamp::from_millisecond(now.as_millisecond() + length.millis())?,
        })
    }

    /// The first moment from `start` on that has the weekday and the time.
    fn good_moment(&self, start: Timestamp, zone: &TimeZone) -> Result<Timestamp, jiff::Error> {
        let local = zone.to_datetime(start);
        let mut day = local.date();
        loop {
            let moment = match self.at {
                None if day == local.date() => start,
                at => zone.to_timestamp(day.to_datetime(at.map_or(local.time(), civil::Time::from)))?,
            };
            if moment >= start
                && self.weekday.is_none_or(|wanted| day.weekday().to_monday_zero_offset() == wanted as i8)
            {
                return Ok(moment);
            }
            day = day.checked_add(Span::new().days(1))?;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn end(delay: serde_json::Value, now: &str) -> Result<String, String> {
        let (delay, zone): (Delay, _) =
            (from_value(delay).unwrap(), TimeZone::get("America/New_York").unwrap());
        delay.end(now.parse().unwrap(), &zone, delay.until.as_deref()).map(|end| end.to_string())
    }

    #[test]
    fn a_delay_ends_by_the_persons_own_clock_and_calendar() {
        for (delay, now, expected) in [
            (json!({"for": "90 minutes"}), "2027-01-01T00:00:00Z", "2027-01-01T01:30:00Z"),
            (json!({"for": "1d"}), "2021-11-06T17:00:00Z", "2021-11-07T17:00:00Z"),
            (json!({"for": "15d", "at": "09:00"}), "2021-10-24T17:00:00Z", "2021-11-08T14:00:00Z"),
            (json!({"for": "4h", "at": "09:00"}), "2027-01-04T11:00:00Z", "2027-01-05T14:00:00Z"),
            // This half hour is skipped in spring, and comes twice in autumn.
            (json!({"at": "02:30"}), "2027-03-14T05:00:00Z", "2027-03-14T07:30:00Z"),
            (json!({"at": "01:30"}), "2027-11-07T04:00:00Z", "2027-11-07T05:30:00Z"),
            (json!({"at": "01:30"}), "2027-11-07T05:45:00Z", "2027-11-08T06:30:00Z"),
            (json!({"for": "1mo"}), "2027-01-31T15:00:00Z", "2027-02-28T15:00:00Z"),
            (json!({"for": "1mo", "at": "09:00"}), "2028-02-01T03:00:00Z", "2028-02-29T14:00:00Z"),
            (json!({"weekday": "monday", "at": "09:00"}), "2027-01-04T15:00:00Z", "2027-01-11T14:00:00Z"),
            (json!({"weekday": "monday"}), "2027-01-04T15:00:00Z", "2027-01-04T15:00:00Z"),
            (json!({"weekday": "sunday"}), "2027-01-04T15:00:00Z", "2027-01-10T15:00:00Z"),
            (json!({"until": "2027-07-01", "at": "09:00"}), "2027-01-04T15:00:00Z", "2027-07-01T13:00:00Z"),
            (json!({"until": "2027-01-04"}), "2027-01-04T15:00:00Z", "2027-01-04T15:00:00Z"),
            (json!({"until": "2027-01-05T10:00:00+01:00"}), "2027-01-04T15:00:00Z", "2027-01-05T09:00:00Z"),
        ] {
            assert_eq!(end(delay.clone(), now).as_deref(), Ok(expected), "{delay} from {now}");
        }
    }

    #[test]
    fn a_date_that_is_past_or_unreadable_cannot_be_waited_for() {
        let now = "2027-01-04T15:00:00Z";
        assert_eq!(end(json!({"until": "2027-01-03"}), now).unwrap_err(), "2027-01-03 00:00 EST has passed");
        assert!(end(json!({"until": "soon"}), now).unwrap_err().contains("is not a date"));
    }
}
