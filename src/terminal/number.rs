//! Numbers on a command line.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// A parser for a numeric option. Whatever is wrong with the value, the error names `range`.
/// Clap's own parser names it only for a number that fits 64 bits.
pub fn number_in<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: TryFrom<i128> + PartialOrd + Display + Clone,
{
    move |text| {
        let number = text.parse::<i128>().ok().and_then(|number| T::try_from(number).ok());
        let expected = || format!("expected a whole number in {}..={}", range.start(), range.end());
        number.filter(|number| range.contains(number)).ok_or_else(expected)
    }
}
