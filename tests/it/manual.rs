//! `--help` and the manual pages.

use crate::support::Scratch;
use std::fs;

/// The names under `Commands:` in a command's help.
fn subcommands(help: &str) -> Vec<&str> {
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        (lines.take_while(|line| !line.is_empty())).filter_map(|line| line.split(' ').nth(2));
    names.filter(|name| !["", "help"].contains(name)).collect()
}

#[test]
fn every_subcommand_has_examples_in_its_help_and_on_its_page() {
    let scratch = Scratch::new();
    scratch.run("man share/man1").expect(0);
    let (mut left, mut pages) = (vec![String::new()], 0);
    while let Some(path) = left.pop() {
        let help = scratch.run(&format!("{path} --help")).expect(0).stdout;
        let page = scratch.read(&format!("share/man1/rdfship{}.1", path.replace(' ', "-")));
        for (text, heading) in [(&help, "\nExamples:\n"), (&page, "\n.SH EXAMPLES\n")] {
            let (_, examples) = text.split_once(heading).expect(text);
            assert!(examples.contains(&format!("rdfship{path}")), "{text}");
        }
        left.extend(
            subcommands(&help)
                .iter()
                .map(|name| format!("{path} {name}")),
        );
        pages += 1;
    }
    assert_eq!(
        fs::read_dir(scratch.path("share/man1")).unwrap().count(),
        pages
    );
    assert!(
        scratch
            .read("share/man1/rdfship-asset-get.1")
            .contains(r"\-\-output")
    );
}

#[test]
fn the_main_page_has_exit_codes_and_variables_but_not_their_values() {
    let scratch = Scratch::new();
    let page = scratch.run("man").expect(0).stdout;
    for part in [
        ".TH rdfship 1",
        "EXIT CODES",
        "TRIPLYDB_TOKEN",
        "RDFSHIP_STATE",
        r"rdfship\-publish(1)",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains(scratch.path("state").to_str().unwrap()));
    scratch.run("man --json").expect(2);
    scratch.write("taken", "");
    scratch.run("man taken").expect(4).says("taken");
}
