use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{Ran, Workspace, echo};

fn import(workspace: &Workspace<'_>, file: &str, more: &[&str]) -> Ran {
    workspace.write("in.csv", file);
    workspace.errand(&[&["import", "catalog", "shop", "in.csv"], more].concat())
}

fn items(workspace: &Workspace<'_>) -> Value {
    workspace.errand(&["export", "catalog", "shop", "--format", "jsonl"]).exits(0).lines().into()
}

on_both_databases!(
    fn items_come_out_typed_flat_and_with_an_id(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        import(
            &workspace,
            "sku,id,price,zip,new\n7,x,1.50,01234,true\n8,x,2,10001,false\n",
            &["--id", "SKU"],
        )
        .exits(0)
        .prints("2 items added");
        assert_eq!(
            items(&workspace)[0],
            json!({"id": "7", "sku": "7", "id_2": "x", "price": 1.5, "zip": "01234", "new": true})
        );
        import(&workspace, "id,name\n1,=evil()\n\n\n2,+15005550006\n", &["--replace"]).exits(0);
        assert_eq!(
            items(&workspace),
            json!([{"id": "1", "name": "=evil()"}, {"id": "2", "name": "+15005550006"}])
        );
        assert_eq!(
            workspace.errand(&["export", "catalog", "shop", "--format", "csv"]).stdout,
            "id,name\n1,'=evil()\n2,+15005550006\n"
        );
        workspace.errand(&["export", "catalog", "shpo"]).exits(1).says("defined: shop");
    }

    fn a_second_import_matches_by_id_and_loses_nothing(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        import(&workspace, "id,name,price\na,Mug,1\nb,Tent,2\nc,Lamp,3\n", &[]).exits(0);
        import(&workspace, "Price,ID\n4,d\n9,b\n1,a\n", &[])
            .exits(0)
            .prints("1 item added, 1 changed, 1 unchanged, 1 kept");
        let csv = workspace.errand(&["export", "catalog", "shop", "--format", "csv"]).stdout;
        assert_eq!(csv, "id,name,price\na,Mug,1\nb,Tent,9\nc,Lamp,3\nd,,4\n");
        import(&workspace, "id,name\na,Mug\n", &["--id", "name"]).exits(1).says("--replace");
    }

    fn without_an_id_column_rows_are_matched_by_content(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        import(&workspace, "name,size\nMug,S\nTent,L\nMug,S\n", &[]).exits(0).prints("3 items added");
        let before = items(&workspace);
        assert_ne!(before[0]["id"], before[2]["id"]);
        import(&workspace, "Size,Name\nS,Mug\nS,Mug\nL,Tent\n", &[]).prints("0 items added, 3 unchanged");
        assert_eq!(items(&workspace), before);
    }

    fn a_bad_id_far_down_names_its_line_and_changes_nothing(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        import(&workspace, "id,name\nold,Mug\n", &[]).exits(0);
        let long = (0..9000).fold("id,name\n".to_owned(), |file, n| file + &format!("{n},x\n"));
        import(&workspace, &format!("{long}5,x\n"), &[])
            .exits(1)
            .says("in.csv, line 9002: the id \"5\" is also on line 7");
        import(&workspace, &format!("{long},x\n"), &[]).exits(1).says("in.csv, line 9002").says("is blank");
        assert_eq!(items(&workspace), json!([{"id": "old", "name": "Mug"}]));
        import(&workspace, &long, &[]).exits(0);
        assert_eq!(items(&workspace).as_array().unwrap().len(), 9001);
    }

    fn an_export_imports_again_without_a_change(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        for first in [&["--replace", "--id", "sku"][..], &["--replace", "--no-id"]] {
            import(&workspace, "sku,note\na,- Steel\nb,=1\n", first).exits(0);
            let before = items(&workspace);
            let export = workspace.errand(&["export", "catalog", "shop", "--format", "csv"]).stdout;
            import(&workspace, &export, &[]).exits(0).prints("0 items added, 2 unchanged");
            import(&workspace, &export, &["--replace"]).exits(0);
            assert_eq!(items(&workspace), before);
        }
    }
);
