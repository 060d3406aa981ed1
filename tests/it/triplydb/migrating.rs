//! `migrate`, between two stand-ins.

use super::{client, noise, run_until, write_number};
use crate::support::Scratch;
use crate::support::proxy::Proxy;
use crate::support::triplydb::{JobFault, StandIn};
use rdfship::triplydb::{AccessLevel, DatasetUpdate, Prefix, QuerySettings, QueryVersion};
use serde_json::{Value, json};

const ALL: &str = "migrate old:me/ new:acme/";
const ONE: &str = "migrate old:me/people new:acme/people";

struct Move {
    scratch: Scratch,
    old: StandIn,
    new: StandIn,
    /// Before the new instance.
    proxy: Proxy,
}

fn query(text: &str) -> QueryVersion {
    QueryVersion {
        request_config: Some(json!({"payload": {"query": text}})),
        ..QueryVersion::default()
    }
}

impl Move {
    /// An account with one of everything, and a second dataset.
    fn new() -> Self {
        let (mut scratch, old, new) = (Scratch::new(), StandIn::start(), StandIn::start());
        let proxy = Proxy::start(new.url());
        let remote = |name: &str, url: &str| {
            format!("[remotes.{name}]\ntype = 'triplydb'\nurl = '{url}'\ntoken_env = '{name}'\n")
        };
        scratch.write(
            "rdfship.toml",
            remote("old", old.url()) + &remote("new", proxy.url()),
        );
        scratch.set("old", &old.token());
        scratch.set("new", &new.token());
        scratch.write(
            "dump.trig",
            "<urn:a> { <urn:s> <urn:p> 1, '_:x' } <urn:b> { <urn:s> <urn:p> [] }",
        );
        scratch.json("publish dump.trig --to old:me/people --to old:me/secret --state setup");

        let account = client(&old).account("me");
        let people = account.dataset("people");
        let update = DatasetUpdate {
            display_name: Some("People".into()),
            description: Some("All of them".into()),
            access_level: Some(AccessLevel::Public),
            license: Some(Some("CC0 1.0".into())),
            topics: Some(vec![account.client().topics().unwrap()[1].id.clone()]),
            tags: Some(vec![json!("tag")]),
            example_resources: Some(vec!["urn:s".into()]),
        };
        let id = people.update(&update).unwrap().id;
        people.set_avatar(b"dataset's picture").unwrap();
        account.set_avatar(b"account's picture").unwrap();
        let (label, iri) = ("ex".into(), "urn:ex:".into());
        people.add_prefixes(&[Prefix { label, iri }]).unwrap();
        people
            .create_service("jena", "jena", Some(&json!({"reasonerType": "OWL"})))
            .unwrap();
        for content in ["first", "second"] {
            scratch.write("notes.txt", content);
            people.put_asset(&scratch.path("notes.txt"), None).unwrap();
        }
        let settings = QuerySettings {
            dataset: Some(id),
            ..QuerySettings::default()
        };
        let saved = account
            .create_query("all", &settings, &query("ask {}"))
            .unwrap();
        account
            .add_query_version(&saved, &query("select * {}"))
            .unwrap();
        account.create_story("tour", AccessLevel::Internal).unwrap();
        account.set_story_banner("tour", b"banner").unwrap();
        old.state().stories.get_mut("me/tour").unwrap()["content"] = json!([
            {"type": "paragraph", "paragraph": "Hello"},
            {"type": "query", "query": saved.id, "queryVersion": 1, "caption": "All"},
        ]);
        Self {
            scratch,
            old,
            new,
            proxy,
        }
    }

    /// Migrates, and returns the names of what was copied.
    #[track_caller]
    fn copied(&self, command: &str) -> Vec<String> {
        let report = self.scratch.json(command);
        let copied =
            (report["items"].as_array().unwrap().iter()).filter(|item| item["outcome"] == "copied");
        copied
            .map(|item| item["name"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    fn assert_same(&self) {
        assert_eq!(picture(&self.new, "acme"), picture(&self.old, "me"));
    }
}

/// All that an account has, without what differs between instances.
fn picture(instance: &StandIn, account: &str) -> Value {
    let state = instance.state();
    let image = |url: &Value| {
        let path = url.as_str()?.strip_prefix(&state.url)?.split('?').next()?;
        Some(state.images[path].to_vec())
    };
    let dataset = |name: &str| {
        let dataset = &state.datasets[&format!("{account}/{name}")];
        let fields = [
            "displayName",
            "description",
            "accessLevel",
            "license",
            "tags",
            "exampleResources",
        ];
        let versions = |name: &String| {
            dataset.assets[name]
                .versions
                .iter()
                .map(|it| format!("{name} {:?}", it.2))
                .collect::<Vec<_>>()
        };
        json!([
            fields.map(|field| &dataset.fields[field]),
            dataset.fields["topics"][0]["iri"],
            image(&dataset.fields["avatarUrl"]),
            dataset.quads(),
            dataset.prefixes,
            dataset.assets.keys().map(versions).collect::<Vec<_>>(),
            dataset
                .services
                .values()
                .map(|it| [&it["name"], &it["type"], &it["config"]])
                .collect::<Vec<_>>(),
        ])
    };
    let (query, story) = (
        &state.queries[&format!("{account}/all")],
        &state.stories[&format!("{account}/tour")],
    );
    assert_eq!(
        query.fields["dataset"],
        state.datasets[&format!("{account}/people")].fields["id"]
    );
    let content = story["content"]
        .to_string()
        .replace(query.fields["id"].as_str().unwrap(), "the query");
    let avatar = state.images[&format!("/imgs/avatars/a/uid-{account}")].to_vec();
    json!([
        dataset("people"),
        dataset("secret"),
        query.versions,
        story["accessLevel"],
        content,
        image(&story["bannerUrl"]),
        avatar
    ])
}

#[test]
fn a_whole_account_arrives_and_a_second_run_moves_only_what_changed() {
    let it = Move::new();
    let planned = it.copied(&format!("{ALL} --dry-run"));
    assert_eq!(it.new.state().writes, [""; 0]);
    assert_eq!(it.copied(ALL), planned);
    it.assert_same();

    it.new.state().writes.clear();
    assert_eq!(it.copied(ALL), [""; 0]);
    assert_eq!(it.new.state().writes, [""; 0]);

    it.old.state().quirks.sparql_update = true;
    let account = client(&it.old).account("me");
    let swap = "DELETE DATA { GRAPH <urn:a> { <urn:s> <urn:p> 1 } } ; INSERT DATA { GRAPH <urn:a> { <urn:s> <urn:p> 2 } }";
    account.dataset("people").sparql_update(swap).unwrap();
    it.scratch.json("asset put notes.txt --to old:me/people");
    account
        .add_query_version(
            &account.query("all").unwrap().unwrap(),
            &query("describe <urn:s>"),
        )
        .unwrap();
    assert_eq!(
        it.copied(ALL),
        [
            "acme/people urn:a",
            "acme/people notes.txt",
            "acme/people jena",
            "all"
        ]
    );
    it.assert_same();
    assert!(
        !it.new
            .state()
            .writes
            .iter()
            .any(|write| write.starts_with("DELETE"))
    );
}

#[test]
fn what_the_source_has_dropped_goes_only_on_request() {
    let it = Move::new();
    it.copied(ALL);
    it.old.state().dataset("me/people").graphs.remove("urn:b");
    it.old.state().dataset("me/people").assets.clear();
    it.scratch.run(ALL).expect(0).says("--prune");
    assert_eq!(it.new.state().dataset("acme/people").graphs.len(), 2);
    it.copied(&format!("{ALL} --prune"));
    it.assert_same();
}

#[test]
fn foreign_data_needs_overwrite() {
    let it = Move::new();
    it.scratch
        .write("theirs.trig", "<urn:a> { <urn:their> <urn:p> 1, 2 }");
    let foreign_writes = [
        "publish theirs.trig --to new:acme/people --overwrite --state theirs",
        "publish theirs.trig --to new:acme/people --overwrite --state theirs",
        "asset put theirs.trig --to new:acme/people/assets/notes.txt",
    ];
    for write in foreign_writes {
        it.scratch.json(write);
        let before = it.new.state().dataset("acme/people").clone();
        it.scratch.run(ONE).expect(5).says("--overwrite");
        assert_eq!(
            it.new.state().dataset("acme/people").quads(),
            before.quads()
        );
        it.copied(&format!("{ALL} --overwrite"));
        it.assert_same();
    }
}

#[test]
fn a_foreign_query_keeps_its_versions_and_the_story_follows() {
    let it = Move::new();
    (client(&it.new).account("acme").create_query(
        "all",
        &QuerySettings::default(),
        &query("theirs"),
    ))
    .unwrap();
    it.scratch.run(ALL).expect(5).says("query all");
    it.copied(&format!("{ALL} --overwrite"));
    assert_eq!(it.copied(ALL), [""; 0]);
    let state = it.new.state();
    assert_eq!(
        state.queries["acme/all"].versions[1..],
        it.old.state().queries["me/all"].versions
    );
    assert_eq!(state.stories["acme/tour"]["content"][1]["queryVersion"], 2);
}

#[test]
fn the_copy_is_never_more_open_than_the_source() {
    let it = Move::new();
    client(&it.new)
        .account("acme")
        .dataset("open")
        .create(AccessLevel::Public)
        .unwrap();
    let command = "migrate old:me/secret new:acme/open --only graphs";
    it.scratch
        .run(command)
        .expect(5)
        .says("more open than the source");
    assert!(it.new.state().dataset("acme/open").graphs.is_empty());
    it.copied(&format!("{command} --overwrite"));
    assert_eq!(
        it.new.state().dataset("acme/open").fields["accessLevel"],
        "private"
    );

    it.copied(ONE);
    it.old.state().dataset("me/people").fields["accessLevel"] = json!("internal");
    it.copied(ONE);
    assert_eq!(
        it.new.state().dataset("acme/people").fields["accessLevel"],
        "internal"
    );
}

#[test]
fn refusals_are_listed_and_stop_nothing_else() {
    let it = Move::new();
    it.new.state().quirks.refuses = vec!["license", "assets"];
    it.new.state().quirks.next_job = Some(JobFault::LoseStatement);
    let run = it
        .scratch
        .run(ALL)
        .expect(4)
        .says("refused metadata acme/people licence");
    run.says("allows no assets")
        .says("holds 1 of its 2 statements");
    assert_eq!(
        it.new.state().dataset("acme/people").fields["description"],
        "All of them"
    );
    it.new.state().quirks.refuses.clear();
    it.copied(ALL);
    it.assert_same();
}

#[test]
fn a_cut_download_is_not_copied() {
    let it = Move::new();
    it.old.state().quirks.cuts_downloads = true;
    it.scratch
        .run(&format!("{ONE} --only graphs"))
        .expect(3)
        .says("cut short");
    assert!(it.new.state().dataset("acme/people").graphs.is_empty());
}

#[test]
fn parts_and_names_can_be_chosen() {
    let it = Move::new();
    it.scratch
        .run(&format!("{ALL} --exclude secert"))
        .expect(2)
        .says("matches no dataset");
    it.scratch
        .run("migrate old:me/ new:nobody/")
        .expect(4)
        .says("no account nobody");
    it.scratch
        .run("migrate old:me/people old:me/")
        .expect(2)
        .says("same place");
    assert_eq!(
        it.copied(&format!("{ALL} --only p*,prefixes")),
        ["acme/people", "acme/people ex"]
    );
    it.scratch
        .run(&format!("{ALL} --exclude people,avatar"))
        .expect(0)
        .says("skipped story tour");
    assert!(it.new.state().queries.is_empty() && it.new.state().images.is_empty());
}

#[test]
fn a_migration_survives_a_kill_at_every_write_and_any_network_fault() {
    let it = Move::new();
    let mut kills = 0;
    // Each run gets as far as one more write. Uploads need two in a row.
    while run_until(&it.scratch, ALL, &it.proxy, write_number(kills % 3))
        .code
        .is_none()
    {
        kills += 1;
        assert!(kills < 100);
    }
    assert!(kills > 10);
    assert_eq!(it.copied(ALL), [""; 0]);
    it.assert_same();

    let it = Move::new();
    it.proxy.set_random_faults(5, 0.15);
    it.copied(ALL);
    it.assert_same();
}

#[test]
fn a_large_asset_resumes_where_it_stopped() {
    let it = Move::new();
    it.scratch.write("big", noise(2, 6 << 20));
    it.scratch.json("asset put big --to old:me/secret");
    let command = "migrate old:me/secret new:acme/ --only assets";
    run_until(&it.scratch, command, &it.proxy, |seen| {
        seen.method == "PATCH"
    });
    assert_eq!(it.scratch.json(command)["bytes_sent"], 1 << 20);
    assert!(it.new.state().dataset("acme/secret").assets["big"].versions[0].2 == noise(2, 6 << 20));
}
