//! Natural loops and dominance frontiers.
