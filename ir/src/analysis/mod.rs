//! Analyses that are computed on request: control flow, calls, pointers, layout, and what a module needs.

pub mod alias;
mod call_graph;
mod cfg;
mod dominators;
pub mod evaluate;
pub mod globals;
pub mod layout;
pub mod loops;
pub mod provenance;
pub mod requirements;
pub mod source;
pub mod structure;

pub use call_graph::CallGraph;
pub use cfg::{Cfg, Edge, Edges};
pub use dominators::Dominators;
pub use petgraph::graph::NodeIndex;
