//! Which isolation mechanisms work here. Those that can close a vault are tried on one, except smap, which would
//! start a virtual machine.

use super::probe::{Probe, Recipe};
use super::{Finding, Verdict, machine};
use crate::toolchain::Installation;

const VAULT: Recipe = Recipe {
    driver: "bailey-cc",
    file_name: "probe.c",
    source: include_str!("vault.c"),
    packages: "Bailey's headers",
    fault: "a write to a closed vault",
    report: "vault",
};

/// Call this only once a hardened program has run here, which shows that hiding the records works.
pub fn examine(installation: &Installation) -> Vec<Finding> {
    let has_keys = machine::has_protection_keys();
    let try_out = |subject, flags, options, scope| match Probe::build(installation, &VAULT, flags)
        .and_then(|probe| probe.check(options))
    {
        Ok(()) => Verdict::Ok.on(subject, format_args!("{} is stopped; {scope}", VAULT.fault)),
        Err(error) => Verdict::Warning.on(subject, error),
    };
    vec![
        Verdict::Ok.on("hidden isolation", "for Bailey's records only, and only while their address is unknown"),
        try_out("guard isolation", &["-fbailey-guard"][..], "vaults=guard", "only in code built with -fbailey-guard"),
        try_out("pages isolation", &[], "vaults=pages", "an open vault is open to every thread"),
        if has_keys {
            try_out("pkey isolation", &[], "vaults=pkey", "in any code, and for each thread")
        } else {
            let advice = "vaults use pages instead; to open one to a single thread, build with -fbailey-guard=all \
                 and set BAILEY_OPTIONS=vaults=guard";
            Verdict::Info.on("pkey isolation", format_args!("needs protection keys, so {advice}"))
        },
        match machine::lacking_for_smap() {
            None => Verdict::Info.on("smap isolation", "has SMAP and KVM; to try it, set BAILEY_OPTIONS=vaults=smap"),
            Some(lacking) => {
                let other = if has_keys { "use pkey" } else { "build with -fbailey-guard" };
                Verdict::Info.on("smap isolation", format_args!("needs {lacking}; {other} instead"))
            }
        },
    ]
}
