//! Counts reports by site, in bounded memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::mem::take;

use super::entry::Entry;
use super::report::{Frame, REPEATS, Report};

/// Up to here a new site is kept whole.
const DETAILED_BYTES: usize = 16 << 20;
/// Up to here its entry is still kept, without the place. That is room for more entries than a list may have.
const TOTAL_BYTES: usize = 48 << 20;
const MOST_UNPAIRED: usize = 200_000;
const MOST_EXECUTABLES: usize = 4;
const MOST_FRAMES: usize = 32;
/// What the allocator and a tree add to each thing that they hold.
const OVERHEAD_BYTES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u64,
}

/// What tells the causes of one kind apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// The ignore list entry that would cover it.
    Entry(Entry),
    /// The name of checked data.
    Data(String),
    /// The message, which is a cause only together with its place.
    Problem(String),
    /// A `repeats` line that says no more than its place.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub kind: String,
    /// None stands for all the places that there was no room for.
    pub place: Option<Place>,
    pub subject: Subject,
}

#[derive(Debug, Default)]
pub struct Occurrences {
    pub count: u64,
    /// The first and the last.
    pub times: Option<(u64, u64)>,
    pub executables: BTreeSet<String>,
    /// The latest report, whose build is the likeliest to be at hand.
    pub example: Option<Box<Report>>,
}

/// The runtime reports a place once for each process, and may later give the total in a `repeats` line.
#[derive(Default)]
struct Pairing {
    /// For each place and process, its first reports less its `repeats` lines. A zero is not kept.
    balances: HashMap<(u64, Option<u64>), i64>,
    /// From then on, new processes share one balance for each place.
    has_been_full: bool,
    hasher: RandomState,
}

#[derive(Default)]
pub struct Tally {
    sites: BTreeMap<Site, Occurrences>,
    /// The reports that there was no room for at all.
    unlisted: u64,
    bytes: usize,
    pairing: Pairing,
}

impl Tally {
    pub fn add(&mut self, mut report: Report) {
        let is_repeats = report.kind == REPEATS;
        // The first report counts itself.
        let count = if is_repeats { report.count - 1 } else { 1 };
        let mut site = site_of(&mut report, is_repeats);
        if !self.sites.contains_key(&site) && self.bytes > DETAILED_BYTES {
            site.place = None;
        }
        if site.place.is_some() {
            self.pairing.note(&site, report.pid, if is_repeats { -1 } else { 1 });
        }
        let is_detailed = site.place.is_some();
        if !self.sites.contains_key(&site) {
            if !is_detailed && (self.bytes > TOTAL_BYTES || !matches!(site.subject, Subject::Entry(_))) {
                self.unlisted = self.unlisted.saturating_add(count);
                return;
            }
            self.bytes += size_of_site(&site);
        }
        let seen = self.sites.entry(site).or_default();
        seen.merge(Occurrences { count, times: report.time.map(|time| (time, time)), ..Occurrences::default() });
        if !is_detailed || self.bytes > TOTAL_BYTES {
            return;
        }
        let executable = take(&mut report.executable);
        if !executable.is_empty()
            && seen.executables.len() < MOST_EXECUTABLES
            && !seen.executables.contains(&executable)
        {
            self.bytes += executable.len() + size_of::<[String; 11]>() + OVERHEAD_BYTES;
            seen.executables.insert(executable);
        }
        if seen.example.as_ref().is_none_or(|example| worth(&report) > worth(example)) {
            report.backtrace.truncate(MOST_FRAMES);
            report.backtrace.shrink_to_fit();
            self.bytes += size_of_report(&report);
            self.bytes -= seen.example.replace(Box::new(report)).map_or(0, |old| size_of_report(&old));
        }
    }

    /// The sites, and the number of reports that are in none.
    pub fn finish(self) -> (Vec<(Site, Occurrences)>, u64) {
        let mut lost_firsts = self.pairing.lost_firsts();
        let mut sites: Vec<(Site, Occurrences)> = Vec::new();
        for (site, mut seen) in self.sites {
            seen.count = seen.count.saturating_add(lost_firsts.remove(&self.pairing.key_of(&site)).unwrap_or(0));
            // An unknown subject sorts last among those of its place.
            let is_same_place = |(other, _): &&mut (Site, _)| other.kind == site.kind && other.place == site.place;
            match sites.last_mut().filter(is_same_place).filter(|_| site.subject == Subject::Unknown) {
                Some((_, known)) => known.merge(seen),
                None => sites.push((site, seen)),
            }
        }
        (sites, self.unlisted)
    }
}

impl Occurrences {
    pub fn merge(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.times = self.times.into_iter().chain(other.times).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.executables.extend(other.executables);
        self.example = other.example.into_iter().chain(self.example.take()).max_by_key(|example| worth(example));
    }
}

impl Pairing {
    fn key_of(&self, site: &Site) -> u64 {
        self.hasher.hash_one((&site.kind, &site.place))
    }

    fn note(&mut self, site: &Site, process: u64, change: i64) {
        let mut key = (self.key_of(site), Some(process));
        self.has_been_full |= self.balances.len() >= MOST_UNPAIRED;
        if self.has_been_full && !self.balances.contains_key(&key) {
            key.1 = None;
        }
        let balance = self.balances.entry(key).or_default();
        *balance += change;
        if *balance == 0 {
            self.balances.remove(&key);
        }
    }

    /// For each place, how many `repeats` lines lack their first report, as when that is in an older log.
    fn lost_firsts(&self) -> HashMap<u64, u64> {
        let mut lost = HashMap::new();
        for (&(place, _), balance) in self.balances.iter().filter(|&(_, &balance)| balance < 0) {
            *lost.entry(place).or_default() += balance.unsigned_abs();
        }
        lost
    }
}

fn site_of(report: &mut Report, is_repeats: bool) -> Site {
    let subject = match Entry::covering(report) {
        Some(entry) => Subject::Entry(entry),
        None if !report.name.is_empty() => Subject::Data(take(&mut report.name)),
        None if is_repeats && report.message.is_empty() => Subject::Unknown,
        None => Subject::Problem(report.message.clone()),
    };
    let kind = if is_repeats { take(&mut report.of) } else { report.kind.clone() };
    let place = Place { function: take(&mut report.function), file: take(&mut report.file), line: report.line };
    Site { kind, place: Some(place), subject }
}

fn worth(example: &Report) -> (bool, bool, Option<u64>) {
    (example.kind != REPEATS, !example.backtrace.is_empty(), example.time)
}

fn size_of_texts<'text>(texts: impl IntoIterator<Item = &'text String>) -> usize {
    texts.into_iter().filter(|text| !text.is_empty()).map(|text| text.len() + OVERHEAD_BYTES).sum()
}

fn size_of_site(site: &Site) -> usize {
    let subject = match &site.subject {
        Subject::Entry(entry) => entry.text().len(),
        Subject::Data(text) | Subject::Problem(text) => text.len(),
        Subject::Unknown => 0,
    };
    let place = site.place.iter().flat_map(|place| [&place.function, &place.file]);
    size_of::<(Site, Occurrences)>() + subject + OVERHEAD_BYTES + size_of_texts(place.chain([&site.kind]))
}

fn size_of_report(report: &Report) -> usize {
    let Report { kind, message, expected, found, instruction, name, ignore, of, backtrace, .. } = report;
    let frames = backtrace
        .iter()
        .flat_map(|frame| [&frame.module, &frame.offset].into_iter().chain(&frame.build_id).chain(&frame.function));
    let texts = [kind, message, expected, found, instruction, name, ignore, of].into_iter().chain(frames);
    size_of::<Report>() + backtrace.len() * size_of::<Frame>() + size_of_texts(texts)
}
