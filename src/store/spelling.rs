//! Stores keep typed literals by value, and give them back in their own spelling. These functions
//! map all spellings of a value to one, for comparing. What is sent is never respelt.

use oxsdatatypes::{Date, DateTime, Duration, Time, TimezoneOffset};
use std::fmt::Display;
use std::str::FromStr;

pub(super) const XSD: &str = "http://www.w3.org/2001/XMLSchema#";
const WKT: &str = "http://www.opengis.net/ont/geosparql#wktLiteral";
const GEOMETRY: &str = "http://www.openlinksw.com/schemas/virtrdf#Geometry";
const XML_LITERAL: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#XMLLiteral";

fn xsd(lexical: impl Display, datatype: &str) -> Option<String> {
    Some(format!("\"{lexical}\"^^<{XSD}{datatype}>"))
}

fn parsed<T: FromStr + Display>(lexical: &str, datatype: &str) -> Option<String> {
    xsd(lexical.parse::<T>().ok()?, datatype)
}

fn is_integer(datatype: &str) -> bool {
    let signed = ["integer", "long", "int", "short", "byte"];
    signed.contains(&datatype) || datatype.ends_with("Integer") || datatype.starts_with("unsigned")
}

fn is_duration(datatype: &str) -> bool {
    ["duration", "dayTimeDuration", "yearMonthDuration"].contains(&datatype)
}

/// The canonical form of XML Schema, with all integer types as one.
pub(crate) fn by_value(lexical: &str, datatype: &str) -> Option<String> {
    match datatype.strip_prefix(XSD)? {
        "boolean" => parsed::<oxsdatatypes::Boolean>(lexical, "boolean"),
        "decimal" => parsed::<oxsdatatypes::Decimal>(lexical, "decimal"),
        "double" => parsed::<oxsdatatypes::Double>(lexical, "double"),
        "float" => parsed::<oxsdatatypes::Float>(lexical, "float"),
        "dateTime" | "dateTimeStamp" => parsed::<DateTime>(lexical, "dateTime"),
        "date" => parsed::<Date>(lexical, "date"),
        "time" => parsed::<Time>(lexical, "time"),
        name if is_duration(name) => parsed::<Duration>(lexical, name),
        name if is_integer(name) => parsed::<i128>(lexical, "integer").or(xsd(lexical, "integer")),
        name if name.starts_with('g') => xsd(
            format!(
                "{}Z",
                lexical
                    .strip_suffix("+00:00")
                    .or(lexical.strip_suffix("-00:00"))?
            ),
            name,
        ),
        _ => None,
    }
}

/// Virtuoso has one kind of number and one kind of instant, both of limited precision, and parses
/// geometry and XML.
pub(super) fn as_virtuoso_merges(lexical: &str, datatype: &str) -> Option<String> {
    match datatype {
        WKT | GEOMETRY => return Some(format!("\"{}\"^^<{WKT}>", geometry(lexical))),
        XML_LITERAL => {
            let bare: String = lexical.split_whitespace().collect();
            return Some(format!("\"{}\"^^<{XML_LITERAL}>", bare.replace("\\n", "")));
        }
        _ => {}
    }
    let number = |value: f64| match value {
        _ if value.fract() == 0.0 && value.abs() < 1e15 => xsd(value as i64, "integer"),
        _ => xsd(format_args!("{value:.13e}"), "double"),
    };
    let lexical = lexical.trim();
    match datatype.strip_prefix(XSD)? {
        "boolean" => xsd(
            u8::from(lexical.parse::<oxsdatatypes::Boolean>().ok()? == true.into()),
            "integer",
        ),
        "double" => number(lexical.parse().ok()?),
        "float" => number(lexical.parse::<f32>().ok()?.into()),
        "decimal" if !lexical.contains('.') => parsed::<i128>(lexical, "integer"),
        "decimal" => number(
            format!("{:.15}", lexical.parse::<f64>().ok()?)
                .parse()
                .ok()?,
        ),
        name if is_integer(name) => {
            let digits = lexical
                .char_indices()
                .find(|(at, c)| !c.is_ascii_digit() && (*at > 0 || !"+-".contains(*c)));
            let leading = &lexical[..digits.map_or(lexical.len(), |(at, _)| at)];
            parsed::<i128>(leading, "integer").or(xsd(0, "integer"))
        }
        name if is_duration(name) => parsed::<Duration>(lexical, "duration"),
        name @ ("dateTime" | "dateTimeStamp" | "date" | "gYear" | "gYearMonth") => {
            instant(lexical, name)
        }
        _ => by_value(lexical, datatype),
    }
}

/// The moment at which the value starts, to the microsecond, in UTC if it has a time zone.
fn instant(lexical: &str, datatype: &str) -> Option<String> {
    let has_offset = matches!(lexical.as_bytes(), [.., b'+' | b'-', _, _, b':', _, _]);
    let zone_len = if has_offset {
        6
    } else {
        usize::from(lexical.ends_with('Z'))
    };
    let (local, zone) = lexical.split_at(lexical.len() - zone_len);
    let local = local.get(
        ..local
            .find('.')
            .map_or(local.len(), |dot| local.len().min(dot + 7)),
    )?;
    let padding = match datatype {
        "gYear" => "-01-01T00:00:00",
        "gYearMonth" => "-01T00:00:00",
        "date" => "T00:00:00",
        _ => "",
    };
    let moment: DateTime = format!("{local}{padding}{zone}").parse().ok()?;
    xsd(
        moment.adjust(moment.timezone_offset().and(Some(TimezoneOffset::UTC)))?,
        "dateTime",
    )
}

/// Words in upper case and numbers with the six digits that Virtuoso prints, without layout.
fn geometry(lexical: &str) -> String {
    let spaced = lexical
        .replace("\\n", " ")
        .replace("\\t", " ")
        .replace(['(', ')', ','], " ");
    let token = |token: &str| match token.parse::<f64>() {
        Ok(number) => format!("{number:.5e} "),
        Err(_) => token
            .to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), ""),
    };
    spaced.split_whitespace().map(token).collect()
}

/// Virtuoso gives a duration as a number of months or seconds, and geometry with its own datatype.
pub(super) fn repair_virtuoso(lexical: &str, datatype: &str) -> Option<String> {
    if datatype == GEOMETRY {
        return Some(format!("\"{lexical}\"^^<{WKT}>"));
    }
    let (sign, amount) = lexical
        .strip_prefix('-')
        .map_or(("", lexical), |amount| ("-", amount));
    match datatype.strip_prefix(XSD)? {
        "boolean" => parsed::<oxsdatatypes::Boolean>(lexical, "boolean"),
        "double" => xsd(
            lexical.parse::<f64>().ok().filter(|n| n.is_finite())?,
            "double",
        ),
        "float" => xsd(
            lexical.parse::<f32>().ok().filter(|n| n.is_finite())?,
            "float",
        ),
        name if is_duration(name) && amount.parse::<u64>().is_ok() => {
            xsd(format_args!("{sign}P{amount}M"), name)
        }
        name if is_duration(name) => xsd(
            format_args!("{sign}PT{}S", amount.parse::<f64>().ok()?),
            name,
        ),
        _ => None,
    }
}
