//! A table as typed cells, which each format then lays out in its own way.

use std::borrow::Cow;
use std::time::Duration;

use crate::text::Printable;
use crate::unit::{TimeUnit, shown_bytes, shown_time, three_digits};

pub(super) struct Sheet<'a> {
    pub title: &'static str,
    pub columns: Vec<Column<'a>>,
}

pub(super) struct Column<'a> {
    pub heading: &'static str,
    /// Whether people are shown this column. Files for programs have every column.
    pub is_informative: bool,
    pub cells: Vec<Cell<'a>>,
}

#[derive(Clone)]
pub(super) struct Cell<'a> {
    pub datum: Datum<'a>,
    pub is_estimate: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Datum<'a> {
    Text(Cow<'a, str>),
    Count(u64),
    Bytes(u64),
    Time(Option<Duration>),
    Fraction(Option<f64>),
    BytesPerSecond(Option<f64>),
}

use Datum::*;

pub(super) fn text<'a>(text: impl Into<Cow<'a, str>>) -> Datum<'a> {
    Text(text.into())
}

impl Sheet<'_> {
    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}

impl<'a> Column<'a> {
    pub fn new<R>(
        heading: &'static str,
        rows: impl IntoIterator<Item = R>,
        datum: impl Fn(R) -> Datum<'a>,
    ) -> Self {
        let cells = rows.into_iter().map(|row| Cell { datum: datum(row), is_estimate: false });
        Self { heading, is_informative: true, cells: cells.collect() }
    }

    pub fn estimated<R>(mut self, rows: &[R], is_estimate: impl Fn(&R) -> bool) -> Self {
        self.cells.iter_mut().zip(rows).for_each(|(cell, row)| cell.is_estimate = is_estimate(row));
        self
    }

    pub fn shown_if(self, is_informative: bool) -> Self {
        Self { is_informative, ..self }
    }

    pub fn shown_unless_all(self, blank: Datum<'_>) -> Self {
        let has_more = self.cells.iter().any(|cell| cell.datum != blank);
        self.shown_if(has_more)
    }

    pub fn is_text(&self) -> bool {
        self.cells.iter().any(|cell| matches!(cell.datum, Text(_)))
    }
}

impl Cell<'_> {
    /// The cell's text for people. An estimate starts with `~`.
    pub fn shown(&self, unit: Option<TimeUnit>) -> String {
        let mark = if self.is_estimate { "~" } else { "" };
        match self.datum {
            Text(ref text) => Printable(text).to_string(),
            Count(count) => count.to_string(),
            Time(None) | Fraction(None) | BytesPerSecond(None) => "-".to_owned(),
            Bytes(bytes) => shown_bytes(bytes),
            Time(Some(time)) => format!("{mark}{}", shown_time(time, unit)),
            Fraction(Some(fraction)) => format!("{mark}{:.1}%", 100.0 * fraction),
            BytesPerSecond(Some(rate)) => format!("{} GB/s", three_digits(rate / 1e9, 6)),
        }
    }
}

pub(super) fn fraction(part: Duration, whole: Duration) -> Datum<'static> {
    Fraction((!whole.is_zero()).then(|| part.div_duration_f64(whole)))
}
