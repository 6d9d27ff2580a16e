use std::{
    collections::HashSet,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use errand_testkit::{Play, database::Scratch, on_both_databases};

use crate::harness::{ENRICH, LABELLER, Ran, Workspace, echo};

fn start(workspace: &Workspace<'_>) -> Child {
    workspace.command(&ENRICH).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn until_calls(workspace: &Workspace<'_>, child: &mut Child, calls: usize) {
    while workspace.server.call_count() < calls && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(2));
    }
}

on_both_databases!(
    fn after_kill_9_every_row_is_filled_and_only_uncommitted_calls_are_repeated(scratch: &Scratch) {
        const ROWS: usize = 20_000;
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.provider("max_concurrency: 64");
        workspace.rows(ROWS);
        // While reading or planning, in the middle, and while writing. On PostgreSQL each kill costs a lease.
        let moments: &[usize] = if scratch.is_postgres() { &[7000] } else { &[0, 0, 1, 7000, 14_000, ROWS] };
        let (mut random, mut committed_at) = (fastrand::Rng::with_seed(9), Vec::new());
        for &calls in moments {
            let mut child = start(&workspace);
            until_calls(&workspace, &mut child, calls);
            sleep(Duration::from_millis(random.u64(..if calls == 0 { 900 } else { 300 })));
            child.kill().unwrap();
            child.wait().unwrap();
            assert!(!workspace.path("out.csv").exists() || workspace.labelled() == ROWS);
            let committed: HashSet<_> = workspace
                .runs()
                .iter()
                .map(|run| run["output"]["label"].as_str().unwrap().to_owned())
                .collect();
            committed_at.push((workspace.server.call_count(), committed));
        }
        workspace.enrich(&[]).exits(0);

        assert!(workspace.column("label") == (0..ROWS).map(|n| format!("text: row {n}")).collect::<Vec<_>>());
        assert_eq!(workspace.runs().len(), ROWS);
        let calls = workspace.server.calls();
        for (made, committed) in committed_at {
            assert!(!calls[made..].iter().any(|call| committed.contains(&call.input)));
        }
        assert!(calls.len() <= ROWS + moments.len() * 300, "{} calls", calls.len());
    }

    fn ctrl_c_writes_what_there_is_and_a_second_command_is_kept_out_meanwhile(scratch: &Scratch) {
        let workspace =
            Workspace::new(
                scratch,
                LABELLER,
                |call| if call.number == 5 { Play::hang() } else { echo(call) },
            );
        workspace.agent(&format!("{LABELLER}limits: {{timeout: 5m}}"));
        workspace.provider("max_concurrency: 1");
        workspace.rows(8);
        let mut child = start(&workspace);
        until_calls(&workspace, &mut child, 6);
        workspace.enrich(&[]).exits(1).says("another command is enriching in.csv");

        assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
        Ran::from(child.wait_with_output().unwrap()).exits(130).says("Run the same command again");
        assert_eq!(workspace.labelled(), 5);
        workspace.enrich(&[]).exits(0);
        assert_eq!((workspace.labelled(), workspace.server.call_count()), (8, 9));
    }
);
