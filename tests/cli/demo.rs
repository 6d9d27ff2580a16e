//! `errand demo`. The console's tests open it in a browser.

use errand_testkit::database::Scratch;

use crate::harness::{Workspace, echo};

#[test]
fn the_demo_never_signs_anyone_into_a_real_workspace() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::empty(&scratch, echo);
    workspace.apply("{kind: brand, name: fernhollow, voice: Ours.}").exits(0);
    let refusal = workspace.errand(&["demo", "--listen", "127.0.0.1:0"]);
    assert_eq!(refusal.exits(1).says("holds a real workspace").stdout, "");
    assert!(!workspace.errand(&["export"]).stdout.contains("review-sentiment"));
}
