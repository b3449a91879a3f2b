//! Splitting, merging and removing blocks, and redirecting edges, with phis kept right.
