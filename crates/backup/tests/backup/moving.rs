//! Only one copy of a workspace is ever at work.

use errand_backup::{copy, reopen, resume};
use errand_store::{Clock, Db, jobs};
use errand_testkit::{database::Scratch, on_both_databases};

use crate::{A_JOB, USUAL, assert_refused, backup, beside, connect, numbers, open, restore, run};

const OWNERS: &str = "SELECT owner FROM jobs WHERE holder IS NULL ORDER BY id";

on_both_databases!(
    async fn a_copy_takes_the_jobs_and_closes_its_source(scratch: &Scratch) {
        let (from, to) = (open(&scratch.location).await, connect(&beside(scratch, "to.db")).await);
        let of_a_dead_command =
            "INSERT INTO processes (lease_until) VALUES (0); UPDATE jobs SET owner = 1, holder = 1";
        run(&from, &format!("{A_JOB}; {of_a_dead_command}; {A_JOB}")).await;
        assert_refused(reopen(&from).await, "nothing to reopen");
        copy(&from, &to, None, &drop).await.unwrap();
        assert_eq!(numbers(&to, OWNERS).await, [0, 0]);
        assert_eq!(numbers(&to, "SELECT COUNT(*) FROM processes").await, [0]);

        assert_refused(Db::open(&scratch.location, Clock::default()).await, "moved to another database");
        assert_refused(copy(&from, &connect(&beside(scratch, "third.db")).await, None, &drop).await, "moved");
        assert_refused(resume(&from).await, "moved");
        assert_refused(copy(&to, &from, None, &drop).await, "it has another workspace");
        reopen(&from).await.unwrap();
        assert_eq!(jobs::held(&open(&scratch.location).await).await.unwrap(), 2);
    }

    async fn restored_jobs_are_held_until_they_are_resumed(scratch: &Scratch) {
        let (first, db) = (open(&beside(scratch, "first.db")).await, connect(&scratch.location).await);
        run(&first, &format!("{A_JOB}; UPDATE jobs SET holder = 1; {A_JOB}")).await;
        restore(&db, &backup(&first).await, USUAL).await.unwrap();
        run(&db, A_JOB).await;
        assert_eq!(numbers(&db, OWNERS).await, [-1, -1, 0]);
        assert_eq!((resume(&db).await.unwrap(), numbers(&db, OWNERS).await), (2, vec![0, 0, 0]));
    }

    async fn a_target_with_data_is_refused_and_one_with_empty_tables_is_not(scratch: &Scratch) {
        let (from, to) = (open(&beside(scratch, "from.db")).await, open(&scratch.location).await);
        run(&from, A_JOB).await;
        run(&to, "INSERT INTO triggers VALUES ('t', ''); CREATE TABLE theirs (n BIGINT); INSERT INTO theirs VALUES (7)").await;
        assert_refused(copy(&from, &to, None, &drop).await, "it has rows in triggers");
        assert_refused(restore(&to, &backup(&from).await, USUAL).await, "it has rows in triggers");

        run(&to, "DELETE FROM triggers").await;
        let contents = copy(&from, &to, None, &drop).await.unwrap();
        assert_eq!((contents.rows(), numbers(&to, "SELECT n FROM theirs").await), (1, vec![7]));
    }

    async fn a_database_with_no_workspace_is_not_backed_up(scratch: &Scratch) {
        let empty = connect(&scratch.location).await;
        assert_refused(errand_backup::backup(&empty, std::io::sink(), &drop).await, "holds no workspace");
        assert_refused(
            errand_backup::connect(&beside(scratch, "typo.db"), Clock::default()).await,
            "no database",
        );
        assert!(!scratch.folder().join("typo.db").exists());
    }
);
