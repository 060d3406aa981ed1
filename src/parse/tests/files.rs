//! Files, folders and compression.

use super::*;
use crate::statement::{Block, BlockSink};
use crate::{Error, Source};
use std::fs;
use std::io::{self, Read};
use std::path::Path;

fn numbered(range: std::ops::Range<usize>) -> String {
    let line = |number| format!("<a:s> <a:p> \"{number:0200}\" .\n");
    range.map(line).collect()
}

fn compress(extension: &str, text: &str) -> Vec<u8> {
    let text = text.as_bytes();
    let mut encoder: Box<dyn Read> = match extension {
        "gz" => Box::new(flate2::read::GzEncoder::new(text, Default::default())),
        "zst" => Box::new(zstd::stream::read::Encoder::new(text, 1).unwrap()),
        "bz2" => Box::new(bzip2::read::BzEncoder::new(text, Default::default())),
        _ => Box::new(liblzma::read::XzEncoder::new(text, 1)),
    };
    let mut packed = Vec::new();
    encoder.read_to_end(&mut packed).unwrap();
    packed
}

fn read_file(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Reading> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    collect(&[Source::path(folder.path().join(name))], options, 2)
}

#[test]
fn every_member_of_a_compressed_file_is_read_and_a_cut_is_never_skipped() {
    for extension in ["gz", "zst", "bz2", "xz"] {
        let name = format!("DUMP.NT.{}", extension.to_uppercase());
        let packed = [0..1500, 1500..1503]
            .map(|part| compress(extension, &numbered(part)))
            .concat();
        let reading = read_file(&name, &packed, &skipping()).unwrap();
        assert!(reading.lines.join("\n") + "\n" == numbered(0..1503));
        for len in [0, 8, packed.len() / 2, packed.len() - 1] {
            assert_fails(
                read_file(&name, &packed[..len], &skipping()),
                &[&name, "cut off"],
            );
        }
        let bad = compress(extension, &(numbered(0..1500) + "<a:s> ."));
        assert_fails(
            read_file(&name, bad, &ReadOptions::default()),
            &[":1501:7:"],
        );
    }
}

#[test]
fn a_mapped_file_is_read_across_its_windows() {
    let text = numbered(0..25_000);
    let reading = read_file("a.nt", format!("\u{FEFF}{text}"), &ReadOptions::default()).unwrap();
    assert!(reading.lines.join("\n") + "\n" == text);
}

#[test]
fn a_file_that_shrinks_or_changes_fails_cleanly() {
    struct Meddler<'a>(&'a Path, u64);
    impl BlockSink for Meddler<'_> {
        fn take(&mut self, block: &Block<'_>) -> Result<()> {
            let file = fs::File::options().write(true).open(self.0).unwrap();
            file.set_len(self.1).unwrap();
            file.set_modified(std::time::UNIX_EPOCH).unwrap();
            std::hint::black_box(block.text.to_vec());
            Ok(())
        }
    }
    let (folder, text) = (tempfile::tempdir().unwrap(), numbered(0..10_000));
    for name in ["a.nt", "a.ttl"] {
        for len in [0, 1 << 20, text.len() as u64] {
            let path = folder.path().join(name);
            fs::write(&path, &text).unwrap();
            let sinks = &mut [Meddler(&path, len), Meddler(&path, len)];
            let result = crate::parse::read(
                &[Source::path(&path)],
                &skipping(),
                &Default::default(),
                sinks,
            );
            assert_fails(result, &[name, "changed while it was being read"]);
        }
    }
}

#[test]
fn a_folder_is_read_in_the_order_of_its_names() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &[u8]| fs::write(folder.path().join(name), content).unwrap();
    let read = || collect(&[Source::path(folder.path())], &ReadOptions::default(), 3);
    assert_fails(read(), &["holds no files"]);
    write("README.md", b"About");
    assert_fails(read(), &["README.md", "--format"]);

    write("._hidden.nt", b"not RDF");
    write("catalog.xml", b"<catalog xmlns='urn:x:'/>");
    fs::create_dir(folder.path().join("z")).unwrap();
    write("z/last.nt.gz", &compress("gz", &numbered(2000..4000)));
    for number in 0..2000 {
        let extension = ["nt", "ttl", "nq", "n3", "owl", "trig"][number % 6];
        write(
            &format!("{number:04}.{extension}"),
            numbered(number..number + 1).as_bytes(),
        );
    }
    let reading = read().unwrap();
    assert!(reading.lines.join("\n") + "\n" == numbered(0..4000));
    assert!(reading.summary.warnings()[0].contains("README.md"));

    write("0700.nt", b"first fault");
    write("0701.nt", b"second fault");
    assert_fails(read(), &["0700.nt:1:1"]);
}

#[test]
fn rejects_never_overwrite_the_input() {
    let file = tempfile::NamedTempFile::with_suffix(".nt").unwrap();
    fs::write(&file, "data").unwrap();
    let options = ReadOptions {
        rejects: Some(file.path().into()),
        ..skipping()
    };
    assert_fails(
        collect(&[Source::path(file.path())], &options, 1),
        &["would overwrite"],
    );
    assert_eq!(fs::read(&file).unwrap(), b"data");
}

#[test]
fn a_readers_own_error_comes_out_as_it_is() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other(Error::Refused("no more".into())))
        }
    }
    let text = format!(
        "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>{:2000}",
        ""
    );
    let starts = ["gz", "zst", "bz2", "xz"].map(|extension| compress(extension, &text));
    for start in starts.into_iter().chain([text.into_bytes()]) {
        let source = Source::reader(
            "input",
            Format::RdfXml,
            io::Cursor::new(start).chain(Failing),
        );
        assert!(matches!(
            collect(&[source], &skipping(), 2),
            Err(Error::Refused(_))
        ));
    }
}

#[test]
fn an_owl_file_may_hold_either_syntax() {
    let read = |text: &str| read_file("a.owl", text, &ReadOptions::default());
    let expected = ["<a:s> <http://xmlns.com/foaf/0.1/name> \"x\" ."];
    let turtle = "@prefix f: <http://xmlns.com/foaf/0.1/> . <a:s> f:name 'x' .";
    assert_eq!(read(turtle).unwrap().lines, expected);
    let rdf = "xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'";
    let xml = format!(
        "<rdf:Description {rdf} xmlns:f='http://xmlns.com/foaf/0.1/' rdf:about='a:s' f:name='x'/>"
    );
    assert_eq!(read(&xml).unwrap().lines, expected);
    let owl =
        format!("<?xml version='1.0'?><Ontology xmlns='http://www.w3.org/2002/07/owl#' {rdf}/>");
    assert_fails(read(&owl), &["syntax of OWL's own"]);
}
