//! The published definitions that use one which is about to change.

use std::collections::BTreeSet;

use errand_store::{
    Conn, Fault, Problem, Result,
    definitions::{self, Key},
};

use crate::{Definitions, Document, kind::AnySpec};

pub(crate) struct User {
    pub key: Key,
    pub spec: Box<dyn AnySpec>,
    /// The faults that it had before, which are no reason to refuse the change.
    known: Vec<Problem>,
}

impl Definitions {
    /// Those that are not among `keys` themselves. Using a segment that holds one is using that one.
    pub(crate) async fn users_of(&self, conn: &mut Conn, keys: &[&Key]) -> Result<Vec<User>> {
        let (mut names, mut changed) = (BTreeSet::new(), Vec::from_iter(keys.iter().copied().cloned()));
        while let Some(key) = changed.pop() {
            for user in definitions::used_by(conn, &key).await? {
                if names.insert(user.clone()) && user.kind == key.kind {
                    changed.push(user);
                }
            }
        }
        let mut users = Vec::new();
        for key in names {
            if !keys.contains(&&key)
                && let Some(version) = definitions::published(conn, &key).await?
                && let Ok(spec) = self.parse(&key, &version.body)
            {
                users.push(User { known: spec.check_in(conn, &key.name).await?, key, spec });
            }
        }
        Ok(users)
    }

    /// The users of those documents that differ from what is published, each knowing what the gates have against it
    /// already. A user may be among the other documents, as when a whole folder is applied.
    pub(crate) async fn affected(
        &self,
        conn: &mut Conn,
        documents: &[Document],
        specs: &[Box<dyn AnySpec>],
    ) -> Result<Vec<User>> {
        let mut changing = Vec::new();
        for (Document { key, .. }, spec) in documents.iter().zip(specs) {
            if definitions::published(conn, key).await?.map(|version| version.body) != Some(spec.body()?) {
                changing.push(key);
            }
        }
        let mut users = self.users_of(conn, &changing).await?;
        for user in &mut users {
            user.known = self.against_user(conn, &user.key).await?;
        }
        Ok(users)
    }
}

impl User {
    /// They have no path, since they are not in the document that is being saved.
    pub fn new_faults(&self, problems: Vec<Problem>) -> Vec<Fault> {
        let fault = |problem| Fault {
            place: "not published".into(),
            problem: Problem::at(&[], format!("this would break {}, which uses it: {problem}", self.key)),
        };
        problems.into_iter().filter(|problem| !self.known.contains(problem)).map(fault).collect()
    }
}
