//! Whether two pointers may refer to the same memory.
