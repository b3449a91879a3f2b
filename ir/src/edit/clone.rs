//! Copying functions and blocks with fresh ids.
