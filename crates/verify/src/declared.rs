//! Code can leak if it is not confined, or if it branches on private data. The file must say which code that may be.

use std::collections::BTreeSet;

use binary::Elf;

use crate::contract::{BRANCHING_SECTION, RUNTIME_PREFIX, TRUSTED_SECTION};
use crate::{Name, Reason, Rejection, Report};

/// What the start-up objects of the C library and the compiler add to a link.
const START_UP: [&[u8]; 13] = [
    b"_start",
    b"_init",
    b"_fini",
    b"frame_dummy",
    b"register_tm_clones",
    b"deregister_tm_clones",
    b"__do_global_dtors_aux",
    b"__do_init",
    b"__do_fini",
    b"__stack_chk_fail_local",
    b"atexit",
    b"at_quick_exit",
    b"pthread_atfork",
];

impl<'data> Report<'data> {
    pub fn reject_what_is_not_declared(&mut self, file: &Elf<'data>, allows_branches: bool) {
        let is_in = |section, name: &Name| {
            file.section_addresses(section).zip(name.entry).is_some_and(|(range, entry)| range.contains(&entry))
        };
        let behind_portals: BTreeSet<_> = self.trusted.iter().map(|(function, _)| function.entry).collect();
        let is_declared = |name: &Name| {
            is_in(TRUSTED_SECTION, name)
                || behind_portals.contains(&name.entry)
                || name.entry == Some(file.entry_point())
                || name.text.starts_with(RUNTIME_PREFIX)
                || START_UP.contains(&name.text)
        };
        let undeclared = self.unchecked.iter().filter(|name| !is_declared(name));
        let undeclared = undeclared.filter_map(|&name| Some(((name, name.entry?), Reason::NotDeclared)));
        let branching =
            self.branching_on_private.iter().filter(|(name, _)| !allows_branches && !is_in(BRANCHING_SECTION, name));
        let rejected: BTreeSet<_> = self.rejections.iter().filter_map(|it| Some(it.place?.0)).collect();
        for (place, reason) in undeclared.chain(branching.map(|&place| (place, Reason::Branches))) {
            if !rejected.contains(&place.0) {
                self.rejections.push(Rejection { place: Some(place), reason });
            }
        }
    }
}
