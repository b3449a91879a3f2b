//! The source line and the debug scope of an instruction.
