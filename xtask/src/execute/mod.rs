//! Runs modules on a Vulkan driver.

/// Run compute shaders on a Vulkan driver, before and after optimization
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> anyhow::Result<()> {
    anyhow::bail!("this task is not available yet")
}
