//! What the C library, the kernel and the processor offer. Nothing here opens a device.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::process::Command;

use rustix::fs::{Access, access};
use rustix::process::{Resource, getrlimit};

use super::tools::first_line_of;
use super::{Finding, Verdict};

const OLDEST_GLIBC: (u32, u32) = (2, 35);
const STARTING_ADDRESS_SPACE_MIB: u64 = 128;
const KVM_DEVICE: &str = "/dev/kvm";

pub fn examine() -> Vec<Finding> {
    let cpuinfo = cpuinfo();
    vec![
        glibc(first_line_of(Command::new("getconf").arg("GNU_LIBC_VERSION")).as_deref()),
        address_space(getrlimit(Resource::As).current),
        overcommit(fs::read_to_string("/proc/sys/vm/overcommit_memory").unwrap_or_default().trim()),
        protection_keys(&cpuinfo),
        kvm(&cpuinfo, may_use_kvm()),
    ]
}

pub fn has_protection_keys() -> bool {
    has_flag(&cpuinfo(), "ospke")
}

pub fn lacking_for_smap() -> Option<&'static str> {
    smap_lacks(&cpuinfo(), may_use_kvm())
}

fn smap_lacks(cpuinfo: &str, may_use_kvm: Option<bool>) -> Option<&'static str> {
    if !has_flag(cpuinfo, "smap") {
        Some("a processor with SMAP")
    } else if !has_virtualisation(cpuinfo) || may_use_kvm != Some(true) {
        Some("KVM")
    } else {
        None
    }
}

fn has_virtualisation(cpuinfo: &str) -> bool {
    has_flag(cpuinfo, "vmx") || has_flag(cpuinfo, "svm")
}

/// None if there is no device.
fn may_use_kvm() -> Option<bool> {
    let has_device = fs::metadata(KVM_DEVICE).is_ok_and(|device| device.file_type().is_char_device());
    has_device.then(|| access(KVM_DEVICE, Access::READ_OK | Access::WRITE_OK).is_ok())
}

fn cpuinfo() -> String {
    fs::read_to_string("/proc/cpuinfo").unwrap_or_default()
}

fn glibc(banner: Option<&str>) -> Finding {
    let version = banner.and_then(|banner| {
        let mut numbers = banner.strip_prefix("glibc ")?.split('.').map(str::parse::<u32>);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    });
    let need = format!("the runtime needs {}.{} or later", OLDEST_GLIBC.0, OLDEST_GLIBC.1);
    match version {
        Some((major, minor)) if (major, minor) >= OLDEST_GLIBC => Verdict::Ok.on("glibc", format!("{major}.{minor}")),
        Some((major, minor)) => Verdict::Failed.on("glibc", format!("{major}.{minor}; {need}, as in Debian 12")),
        None => Verdict::Warning.on("glibc", format!("getconf does not give its version; {need}")),
    }
}

fn address_space(limit: Option<u64>) -> Finding {
    let Some(mebibytes) = limit.map(|bytes| bytes >> 20) else { return Verdict::Ok.on("address space", "unlimited") };
    let verdict = if mebibytes < STARTING_ADDRESS_SPACE_MIB { Verdict::Failed } else { Verdict::Warning };
    let detail = format!(
        "limited to {mebibytes} MiB; a hardened program needs about {STARTING_ADDRESS_SPACE_MIB} MiB more to start, \
         and more as it grows; raise it with ulimit -v"
    );
    verdict.on("address space", detail)
}

fn overcommit(mode: &str) -> Finding {
    match mode {
        "0" => Verdict::Ok.on("overcommit", "mode 0 (heuristic)"),
        "1" => Verdict::Ok.on("overcommit", "mode 1 (always)"),
        "2" => Verdict::Warning.on(
            "overcommit",
            "mode 2 (strict), so the untouched parts of the record table count as used memory; \
             add swap, or run sysctl vm.overcommit_memory=0",
        ),
        _ => Verdict::Info.on("overcommit", "unknown: /proc/sys/vm/overcommit_memory cannot be read"),
    }
}

fn has_flag(cpuinfo: &str, flag: &str) -> bool {
    let flags = cpuinfo.lines().find(|line| line.starts_with("flags")).unwrap_or_default();
    flags.split_whitespace().any(|word| word == flag)
}

fn protection_keys(cpuinfo: &str) -> Finding {
    let state = match (has_flag(cpuinfo, "pku"), has_flag(cpuinfo, "ospke")) {
        (_, true) => "available",
        (true, false) => {
            "in the processor, but turned off in the kernel; boot without nopku, and with CONFIG_X86_INTEL_MEMORY_PROTECTION_KEYS"
        }
        (false, false) => {
            "not offered by this processor or virtual machine; they need Intel's Skylake server or AMD's Zen 3 or later, \
             and a hypervisor that passes on the pku flag"
        }
    };
    Verdict::Info.on("protection keys", state)
}

fn kvm(cpuinfo: &str, may_use: Option<bool>) -> Finding {
    let state = match may_use {
        _ if !has_virtualisation(cpuinfo) => "no hardware virtualisation in this processor or virtual machine",
        Some(true) => "available",
        Some(false) => "present, but this user may not open /dev/kvm (join the kvm group)",
        None => "in the processor, but there is no /dev/kvm (load kvm_intel or kvm_amd)",
    };
    Verdict::Info.on("KVM", format!("{state}; only smap uses it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glibc_versions_compare_as_numbers() {
        for (banner, verdict) in [
            ("glibc 2.4", Verdict::Failed),
            ("glibc 2.34", Verdict::Failed),
            ("glibc 2.35", Verdict::Ok),
            ("glibc 2.40.9000", Verdict::Ok),
            ("glibc 3.0", Verdict::Ok),
            ("musl", Verdict::Warning),
        ] {
            assert_eq!(glibc(Some(banner)).verdict, verdict, "{banner}");
        }
    }

    #[test]
    fn tight_memory_settings_are_pointed_out() {
        assert_eq!(address_space(None).verdict, Verdict::Ok);
        assert_eq!(address_space(Some(4 << 30)).verdict, Verdict::Warning);
        assert_eq!(address_space(Some(64 << 20)).verdict, Verdict::Failed);
        assert_eq!(overcommit("2").verdict, Verdict::Warning);
    }

    #[test]
    fn hardware_is_read_from_the_flags_line() {
        assert!(protection_keys("flags\t: fpu pku ospke\n").detail.starts_with("available"));
        assert!(protection_keys("flags\t: fpu pku\n").detail.contains("turned off"));
        assert!(protection_keys("model name\t: pku\nflags\t: fpu\n").detail.starts_with("not offered"));
        assert!(kvm("flags\t: svm\n", None).detail.contains("no /dev/kvm"));
        assert!(kvm("flags\t: svm\n", Some(false)).detail.contains("kvm group"));
    }

    #[test]
    fn smap_needs_the_flag_and_a_usable_kvm() {
        assert_eq!(smap_lacks("flags\t: smap vmx\n", Some(true)), None);
        assert_eq!(smap_lacks("flags\t: svm\n", Some(true)), Some("a processor with SMAP"));
        assert_eq!(smap_lacks("flags\t: smap svm\n", Some(false)), Some("KVM"));
        assert_eq!(smap_lacks("flags\t: smap\n", Some(true)), Some("KVM"));
    }
}
