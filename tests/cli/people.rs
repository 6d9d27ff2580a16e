use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{Workspace, echo};

on_both_databases!(
    fn a_file_of_people_is_previewed_mapped_and_imported(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        workspace
            .write("in.csv", "Kunde;Handy;Plan;Note\nk1;0171 2345678;NULL;x\nk2;keins;gold;y\n;;free;z\n");
        let import = |more: &[&str]| workspace.errand(&[&["import", "profiles", "in.csv"], more].concat());
        import(&[]).exits(1).says("--map COLUMN=external_id");

        let mapped =
            ["--map", "Kunde=external_id", "--map", "Handy=phone", "--skip", "Note", "--country", "DE"];
        let preview = import(&[&mapped[..], &["--dry-run", "--json"]].concat()).exits(0).json();
        assert_eq!(
            preview["sample"],
            json!([{"external_id": "k1", "phone": "+491712345678"}, {"external_id": "k2", "Plan": "gold"}])
        );
        import(&mapped)
            .exits(0)
            .prints("2 profiles added, 1 row rejected, 1 value left out")
            .says("line 3: phone: \"keins\" is not a phone number");
        import(&mapped).exits(0).prints("0 profiles added, 2 updated");
        import(&["--map", "Note=email"]).exits(1).says("every row was rejected");
    }
);
