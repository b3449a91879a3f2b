//! The constructs of structured control flow.
