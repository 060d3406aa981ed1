//! What is particular to graph stores, on both real ones.

use crate::support::generator::Dump;
use crate::support::graphs::{assert_isomorphic, triples};
use crate::support::place::{GRAPH, Place, unskolemize};
use crate::support::proxy::{Action, Proxy};
use crate::support::scratch::change;
use crate::support::stores::{Product, Store};
use crate::support::{on_both_stores, test_data};

on_both_stores! {
    overwriting_after_adding_to_foreign_data_leaves_exactly_the_input
    a_large_swap_over_similar_data_leaves_exactly_the_input
    foreign_changes_are_noticed
    verify_finds_and_repairs_an_edit_at_any_size
    a_merged_spelling_survives_the_removal_of_its_twin
    an_equal_value_of_another_type_replaces_the_old
    every_accepted_literal_can_be_published_and_removed
    brick_ends_as_a_fresh_load_would
    small_requests_never_split_a_group
    a_refusal_names_the_statement
    a_store_is_a_source_of_users_graphs_only
    any_endpoint_leads_to_the_same_snapshot
}

const XSD: &str = "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n";

fn edit(store: &Store, old: &str, new: &str) {
    store.update(&format!("DELETE DATA {{ GRAPH <{GRAPH}> {{ {old} }} }} ; INSERT DATA {{ GRAPH <{GRAPH}> {{ {new} }} }}"));
}

fn overwriting_after_adding_to_foreign_data_leaves_exactly_the_input(place: Place<Store>) {
    place.holder.load(GRAPH, "<urn:foreign> <urn:p> 1, [] .");
    let own = "<urn:a> <urn:p> 1, 2 .";
    assert_eq!(place.publish(own, ""), "full +2 -0 =4");
    assert_eq!(
        place.publish("<urn:foreign> <urn:p> 1, 2 .", ""),
        "delta +1 -0 =5"
    );
    assert_eq!(place.publish(own, "--overwrite"), "full +null -null =2");
    place.assert_holds(own);
    place.manage("rollback").expect(5).says("no exact snapshot");
}

fn a_large_swap_over_similar_data_leaves_exactly_the_input(place: Place<Store>) {
    let both = "<urn:a> <urn:p> 'stays', 'taal'@nl, 5, [ <urn:p> 'nested' ] .";
    (place.holder).load(
        GRAPH,
        &format!("{both} <urn:a> <urn:p> 'goes', 'taal'@af ."),
    );
    let many = String::from_iter((0..100_001).map(|id| format!("<urn:n> <urn:p> <urn:{id}> .\n")));
    let change = place.publish(&format!("{both}\n{many}"), "--overwrite");
    assert_eq!(change, "full +null -null =100006");
    assert_eq!(place.holder.leftovers(), [""; 0]);
    (place.holder).update(&format!(
        "DELETE WHERE {{ GRAPH <{GRAPH}> {{ <urn:n> ?p ?o }} }}"
    ));
    place.assert_holds(both);
}

fn foreign_changes_are_noticed(place: Place<Store>) {
    let input = "<urn:a> <urn:p> \"x\", 1.2345678e0 .";
    let store = &place.holder;
    let changes: [(&dyn Fn(), &str, &str); 6] = [
        (
            &|| store.update(&format!("DROP SILENT GRAPH <{GRAPH}>")),
            "",
            "counts 0",
        ),
        (
            &|| drop(place.publish("<urn:b> <urn:p> 1, 2 .", "--overwrite --state other")),
            "",
            "someone else",
        ),
        (
            &|| edit(store, "<urn:a> <urn:p> \"x\"", "<urn:a> <urn:p> \"y\""),
            "",
            "edited",
        ),
        (
            &|| {
                edit(
                    store,
                    "<urn:a> <urn:p> 1.2345678e0",
                    "<urn:a> <urn:p> 1.2345679e0",
                )
            },
            "",
            "edited",
        ),
        (
            &|| edit(store, "<urn:a> <urn:p> \"x\"", "<urn:a> <urn:p> \"y\""),
            "--audit-limit 1",
            "sample",
        ),
        (
            &|| store.update("DROP SILENT GRAPH <urn:rdfship:state>"),
            "",
            "no snapshot",
        ),
    ];
    place.publish(input, "--overwrite");
    for (change, flags, reason) in changes {
        change();
        place
            .try_publish(input, &format!("--overwrite {flags}"))
            .expect(0)
            .says(": full")
            .says(reason);
        place.manage("verify").expect(0);
        assert_eq!(store.count(GRAPH), 2);
    }
}

fn verify_finds_and_repairs_an_edit_at_any_size(place: Place<Store>) {
    let place = place.with_flags("--audit-limit 0");
    let dump = place.scratch.generate(
        "in.nt",
        &Dump {
            blank_share: 0.1,
            ..Dump::new(12_000)
        },
    );
    let input = format!("{dump}<urn:a> <urn:p> 1 .");
    place.publish(&input, "--overwrite");
    place.manage("verify").expect(0);
    let spoil = || edit(&place.holder, "<urn:a> <urn:p> 1", "<urn:a> <urn:p> 2");
    spoil();
    let found = place
        .manage("verify --json")
        .expect(1)
        .says("+ <urn:a> <urn:p> \"2\"")
        .json();
    assert_eq!(
        (
            &found["graphs"][0]["missing"],
            &found["graphs"][0]["unexpected"]
        ),
        (&1.into(), &1.into())
    );
    assert!(
        place
            .publish(&input, "--overwrite --dry-run")
            .starts_with("full")
    );
    place.manage("verify --repair").expect(0).says("repaired");
    place.manage("verify").expect(0);
    assert_eq!(
        place.publish(&input, "--overwrite"),
        "unchanged +0 -0 =12001"
    );
}

fn a_merged_spelling_survives_the_removal_of_its_twin(place: Place<Store>) {
    for flags in ["--overwrite", "--overwrite --batch"] {
        place.publish("<urn:a> <urn:p> 7, 007, +7, 8 . <urn:b> <urn:p> 1 .", flags);
        assert_eq!(
            place.publish("<urn:a> <urn:p> 7, 8 . <urn:b> <urn:p> 01 .", flags),
            "delta +1 -3 =3"
        );
        place.assert_holds("<urn:a> <urn:p> 7, 8 . <urn:b> <urn:p> 1 .");
    }
}

fn an_equal_value_of_another_type_replaces_the_old(place: Place<Store>) {
    let values = [
        "1",
        "true",
        "\"2020\"^^xsd:gYear",
        "\"2020-01-01\"^^xsd:date",
    ];
    for flags in ["--overwrite", "--overwrite --full", "--overwrite --batch"] {
        for value in values {
            let input = format!("{XSD}<urn:a> <urn:p> {value}, 5 .");
            place.publish(&input, flags);
            place.assert_holds(&input);
        }
    }
}

fn every_accepted_literal_can_be_published_and_removed(place: Place<Store>) {
    let literals = r#"01; +1; 1; 1.0; 1.0E0; "1"^^xsd:double; "1"^^xsd:boolean; true; "1"^^xsd:int; "1"^^xsd:long;
        "1"^^xsd:nonNegativeInteger; "1.5"^^xsd:float; 1.5e0; -0.0e0; 0e0; 0.30000000000000004e0; "1.2345678"^^xsd:float;
        "2020-01-01T00:00:00+00:00"^^xsd:dateTime; "2020-01-01T00:00:00Z"^^xsd:dateTime; "2020-01-01T00:00:00.000Z"^^xsd:dateTime;
        "2020-01-01T02:00:00+02:00"^^xsd:dateTime; "2020-01-01T00:00:00.123456789Z"^^xsd:dateTime; "2020-01-01T00:00:00"^^xsd:dateTime;
        "2020"^^xsd:gYear; "2020-01-01"^^xsd:date; "10:00:00.0"^^xsd:time; "PT60M"^^xsd:duration; "PT1H"^^xsd:duration; "P1Y"^^xsd:duration;
        "x"@en-US; "x"@en-us; "x"; "x"^^xsd:string; "x"^^xsd:token; "x"^^xsd:anyURI;
        "POINT(1.50 2)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>; "POINT (1.5 2)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>;
        "<a />"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#XMLLiteral>; "<a/>"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#XMLLiteral>;
        "abc"^^xsd:integer; "1.5"^^xsd:integer; ""^^xsd:integer; 123456789012345678901234567890; "yes"^^xsd:boolean;
        "NaN"^^xsd:double; "INF"^^xsd:double; 0.12345678901234567890123456789; "a\u0000b"; "\\u0041""#;
    let literals: Vec<_> = literals.split(';').map(str::trim).collect();
    let kept = format!("{XSD}<urn:kept> <urn:p> \"k\" .\n");
    let apart: String = literals
        .iter()
        .enumerate()
        .map(|(n, literal)| format!("<urn:s{n}> <urn:p> {literal} .\n"))
        .collect();
    let together = |literals: &[&str]| format!("{kept}<urn:s> <urn:p> {} .", literals.join(", "));
    // Which of two merged spellings shows is up to the store, and Virtuoso may hold XML twice.
    let distinct = |graph| triples(&place.holder.export(graph)).len();
    let fresh = |text: &str| {
        place.publish(
            text,
            "--overwrite --full --state fresh --map-graph default=urn:fresh",
        );
        distinct("urn:fresh")
    };
    for flags in [
        "--overwrite",
        "--overwrite --batch",
        "--overwrite --diff-remote",
    ] {
        for text in [format!("{kept}{apart}"), together(&literals)] {
            place.publish(&text, flags);
            place.manage("verify").expect(0);
            assert!(place.publish(&kept, flags).starts_with("delta"));
            place.assert_holds(&kept);
        }
        let mut some = literals.clone();
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..4 {
            place.publish(&together(&some), flags);
            place.manage("verify").expect(0);
            assert_eq!(
                distinct(GRAPH),
                fresh(&together(&some)),
                "{flags}: {some:?}"
            );
            some.retain(|_| random.u8(..3) > 0);
        }
    }
}

fn brick_ends_as_a_fresh_load_would(place: Place<Store>) {
    let Some(stem) = test_data("real/brick/brick-1.") else {
        return;
    };
    let publish = |end| {
        change(
            &place
                .scratch
                .run(&place.arguments(&format!("{stem}{end}.ttl"), "--overwrite"))
                .expect(0)
                .json(),
        )
    };
    assert_eq!(publish(2), "full +31598 -0 =31598");
    assert!(publish(3).starts_with("delta"));
    place.holder.load(
        "urn:fresh",
        &std::fs::read_to_string(format!("{stem}3.ttl")).unwrap(),
    );
    assert_eq!(place.holder.count(GRAPH), 53_959);
    assert_isomorphic(
        &place.holder.export(GRAPH),
        &place.holder.export("urn:fresh"),
    );
}

fn small_requests_never_split_a_group(mut place: Place<Store>) {
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    proxy.set_rule(|seen| match seen.body.len() {
        3000.. => Action::status(413, "too large"),
        _ => Action::Pass,
    });
    let line = |n| format!("<urn:s{n}> <urn:p> {n}, [ <urn:q> ( {n} [ <urn:r> {n} ] ) ] .\n");
    let input: String = (0..40).map(line).collect();
    for flags in ["--overwrite --full", "--overwrite --full --batch"] {
        place.publish(&input, flags);
        place.assert_holds(&input);
    }
    let list = format!("<urn:a> <urn:p> ( {} ) .", "1 ".repeat(50));
    place
        .try_publish(&list, "--overwrite")
        .expect(4)
        .says("skolemize");
    place.assert_holds(&input);

    let shared = "<urn:g1> { _:x <urn:p> 1 } <urn:g2> { _:x <urn:p> 2 }";
    for unfit in [shared, "_:g { <urn:a> <urn:p> 1 }"] {
        place
            .try_publish(unfit, "--overwrite")
            .expect(4)
            .says("--blank-nodes skolemize");
        place.publish(unfit, "--overwrite --blank-nodes skolemize");
    }
    let both = unskolemize(
        &(place.holder.export("urn:g1") + &place.holder.export("urn:g2")).replace('\t', " "),
    );
    assert_isomorphic(&both, "_:x <urn:p> 1, 2 .");
}

fn a_refusal_names_the_statement(place: Place<Store>) {
    let refused = match place.holder.product {
        Product::Oxigraph => "<http://example.org/a#b#c>",
        Product::Virtuoso => "\"POINT(oops\"^^<http://www.opengis.net/ont/geosparql#wktLiteral>",
    };
    let good: String = (0..100)
        .map(|n| format!("<urn:s{n}> <urn:p> {n} .\n"))
        .collect();
    place.publish("<urn:a> <urn:p> 1 .", "--overwrite");
    let bad = format!(
        "{good}<urn:bad> <urn:p> {refused} .\n{}",
        good.replace("urn:s", "urn:t")
    );
    place
        .try_publish(&bad, "--overwrite")
        .expect(4)
        .says(&format!("<urn:bad> <urn:p> {refused}"));
    place.assert_holds("<urn:a> <urn:p> 1 .");
    assert_eq!(
        place.publish("<urn:a> <urn:p> 1, 2 .", "--overwrite"),
        "delta +1 -0 =2"
    );
    place
        .try_publish(&bad, "--overwrite --batch")
        .expect(4)
        .says("<urn:bad>");
    place.publish(&good, "--overwrite");
    place.assert_holds(&good);
    for flags in ["--truncate", "--truncate --batch"] {
        place
            .try_publish(&format!("<urn:new> {{ {bad} }}"), flags)
            .expect(4);
        place.assert_holds(&good);
    }
}

fn a_store_is_a_source_of_users_graphs_only(place: Place<Store>) {
    let input = format!(
        "{XSD}<urn:g1> {{ <urn:a> <urn:p> [ <urn:q> \"é\\n\"@fr ], true, \"0.30000000000000004\"^^xsd:double }}
         <urn:g2> {{ <urn:a> <urn:p> [] }}"
    );
    place.publish(&input, "--overwrite");
    let copy = |flags| {
        place
            .scratch
            .run(&format!(
                "publish {flags} --to - store:{}",
                place.destination
            ))
            .expect(0)
            .stdout
    };
    assert_isomorphic(&copy(""), &input);
    assert_eq!(copy("--from-graph urn:g2").lines().count(), 1);
}

fn any_endpoint_leads_to_the_same_snapshot(mut place: Place<Store>) {
    let input = "<urn:a> <urn:p> 1 .";
    place.publish(input, "--overwrite");
    let paths = match place.holder.product {
        Product::Oxigraph => ["/query", "/update", "/store/", ""],
        Product::Virtuoso => [
            "/sparql",
            "/sparql-auth",
            "/sparql-basic",
            "/sparql-graph-crud",
        ],
    };
    for (night, path) in (2..).zip(paths) {
        place.destination = format!("{}{path} --user loader", place.holder.origin);
        assert_eq!(
            place.publish(&format!("<urn:a> <urn:p> {night} ."), "--overwrite"),
            "delta +1 -1 =1",
            "{path}"
        );
    }
    let remote = format!(
        "[remotes.prod]\ntype = \"store\"\nurl = \"{}{}\"\nuser = \"loader\"",
        place.holder.origin, paths[1]
    );
    place.scratch.write("rdfship.toml", remote);
    place.destination = "prod:".into();
    assert_eq!(place.publish(input, "--overwrite"), "delta +1 -1 =1");
    place.assert_holds(input);
}
