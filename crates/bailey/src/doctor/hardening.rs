//! Whether hardening really works, in each language.

use super::probe::{Probe, Recipe};
use super::{Finding, Verdict};
use crate::toolchain::Installation;

const C: Recipe = Recipe {
    driver: "bailey-cc",
    file_name: "probe.c",
    source: include_str!("callback.c"),
    packages: "libc6-dev and binutils",
    fault: "an overwritten function pointer",
    report: "function-pointer",
};
const CXX: Recipe = Recipe { driver: "bailey-c++", file_name: "probe.cpp", packages: "g++ and binutils", ..C };

pub fn examine(installation: &Installation) -> Vec<Finding> {
    [("C program", &C, Verdict::Failed), ("C++ program", &CXX, Verdict::Warning)]
        .into_iter()
        .map(|(subject, recipe, if_broken)| {
            match Probe::build(installation, recipe, &[]).and_then(|probe| probe.check("")) {
                Ok(()) => Verdict::Ok.on(subject, format_args!("builds and runs, and {} is stopped", recipe.fault)),
                Err(error) => if_broken.on(subject, error),
            }
        })
        .collect()
}
