//! Says what is wrong with a line whose tokens are in the wrong order.

use crate::parse::fault::{Fault, Kind};
use crate::source::Format;
use oxttl::NQuadsParser;

/// Improves on a fault in `line`, which starts at `start` in its chunk.
pub(super) fn explain(fault: Box<Fault>, line: &[u8], start: usize, format: Format) -> Box<Fault> {
    if !matches!(fault.kind, Kind::Unexpected | Kind::Unfinished) {
        return fault;
    }
    if !matches!(format, Format::NTriples | Format::NQuads) {
        // The line was written from another parser's terms, and only a tag can break it so.
        return Kind::Invalid.at(
            fault.at,
            "a language tag holds only letters, digits and '-'",
        );
    }
    let (before, rest) = line.split_at((fault.at - start).min(line.len()));
    let starts = |word: &str| {
        (rest.get(..word.len())).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    let advice = format!("this is Turtle or TriG, not {format}; add --format ttl or --format trig");
    if before.trim_ascii().is_empty()
        && ["@prefix", "@base", "prefix ", "base "]
            .into_iter()
            .any(starts)
    {
        // Skipping such a file line by line would leave a few statements of it, or none.
        return Kind::Fatal.at(fault.at, advice);
    }
    if starts("\u{FEFF}") {
        let message = "a byte order mark stands inside the text; name joined files one by one";
        return Kind::Invalid.at(fault.at, message);
    }
    if rest.first().is_some_and(|byte| !byte.is_ascii_graphic()) {
        // The lane spells out a character that may not show, such as a no-break space.
        return fault;
    }
    if before.trim_ascii_end().ends_with(b" .") {
        return Kind::Invalid.at(fault.at, "only a comment may follow the dot on a line");
    }
    // The line end tells oxttl that the last token is complete.
    let ended = [line, b"\n"].concat();
    let verdict = NQuadsParser::new()
        .lenient()
        .for_slice(&ended)
        .find_map(Result::err);
    let message = match verdict {
        None if format == Format::NTriples => {
            "this line names a graph, which N-Triples cannot; add --format nq".to_owned()
        }
        Some(_) if rest.is_empty() && fault.kind == Kind::Unexpected => {
            "the line ends before its statement does".to_owned()
        }
        Some(error) if !rest.is_empty() && fault.kind == Kind::Unexpected => {
            if [";", ",", "[", "a "].into_iter().any(starts) || is_prefixed_name(rest) {
                format!("{}. It looks as if {advice}", error.message())
            } else {
                error.message().to_owned()
            }
        }
        _ => return fault,
    };
    Kind::Invalid.at(fault.at, message)
}

fn is_prefixed_name(text: &[u8]) -> bool {
    let prefix = text.iter().take_while(|byte| byte.is_ascii_alphanumeric());
    matches!(text[prefix.count()..], [b':', next, ..] if next != b'/')
}
