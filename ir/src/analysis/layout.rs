//! Sizes, alignments and offsets of types in memory.
