//! What the driver adds to Clang's command line, and where.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::flags::{Flags, Guard, Private, Returns};
use super::invocation::{Invocation, Job};
use super::{Error, like_gcc, run_path, static_link};
use crate::text::joined;
use crate::toolchain::{Clang, Installation};

pub fn clang_arguments(
    invocation: &Invocation,
    installation: &Installation,
    clang: &Clang,
) -> Result<Vec<OsString>, Error> {
    let (mut before, mut after) = (Additions::default(), Additions::default());
    if invocation.job != Job::PassThrough {
        let plugin = installation.plugin_for(clang)?;
        before.load_plugin(&plugin, &invocation.flags);
        if invocation.is_cached {
            // In its depend mode, ccache looks only at -MD output.
            before.add_dependency(&plugin);
        }
        if invocation.expects_gcc {
            before.add(like_gcc::options(&invocation.arguments));
        }
        before.add(["-D__BAILEY__=1", "-idirafter"]).add([installation.include_directory()]);
        if invocation.flags.is_trusted {
            after.add([
                "-D__BAILEY_TRUSTED__=1",
                "-Xclang",
                "-default-function-attr",
                "-Xclang",
                "bailey-trusted-file",
            ]);
        }
        if let Some(private) = invocation.flags.private {
            after.ask_for_private_mode(private);
            let options = invocation.flags.branch_warning.iter();
            after.add(options.map(|option| format!("-fplugin-arg-bailey_private{option}")));
        }
    }
    match invocation.job {
        Job::PassThrough | Job::Compile => {}
        Job::LinkDynamic => {
            // First among the needed libraries, so that its free and realloc come before anyone else's.
            before.link_in_state(["--no-as-needed", "-Bdynamic"], &installation.runtime_stub()?);
            // Makefiles often link without the flags that they compile with.
            match installation.private_runtime() {
                Ok(runtime) => after.link_in_state(["--as-needed", "-Bdynamic"], &runtime),
                Err(error) if invocation.flags.private.is_some() => return Err(error.into()),
                Err(_) => {}
            }
            if invocation.flags.private.is_some() {
                // lld would leave the data after the code executable, and some of it could pass for a prefix.
                after.add_for_linker(["-z", "separate-code"]);
            }
            for directory in run_path::additions(invocation, &installation.library_directory(), &clang.path)? {
                after.add_for_linker([OsStr::new("-rpath"), &directory]);
            }
            after.protect_relocations();
        }
        Job::LinkStatic => {
            before.link_in_state(["--whole-archive"], &installation.static_runtime()?);
            before.add_for_linker(static_link::linker_options(&invocation.libraries));
            after.protect_relocations();
        }
    }
    let (arguments, trailing_inputs) = (invocation.arguments.clone(), invocation.trailing_inputs.clone());
    Ok([before.finish(), arguments, after.finish(), trailing_inputs].into_iter().flatten().collect())
}

#[derive(Default)]
struct Additions(Vec<OsString>);

impl Additions {
    fn add(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    /// `-Wl,` would split a path at its commas, and a bare path would be compiled under the user's `-x`.
    fn add_for_linker(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        for word in words {
            self.add([OsStr::new("-Xlinker"), word.as_ref()]);
        }
        self
    }

    fn load_plugin(&mut self, plugin: &Path, flags: &Flags) {
        let returns = match flags.returns {
            Returns::Split => "bailey-returns=split",
            Returns::Exact => "bailey-returns=exact",
        };
        self.add([joined("-fplugin=", plugin), joined("-fpass-plugin=", plugin)]);
        self.add(["-Xclang", "-default-function-attr", "-Xclang", returns]);
        if let Some(guard) = flags.guard {
            let guard = match guard {
                Guard::Stores => "bailey-guard=stores",
                Guard::All => "bailey-guard=all",
            };
            self.add(["-Xclang", "-default-function-attr", "-Xclang", guard]);
        }
        for list in &flags.ignore_lists {
            self.add([joined("-fplugin-arg-bailey-ignore=", list)]);
            self.add_dependency(list);
        }
    }

    /// Names a file in -MD output, so that a change to it rebuilds what it applies to.
    fn add_dependency(&mut self, file: &Path) {
        self.add(["-Xclang".into(), joined("-fdepfile-entry=", file)]);
    }

    fn ask_for_private_mode(&mut self, private: Private) {
        self.add(["-fplugin-arg-bailey_private-on", "-D__BAILEY_PRIVATE__=1"]);
        if private == Private::All {
            self.add(["-fplugin-arg-bailey_private-all"]);
        }
        // glibc's inline functions reach into its own memory, and the labelled libc has no fortified variants.
        self.add(["-D__NO_INLINE__", "-Wp,-U_FORTIFY_SOURCE"]);
        // With copy elision, a returned local would live in the caller's result, which may be in the other region.
        self.add(["-Xclang", "-fno-elide-constructors"]);
    }

    fn link_in_state<const N: usize>(&mut self, state: [&str; N], library: &Path) {
        self.add_for_linker(["--push-state"]).add_for_linker(state);
        self.add_for_linker([library]).add_for_linker(["--pop-state"]);
    }

    /// The linker obeys the last keyword, so these must follow the user's arguments.
    fn protect_relocations(&mut self) {
        self.add_for_linker(["-z", "relro", "-z", "now"]);
    }

    /// Tells Clang not to warn of unused additions: no mode uses them all, and under -Werror that would fail the build.
    fn finish(mut self) -> Vec<OsString> {
        if !self.0.is_empty() {
            self.0.insert(0, "--start-no-unused-arguments".into());
            self.0.push("--end-no-unused-arguments".into());
        }
        self.0
    }
}
