//! The passes. Each takes a valid module to a valid module, in time that is linear in its size.

/// Implements [`Pass`](crate::Pass) from a name and the body of `run`.
macro_rules! pass {
    ($pass:ty = $name:literal, |$this:ident, $module:ident, $cx:pat_param| $body:expr) => {
        impl $crate::Pass for $pass {
            fn name(&self) -> &str {
                $name
            }

            fn run(&$this, $module: &mut spirea_ir::Module, $cx: &mut $crate::Context) -> $crate::Result {
                $body
            }
        }
    };
}

mod dead_branches;
mod dead_code;
mod dead_globals;
mod forward_arrays;
mod if_conversion;
mod inline;
mod merge_blocks;
mod merge_returns;
mod private_to_local;
mod promote_variables;
mod propagate_constants;
mod scalar_replacement;
mod simplify;
mod specialization;
mod strip;
mod unreachable;
mod unroll_loops;
mod unwrap_constructs;
mod write_only_variables;

pub use dead_branches::DeadBranches;
pub use dead_code::DeadCode;
pub use dead_globals::{DeadFunctions, DeadGlobals};
pub use forward_arrays::ForwardArrays;
pub use if_conversion::IfConversion;
pub use inline::Inline;
pub use merge_blocks::MergeBlocks;
pub use merge_returns::MergeReturns;
pub use private_to_local::PrivateToLocal;
pub use promote_variables::PromoteVariables;
pub use propagate_constants::PropagateConstants;
pub use scalar_replacement::ScalarReplacement;
pub use simplify::Simplify;
pub use specialization::{FoldSpecConstants, FreezeSpecConstants, SetSpecConstants};
pub use strip::{CompactIds, StripDebug, StripNonSemantic, TrimCapabilities};
pub use unreachable::UnreachableBlocks;
pub use unroll_loops::UnrollLoops;
pub use write_only_variables::WriteOnlyVariables;
