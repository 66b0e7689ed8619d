//! Backtraces with source lines. Each module's debug information is read once, and dropped before the next.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use binary::{DebugSearch, SourceLine};

use super::causes::Findings;
use super::report::{Frame, bytes_of_hex, shown, unescaped};
use crate::text::escape;

/// A path and a build ID.
type Module<'report> = (&'report str, Option<&'report str>);

pub struct Stacks<'report> {
    lines: HashMap<(Module<'report>, u64), Vec<SourceLine>>,
}

impl<'report> Stacks<'report> {
    pub fn of(findings: &'report Findings, search: &DebugSearch) -> Self {
        let mut wanted: BTreeMap<Module, Vec<u64>> = BTreeMap::new();
        let examples = findings.causes.iter().filter_map(|cause| cause.seen.example.as_ref());
        for (module, address) in examples.flat_map(|example| &example.backtrace).filter_map(key_of) {
            wanted.entry(module).or_default().push(address);
        }
        let mut lines = HashMap::new();
        for (module @ (path, build_id), mut addresses) in wanted {
            addresses.sort_unstable();
            addresses.dedup();
            let build_id = match build_id.map(bytes_of_hex) {
                Some(None) => continue,
                bytes => bytes.flatten(),
            };
            let found = search.source_lines(Path::new(&unescaped(path)), build_id.as_deref(), &addresses);
            lines.extend(addresses.into_iter().map(|address| (module, address)).zip(found.unwrap_or_default()));
        }
        Self { lines }
    }

    /// One line, and one more for each call that was inlined.
    pub fn describe(&self, frame: &'report Frame) -> Vec<String> {
        let name = frame.function.as_deref().map(shown);
        let lines = key_of(frame).and_then(|key| self.lines.get(&key)).filter(|lines| !lines.is_empty());
        let Some(lines) = lines else {
            let place = format!("{}+{}", shown(&frame.module), shown(&frame.offset));
            return vec![name.map_or(place.clone(), |name| format!("{name} ({place})"))];
        };
        let describe = |source: &SourceLine| {
            let function = source.function.as_ref().map(escape).or(name.clone());
            let line = if source.line == 0 { String::new() } else { format!(":{}", source.line) };
            format!("{} ({}{line})", function.as_deref().unwrap_or("?"), escape(&source.file))
        };
        lines.iter().map(describe).collect()
    }
}

fn key_of(frame: &Frame) -> Option<(Module<'_>, u64)> {
    let address = u64::from_str_radix(frame.offset.strip_prefix("0x")?, 16).ok()?;
    Some(((&frame.module, frame.build_id.as_deref()), address))
}
