//! An entity as a row of CSV or TSV.

use super::names::Names;
use super::output::{Output, push_string};
use super::{Fate, invalid};
use crate::parse::fault::{NOT_UTF8, Parsed};
use memchr::{memchr, memchr3};
use std::borrow::Cow;

/// How many rows may stand above the header.
const TITLE_ROWS: usize = 100;
/// What spreadsheets call the row of sums that they add.
const TOTALS: [&[u8]; 3] = [b"total", b"subtotal", b"grand total"];
const UNCLOSED: &str = "this cell's quote is not closed, or text follows it. \
                        A quote inside a quoted cell is written twice";

/// The cells of the row at a reading position, which then moves to the row's line end.
pub(super) struct Cells<'a> {
    text: &'a [u8],
    pub at: usize,
    delimiter: u8,
    has_ended: bool,
}

impl<'a> Cells<'a> {
    pub fn new(text: &'a [u8], at: usize, delimiter: u8) -> Self {
        Self {
            text,
            at,
            delimiter,
            has_ended: false,
        }
    }

    /// The content of the quoted cell that opens at `open`, and where it ends.
    fn quoted(&self, open: usize) -> Option<(Cow<'a, [u8]>, usize)> {
        let (mut cell, mut from) = (Cow::default(), open + 1);
        loop {
            let quote = from + memchr(b'"', &self.text[from..])?;
            let is_doubled = self.text.get(quote + 1) == Some(&b'"');
            let part = &self.text[from..quote + usize::from(is_doubled)];
            match from == open + 1 {
                true => cell = Cow::Borrowed(part),
                false => cell.to_mut().extend_from_slice(part),
            }
            if !is_doubled {
                return Some((cell, self.after_spaces(quote + 1)));
            }
            from = quote + 2;
        }
    }

    fn after_spaces(&self, at: usize) -> usize {
        at + self.text[at..].iter().take_while(|b| **b == b' ').count()
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Parsed<Cow<'a, [u8]>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let (start, first) = (self.at, self.after_spaces(self.at));
        let (cell, end) = if self.text.get(first) == Some(&b'"') {
            (self.quoted(first)).map_or((None, self.text.len()), |(cell, end)| (Some(cell), end))
        } else {
            let rest = &self.text[start..];
            let len = memchr3(self.delimiter, b'\n', b'\r', rest).unwrap_or(rest.len());
            (Some(rest[..len].into()), start + len)
        };
        let next = self.text.get(end);
        self.has_ended = next != Some(&self.delimiter);
        self.at = end + usize::from(!self.has_ended);
        let ends_well = !self.has_ended || matches!(next, None | Some(b'\n' | b'\r'));
        Some((cell.filter(|_| ends_well)).ok_or_else(|| invalid(start, UNCLOSED)))
    }
}

enum Column {
    Id,
    Deleted,
    Ignored,
    Unnamed,
    Key(Vec<u8>),
}

/// What the header says.
pub(super) struct Table {
    pub delimiter: u8,
    /// As it is written, since files that were joined repeat it.
    pub header: Vec<u8>,
    columns: Vec<Column>,
    id: usize,
    /// Whether a space follows each delimiter, and is no part of the cell.
    is_spaced: bool,
}

impl Table {
    /// Takes the first row that has the id column for the header, and gives its end too.
    /// Nothing if the text is blank.
    pub fn find(head: &[u8], id: &str, usual: u8, names: &Names) -> Parsed<Option<(Self, usize)>> {
        let is_id = |cell: &Cow<'_, [u8]>| cell.trim_ascii().eq_ignore_ascii_case(id.as_bytes());
        let filled = |row: &[Cow<'_, [u8]>]| row.iter().filter(|cell| !cell.is_empty()).count();
        let (mut start, mut widest) = (0, (0, Vec::new()));
        for _ in 0..TITLE_ROWS {
            start += (head[start..].iter().take_while(|b| b"\r\n".contains(b))).count();
            // Of equals the last is taken.
            let readings = [b'|', b'\t', b';', b',', usual].map(|delimiter| {
                let mut cells = Cells::new(head, start, delimiter);
                let row: Parsed<Vec<_>> = cells.by_ref().collect();
                (row, delimiter, cells.at)
            });
            let merit = |row: &Parsed<Vec<_>>| {
                (row.as_ref().ok()).map(|row| (row.iter().any(is_id), row.len()))
            };
            let best = readings.into_iter().max_by_key(|(row, ..)| merit(row));
            let Some((row, delimiter, end)) = best else {
                break;
            };
            let row = row?;
            if let Err(error) = str::from_utf8(&head[start..end]) {
                return Err(invalid(start + error.valid_up_to(), NOT_UTF8));
            }
            let is_exact = |cell: &Cow<'_, [u8]>| cell.trim_ascii() == id.as_bytes();
            if let Some(index) = row.iter().position(is_exact).or(row.iter().position(is_id)) {
                let id = row[index].trim_ascii();
                if filled(&widest.1) >= filled(&row).max(2) {
                    let message = "this row stands above the header, and is too wide for a title";
                    return Err(invalid(widest.0, message));
                } else if row.iter().filter(|cell| cell.trim_ascii() == id).count() > 1 {
                    return Err(invalid(start, "two columns have the name of the id column"));
                }
                let columns = row.iter().map(|cell| column(cell.trim_ascii(), id, names));
                let table = Self {
                    delimiter,
                    header: head[start..end].to_vec(),
                    columns: (columns.collect::<Result<_, _>>())
                        .map_err(|message| invalid(start, message))?,
                    id: index,
                    is_spaced: row.len() > 1 && row[1..].iter().all(|cell| cell.starts_with(b" ")),
                };
                return Ok(Some((table, end)));
            }
            if filled(&row) > filled(&widest.1) {
                widest = (start, row);
            }
            start = end;
        }
        let headers = widest.1.iter().map(|cell| String::from_utf8_lossy(cell));
        let message = format!(
            "no column is called {id:?}; name the one with the ids with --id-column. \
             The headers seem to be {:?}",
            headers.collect::<Vec<_>>()
        );
        match head.trim_ascii() {
            [] => Ok(None),
            _ => Err(invalid(widest.0, message)),
        }
    }

    pub fn id<'a>(&self, text: &'a [u8], start: usize) -> Parsed<Cow<'a, [u8]>> {
        let cell = Cells::new(text, start, self.delimiter).nth(self.id);
        let id = match cell.transpose()?.unwrap_or_default() {
            Cow::Borrowed(cell) => Cow::Borrowed(cell.trim_ascii()),
            Cow::Owned(cell) => cell.trim_ascii().to_vec().into(),
        };
        match *id {
            [] => Err(invalid(start, "this row has no id")),
            _ if TOTALS.iter().any(|total| id.eq_ignore_ascii_case(total)) => {
                let message =
                    "this looks like a row of totals. Remove it, or write its id as an IRI";
                Err(invalid(start, message))
            }
            _ => Ok(id),
        }
    }

    pub fn convert(
        &self,
        text: &[u8],
        start: usize,
        subject: &[u8],
        output: &mut Output<'_>,
    ) -> Parsed<Fate> {
        let (mut fate, mut count) = (Fate::Present, 0);
        let mut cells = Cells::new(text, start, self.delimiter);
        while let Some(cell) = cells.next() {
            if self.is_spaced {
                cells.at = cells.after_spaces(cells.at);
            }
            let (cell, column) = (cell?, self.columns.get(count));
            count += 1;
            match column.unwrap_or(&Column::Unnamed) {
                _ if cell.is_empty() => {}
                Column::Key(predicate) => output.push(start, [subject, predicate], |out| {
                    push_string(&cell, out);
                    Ok(())
                })?,
                Column::Id | Column::Ignored => {}
                Column::Deleted => match &cell.trim_ascii().to_ascii_lowercase()[..] {
                    b"true" => fate = Fate::Deleted,
                    b"false" => {}
                    _ => return Err(invalid(start, "_deleted is true, false or empty")),
                },
                Column::Unnamed => {
                    let message = format!(
                        "cell {count} of this row has no header. A cell with {:?} in it needs quotes",
                        char::from(self.delimiter)
                    );
                    return Err(invalid(start, message));
                }
            }
        }
        let missing = self.columns.get(count..).unwrap_or_default();
        if missing.iter().any(|c| !matches!(c, Column::Unnamed)) {
            let message = format!(
                "this row has {count} of the header's {} cells. Is it a note, or cut off?",
                self.columns.len()
            );
            return Err(invalid(start, message));
        }
        Ok(fate)
    }
}

fn column(header: &[u8], id: &[u8], names: &Names) -> Result<Column, String> {
    Ok(match header {
        _ if header == id => Column::Id,
        b"" => Column::Unnamed,
        b"_deleted" => Column::Deleted,
        [b'_', ..] => Column::Ignored,
        key => {
            let mut predicate = Vec::new();
            names.key(key, &mut predicate)?;
            Column::Key(predicate)
        }
    })
}
