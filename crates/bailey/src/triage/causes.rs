//! Groups sites by cause. All the places that read one slot have one cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::tally::{Occurrences, Place, Subject, Tally};

pub struct Findings {
    /// The most frequent first.
    pub causes: Vec<Cause>,
    /// Reports that are counted, but in no cause, since there were too many different ones.
    pub unlisted: u64,
    pub total: u64,
}

pub struct Cause {
    pub kind: String,
    pub subject: Subject,
    /// With their counts, the most frequent first. None stands for those that were not kept.
    pub places: Vec<(Option<Place>, u64)>,
    pub seen: Occurrences,
}

pub fn group(tally: Tally) -> Findings {
    let (sites, unlisted) = tally.finish();
    let mut indexes = BTreeMap::new();
    let mut causes = Vec::new();
    for (site, seen) in sites {
        let is_shared = matches!(site.subject, Subject::Entry(_) | Subject::Data(_));
        let key = is_shared.then(|| (site.kind.clone(), site.subject.clone()));
        let index = key.map_or(causes.len(), |key| *indexes.entry(key).or_insert(causes.len()));
        let place = (site.place, seen.count);
        if index == causes.len() {
            causes.push(Cause { kind: site.kind, subject: site.subject, places: vec![place], seen });
        } else {
            causes[index].places.push(place);
            causes[index].seen.merge(seen);
        }
    }
    causes.iter_mut().for_each(|cause| cause.places.sort_by_key(|&(_, count)| Reverse(count)));
    causes.sort_by_key(|cause| Reverse(cause.seen.count));
    let total = causes.iter().map(|cause| cause.seen.count).fold(unlisted, u64::saturating_add);
    Findings { causes, unlisted, total }
}

impl Cause {
    pub fn message(&self) -> &str {
        self.seen.example.as_ref().map_or("", |example| &example.message)
    }
}
