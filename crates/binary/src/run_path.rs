//! The bytes to overwrite so that a file's run path loses a folder. Nothing moves, so no other table changes.

use object::read::elf::{Dyn as _, ProgramHeader as _};
use object::{LittleEndian as LE, elf};

use crate::Elf;

pub struct Patch {
    /// From the start of the file.
    pub offset: u64,
    pub bytes: Vec<u8>,
}

impl Elf<'_> {
    pub fn without_run_path(&self, folder: &[u8]) -> Vec<Patch> {
        let mut patches = Vec::new();
        let mut emptied = Vec::new();
        let Some(dynamic) = self.dynamic() else { return patches };
        for (tag, path) in [(elf::DT_RPATH, dynamic.rpath), (elf::DT_RUNPATH, dynamic.runpath)] {
            let folders = || path.unwrap_or_default().split(|&byte| byte == b':');
            let Some(path) = path.filter(|_| folders().any(|entry| entry == folder)) else { continue };
            // CMake pads a run path with empty entries, each of which would mean the current folder.
            let kept: Vec<&[u8]> = folders().filter(|&entry| entry != folder && !entry.is_empty()).collect();
            let mut bytes = kept.join(&b':');
            // The linker may keep a symbol's name in the end of this string, so its last word stays.
            let last_word = path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
            bytes.resize(last_word.max(bytes.len() + 1), 0);
            patches.push(Patch { offset: self.offset_of(path), bytes });
            emptied.extend(kept.is_empty().then_some(tag));
        }
        patches.extend(self.without_tags(&emptied));
        patches
    }

    fn without_tags(&self, tags: &[u32]) -> Option<Patch> {
        let entries = self.segment(elf::PT_DYNAMIC)?.dynamic(LE, self.data).ok()??;
        let kept = entries.iter().filter(|entry| !entry.tag32(LE).is_some_and(|tag| tags.contains(&tag)));
        let mut bytes: Vec<u8> = kept.flat_map(object::bytes_of).copied().collect();
        bytes.resize(size_of_val(entries), 0);
        Some(Patch { offset: self.offset_of(object::bytes_of_slice(entries)), bytes })
    }

    fn offset_of(&self, part: &[u8]) -> u64 {
        (part.as_ptr().addr() - self.data.as_ptr().addr()) as u64
    }
}
