//! The page's logic that needs no browser. The page and its worker both use it, and its tests run
//! natively.

pub mod archive;
pub mod columns;
pub mod link;
pub mod overlap;
pub mod protocol;
pub mod rating;
pub mod recorded;
pub mod swap;
