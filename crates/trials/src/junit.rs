//! Results as JUnit XML, which CI servers show. Only the last side is in it, since that is the one on trial.

use errand_store::Result;

use crate::{Id, Status, Trials};

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let is_unwritable = |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_unwritable, "\u{fffd}")).into_owned()
}

impl Trials {
    /// A suite for each test.
    pub async fn junit(&self, tests: &[Id]) -> Result<String> {
        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
        for &id in tests {
            xml += &self.suite(id).await?;
        }
        Ok(xml + "</testsuites>\n")
    }

    async fn suite(&self, id: Id) -> Result<String> {
        let test = self.get(id).await?;
        let (set, mut cases, mut statuses, mut seconds) =
            (escaped(&test.set), String::new(), Vec::new(), 0.0);
        self.scan(&test, 0, |mut result| {
            let Some(attempt) = result.sides.pop() else { return Ok(true) };
            let (faults, time) = (attempt.faults(), attempt.duration_ms as f64 / 1000.0);
            let told = |element: &str| {
                let given = serde_json::Value::from(result.case.input.clone());
                let detail = format!(
                    "{}\ninput: {given}\noutput: {}\n{}",
                    faults.join("\n"),
                    attempt.output,
                    attempt.told()
                );
                let message = escaped(faults.first().map_or("", String::as_str));
                format!("<{element} message=\"{message}\">{}</{element}>", escaped(detail.trim_end()))
            };
            let inside = match attempt.status {
                Status::Passed => String::new(),
                Status::Failed => told("failure"),
                Status::Inconclusive => told("error"),
                Status::Pending | Status::Cancelled => "<skipped/>".into(),
            };
            let name = escaped(&result.case.title(result.place));
            cases += &format!(
                "    <testcase classname=\"{set}\" name=\"{name}\" time=\"{time:.3}\">{inside}</testcase>\n"
            );
            statuses.push(attempt.status);
            seconds += time;
            Ok(true)
        })
        .await?;
        let count = |wanted| statuses.iter().filter(|status| **status == wanted).count();
        Ok(format!(
            "  <testsuite name=\"{set}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{seconds:.3}\">\n\
             {cases}  </testsuite>\n",
            statuses.len(),
            count(Status::Failed),
            count(Status::Inconclusive),
            count(Status::Pending) + count(Status::Cancelled),
        ))
    }
}
