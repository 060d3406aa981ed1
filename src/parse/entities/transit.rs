//! Transit strings, in which `~` and a letter give a value's type.

use super::names::Names;
use super::output::push_string;
use crate::parse::terms::push_typed;
use crate::parse::terms::vector::scheme_len;
use base64::prelude::{BASE64_STANDARD, Engine};
use oxsdatatypes::{Date, DateTime};

/// Appends the term of a string that starts with `~`. What does not fit its tag is text.
pub(super) fn push(string: &[u8], names: &Names, out: &mut Vec<u8>) -> Result<(), String> {
    let value = string.get(2..).unwrap_or_default();
    let text = || str::from_utf8(value).unwrap_or_default();
    match string.get(1) {
        Some(b'r') if !value.is_empty() && scheme_len(value).is_some() => {
            return names.iri("", value, out);
        }
        Some(b':') if value.contains(&b':') => return names.id(value, out),
        Some(b't') if text().parse::<DateTime>().is_ok() => push_typed(value, "dateTime", out),
        Some(b't') if text().parse::<Date>().is_ok() => push_typed(value, "date", out),
        Some(b'f') if let Some(plain) = decimal(text()) => {
            push_typed(plain.as_bytes(), "decimal", out);
        }
        Some(b'b') if BASE64_STANDARD.decode(value).is_ok() => {
            push_typed(value, "base64Binary", out);
        }
        Some(b'u') if is_uuid(value) => push_string(value, out),
        _ => push_string(string, out),
    }
    Ok(())
}

fn is_uuid(text: &[u8]) -> bool {
    let parts = text.split(|byte| *byte == b'-');
    parts.clone().map(<[u8]>::len).eq([8, 4, 4, 4, 12])
        && parts.flatten().all(u8::is_ascii_hexdigit)
}

/// The number without an exponent, which xsd:decimal does not have.
fn decimal(text: &str) -> Option<String> {
    const LARGEST_EXPONENT: u16 = 1000;
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent =
        (exponent.parse::<i16>().ok()).filter(|e| e.unsigned_abs() <= LARGEST_EXPONENT)?;
    let (sign, unsigned) = number.split_at(usize::from(number.starts_with(['+', '-'])));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let point = whole.len().checked_add_signed(exponent.into());
    Some(match point {
        _ if exponent == 0 => number.to_owned(),
        Some(point) if point >= digits.len() => format!("{sign}{digits:0<point$}"),
        Some(point @ 1..) => format!("{sign}{}.{}", &digits[..point], &digits[point..]),
        _ => {
            let zeros = "0".repeat(usize::from(exponent.unsigned_abs()) - whole.len());
            format!("{sign}0.{zeros}{digits}")
        }
    })
}
