//! Which rules apply to a journey.

use std::collections::HashSet;

use errand_runs::models::ModelName;
use errand_store::{Conn, Error, Fault, Result, Spec, definitions};

use crate::{StandardSpec, draft::Draft, report::Applied, spec::Rule};

/// Which rules a journey is held to.
pub enum Against<'a> {
    /// The built-in checks, and every standard that applies.
    All,
    /// The built-in checks, and these standards.
    Named(&'a [String]),
    Required,
    /// One that need not be saved, or one of its rulesets.
    Draft(StandardSpec, Option<usize>),
}

/// A standard's rules, or the built-in checks.
pub(crate) struct Book {
    pub standard: Option<Applied>,
    pub model: ModelName,
    pub rules: Vec<Rule>,
}

impl Book {
    fn new(name: &str, version: i64, spec: StandardSpec) -> Self {
        let standard = Some(Applied { name: name.into(), version, required: spec.required });
        Self { standard, rules: spec.rules(), model: spec.model }
    }

    pub async fn all(conn: &mut Conn, draft: &Draft, against: Against<'_>) -> Result<Vec<Self>> {
        let names: Vec<_> = match against {
            Against::Draft(spec, ruleset) => return Ok(vec![Self::unsaved(spec, ruleset)?]),
            Against::Named(names) => names.iter().map(String::as_str).collect(),
            Against::All | Against::Required => draft.uses.names(StandardSpec::KIND).collect(),
        };
        let (mut books, mut seen) = (Vec::new(), HashSet::new());
        for name in names.into_iter().filter(|&name| seen.insert(name)).collect::<Vec<_>>() {
            let Some((spec, version, _)) = draft.uses.read::<StandardSpec>(conn, name).await? else {
                return Err(definitions::unknown(conn, &StandardSpec::key(name)).await);
            };
            let is_wanted = match against {
                Against::All => spec.applies_to(&draft.name),
                Against::Required => spec.applies_to(&draft.name) && spec.required,
                Against::Named(_) | Against::Draft(..) => true,
            };
            books.extend(is_wanted.then(|| Self::new(name, version, spec)));
        }
        if !matches!(against, Against::Required) {
            books.push(Self::built_in(&books, draft));
        }
        Ok(books)
    }

    fn unsaved(mut spec: StandardSpec, ruleset: Option<usize>) -> Result<Self> {
        let fault = |problem| Fault { place: "the standard".into(), problem };
        let faults: Vec<_> = spec.check("").into_iter().map(fault).collect();
        if !faults.is_empty() {
            return Err(Error::Faults(faults));
        }
        if let Some(index) = ruleset {
            let missing = || Error::Invalid(format!("the standard has no ruleset {index}"));
            spec.rulesets = vec![spec.rulesets.get(index).cloned().ok_or_else(missing)?];
        }
        Ok(Self::new("preview", 0, spec))
    }

    /// A standard's rule replaces a built-in check, if its scope holds all that the check looks at.
    fn built_in(standards: &[Self], draft: &Draft) -> Self {
        let replaced =
            |rule: &Rule| Some(rule.check.filter(|check| check.lies_within(rule.scope, draft))?.id);
        let replaced: HashSet<_> =
            standards.iter().flat_map(|book| &book.rules).filter_map(replaced).collect();
        let mut rules = StandardSpec::built_in().rules();
        rules.retain(|rule| !replaced.contains(rule.id.as_str()));
        Self { standard: None, model: ModelName::Auto, rules }
    }
}
