//! A task whose true next-token distribution is known for every prefix.

use crate::corpus::Splits;

/// The three splits, if `source` names a grammar.
pub fn splits(_source: &[String]) -> Option<Splits> {
    None
}
