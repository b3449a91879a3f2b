//! The passes that a module is put through.

use spirea::opt::Pipeline;
use spirea::opt::passes::*;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Passes {
    /// Those of -O
    Performance,
    /// Those of -Os
    Size,
    /// Single passes in a random order, so that each meets code that -O would have cleaned up before it
    Shuffled,
}

const SINGLE: &[fn(Pipeline) -> Pipeline] = &[
    |pipeline| pipeline.then(CompactIds),
    |pipeline| pipeline.then(DeadBranches),
    |pipeline| pipeline.then(DeadCode),
    |pipeline| pipeline.then(DeadFunctions).then(DeadGlobals::default()),
    |pipeline| pipeline.then(ForwardArrays),
    |pipeline| pipeline.then(FreezeSpecConstants).then(FoldSpecConstants),
    |pipeline| pipeline.then(IfConversion),
    |pipeline| pipeline.then(Inline::EXHAUSTIVE),
    |pipeline| pipeline.then(MergeBlocks),
    |pipeline| pipeline.then(MergeReturns),
    |pipeline| pipeline.then(PrivateToLocal),
    |pipeline| pipeline.then(PromoteVariables),
    |pipeline| pipeline.then(PropagateConstants),
    |pipeline| pipeline.then(ScalarReplacement::default()),
    |pipeline| pipeline.then(Simplify::FOLD),
    |pipeline| pipeline.then(Simplify::REUSE),
    |pipeline| pipeline.then(TrimCapabilities),
    |pipeline| pipeline.then(UnreachableBlocks),
    |pipeline| pipeline.then(UnrollLoops),
];

impl Passes {
    pub fn pipeline(self, seed: u64) -> Pipeline {
        match self {
            Self::Performance => Pipeline::performance(),
            Self::Size => Pipeline::size(),
            Self::Shuffled => {
                let mut steps = SINGLE.repeat(2);
                fastrand::Rng::with_seed(seed).shuffle(&mut steps);
                steps.into_iter().fold(Pipeline::new(), |pipeline, step| step(pipeline))
            }
        }
    }
}
