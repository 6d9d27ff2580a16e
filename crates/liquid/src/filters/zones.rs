//! Finds a time zone by any of the names that Braze takes: IANA's, Rails's, or an offset.

use jiff::tz::{self, Offset, TimeZone};

use super::calendar;

/// Most of Rails's names are an IANA name without its region.
const REGIONS: [&str; 7] = ["America", "Europe", "Asia", "Africa", "Australia", "Pacific", "Atlantic"];

/// The rest of them.
#[rustfmt::skip]
const RAILS_NAMES: &[(&str, &[&str])] = &[
    ("Africa/Algiers", &["West Central Africa"]), ("Africa/Johannesburg", &["Pretoria"]),
    ("America/Chicago", &["Central Time (US & Canada)"]),
    ("America/Denver", &["Mountain Time (US & Canada)"]), ("America/Guatemala", &["Central America"]),
    ("America/Guyana", &["Georgetown"]), ("America/Halifax", &["Atlantic Time (Canada)"]),
    ("America/Indiana/Indianapolis", &["Indiana (East)"]), ("America/Juneau", &["Alaska"]),
    ("America/Lima", &["Quito"]), ("America/Los_Angeles", &["Pacific Time (US & Canada)"]),
    ("America/Mexico_City", &["Guadalajara"]), ("America/New_York", &["Eastern Time (US & Canada)"]),
    ("America/Nuuk", &["Greenland"]), ("America/Phoenix", &["Arizona"]),
    ("America/Regina", &["Saskatchewan"]), ("America/Sao_Paulo", &["Brasilia"]),
    ("America/St_Johns", &["Newfoundland"]), ("Asia/Almaty", &["Astana"]), ("Asia/Bangkok", &["Hanoi"]),
    ("Asia/Colombo", &["Sri Jayawardenepura"]), ("Asia/Karachi", &["Islamabad"]),
    ("Asia/Kolkata", &["Chennai", "Mumbai", "New Delhi"]), ("Asia/Muscat", &["Abu Dhabi"]),
    ("Asia/Shanghai", &["Beijing"]), ("Asia/Tokyo", &["Osaka", "Sapporo"]),
    ("Asia/Yekaterinburg", &["Ekaterinburg"]), ("Atlantic/Cape_Verde", &["Cape Verde Is."]),
    ("Atlantic/South_Georgia", &["Mid-Atlantic"]), ("Etc/GMT+12", &["International Date Line West"]),
    ("Europe/London", &["Edinburgh"]), ("Europe/Moscow", &["St. Petersburg"]), ("Europe/Zurich", &["Bern"]),
    ("Pacific/Apia", &["Samoa"]), ("Pacific/Auckland", &["Wellington"]),
    ("Pacific/Chatham", &["Chatham Is."]), ("Pacific/Fakaofo", &["Tokelau Is."]),
    ("Pacific/Guadalcanal", &["Solomon Is."]), ("Pacific/Honolulu", &["Hawaii"]),
    ("Pacific/Majuro", &["Marshall Is."]), ("Pacific/Midway", &["Midway Island"]),
    ("Pacific/Noumea", &["New Caledonia"]), ("Pacific/Pago_Pago", &["American Samoa"]),
    ("Pacific/Tongatapu", &["Nuku'alofa"]),
];

/// An empty name means UTC.
pub(super) fn find(name: &str) -> Option<TimeZone> {
    if name.is_empty() {
        return Some(TimeZone::UTC);
    }
    if name.starts_with(|first: char| first.is_ascii_digit() || first == '+' || first == '-') {
        return fixed(name);
    }
    let listed = RAILS_NAMES.iter().find(|(_, names)| names.contains(&name));
    let in_region = |region: &&str| tz::db().get(&format!("{region}/{}", name.replace(' ', "_"))).ok();
    tz::db().get(listed.map_or(name, |(iana, _)| iana)).ok().or_else(|| REGIONS.iter().find_map(in_region))
}

/// Hours, as in `-5` or `5.5`; seconds, as in `-18000`; or both hours and minutes, as in `+05:30`.
fn fixed(offset: &str) -> Option<TimeZone> {
    let seconds = match offset.parse::<f64>() {
        Ok(hours) if hours.abs() <= 14.0 => (hours * 3600.0) as i32,
        Ok(seconds) if seconds % 900.0 == 0.0 && seconds.abs() >= 3600.0 => seconds as i32,
        _ => calendar::offset_seconds(offset)?,
    };
    Offset::from_seconds(seconds).ok().map(TimeZone::fixed)
}
