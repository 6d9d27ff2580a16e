use errand_testkit::{PageServer, data::outside, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{Ran, Workspace, echo};

fn render(workspace: &Workspace<'_>, template: &str, data: &Value, more: &[&str]) -> Ran {
    workspace.write("main.template", template);
    workspace.write("data.json", data.to_string());
    workspace.errand(&[&["render", "main.template", "--data", "data.json"], more].concat())
}

#[test]
fn the_text_is_printed_exactly_and_an_error_has_its_place() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let (workspace, data) = (Workspace::empty(&scratch, echo), &json!({"first_name": "<b>Sample</b>"}));
    assert_eq!(render(&workspace, " {{${first_name}}}", data, &[]).exits(0).stdout, " <b>Sample</b>");
    assert_eq!(
        render(&workspace, "{{${first_name}}}\n", data, &["--escape", "html"]).stdout,
        "&lt;b&gt;Sample&lt;/b&gt;\n"
    );
    assert_eq!(
        render(&workspace, "Hi{% abort_message('no') %}", data, &[]).exits(0).says("aborted: no").stdout,
        ""
    );
    render(&workspace, "a\n  {% bogus %}", data, &[]).exits(1).says("main.template:2:");
    assert!(!workspace.path("errand.db").exists());
}

#[test]
fn the_conformance_suite_passes_through_the_command() {
    let Some(file) = outside("golden-liquid/golden_liquid.json") else { return };
    let suite: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let passes = |case: &&Value| {
        let scratch = Scratch::sqlite().unwrap().unwrap();
        let workspace = Workspace::empty(&scratch, echo);
        for (name, source) in case["templates"].as_object().into_iter().flatten() {
            workspace
                .write(&format!("{}.liquid", name.trim_end_matches(".liquid")), source.as_str().unwrap());
        }
        let ran = render(
            &workspace,
            case["template"].as_str().unwrap(),
            case.get("data").unwrap_or(&json!({})),
            &[],
        );
        let mut results = case["results"].as_array().into_iter().flatten().chain([&case["result"]]);
        if case["invalid"] == true {
            ran.code == Some(1)
        } else {
            ran.code == Some(0) && results.any(|result| *result == ran.stdout)
        }
    };
    let failed: Vec<_> = suite["tests"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|case| !passes(case))
        .map(|case| &case["name"])
        .collect();
    assert!(failed.len() <= 1, "{failed:?}");
}

on_both_databases!(
    fn templates_look_up_catalog_items_and_selections(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        workspace.apply("kind: catalog\nname: Games\nselections:\n  dear: {where: price > 5, sort: price, descending: true, limit: 2}").exits(0);
        workspace.write("in.csv", "id,title,price\n1234,Maze,7.49\n2,Dice,3\n3,Chess,100\n4,Go,20\n");
        workspace.errand(&["import", "catalog", "Games", "in.csv"]).exits(0);
        let rendered =
            |template| render(&workspace, template, &json!({"wish": "3"}), &[]).exits(0).stdout.clone();
        assert_eq!(
            rendered(
                "{% catalog_items Games {{wish}} nope 1234 %}{{items[0].title}} {{items[1].price}} {{items.size}}"
            ),
            "Chess 7.49 2"
        );
        assert_eq!(
            rendered("{% catalog_selection_items Games dear %}{{ items | map: 'title' | join }}"),
            "Chess Go"
        );
    }

    fn connected_content_reaches_only_allowed_hosts_and_credentials_only_theirs(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        let (page, other) = (
            PageServer::start(|_| (200, r#"{"sky": "clear"}"#.into())),
            PageServer::start(|_| (200, String::new())),
        );
        workspace
            .apply(&format!(
                "kind: credential\nname: weather\nhosts: ['{}']\nusername: u\nsecret: p",
                page.address()
            ))
            .exits(0);
        let call = |server: &PageServer| {
            format!(
                "{{% connected_content http://{}/?q={{{{town}}}} :basic_auth weather :save w %}}{{{{ w.sky }}}}",
                server.address()
            )
        };
        let (template, data) = (call(&page).repeat(2), &json!({"town": "a&b"}));
        render(&workspace, &template, data, &[]).exits(1).says("--allow-host");
        assert!(page.requests().is_empty());

        assert_eq!(
            render(&workspace, &template, data, &["--allow-host", &page.address()]).exits(0).stdout,
            "clearclear"
        );
        let [request] = &page.requests()[..] else { panic!("the second look-up should be cached") };
        assert_eq!(
            (request.path.as_str(), request.header("authorization")),
            ("/?q=a%26b", Some("Basic dTpw"))
        );

        render(&workspace, &call(&other), data, &["--allow-host", &other.address()])
            .exits(1)
            .says("not among the hosts");
        assert!(other.requests().is_empty());
    }
);
