//! Patterns as Clang's special case lists have them: `*` and `?`, `[a-z]` and `[^a-z]`, `{one,two}`, and `\` before any
//! byte. The crates for globs read paths, and differ from Clang on sets and braces.

use std::ops::RangeInclusive;

const MOST_CHOICES: usize = 1024;

pub struct Glob(Vec<Item>);

enum Item {
    Byte(u8),
    Set { is_negated: bool, ranges: Vec<RangeInclusive<u8>> },
    Star,
    Braces(Vec<Vec<Item>>),
}

impl Glob {
    pub fn parse(mut pattern: &[u8]) -> Result<Self, &'static str> {
        let (mut items, mut choices) = (Vec::new(), 1_usize);
        while let Some((&first, rest)) = pattern.split_first() {
            pattern = rest;
            items.push(if first == b'{' { take_braces(&mut pattern)? } else { take_item(first, &mut pattern)? });
            if let Some(Item::Braces(terms)) = items.last() {
                choices = choices.saturating_mul(terms.len());
            }
        }
        match choices {
            _ if items.is_empty() => Err("the pattern is empty"),
            ..=MOST_CHOICES => Ok(Self(items)),
            _ => Err("its braces give more than 1024 choices"),
        }
    }

    /// What every match starts with.
    pub fn prefix(&self) -> impl Iterator<Item = u8> {
        self.0.iter().map_while(|item| if let Item::Byte(byte) = item { Some(*byte) } else { None })
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        ends_of(&self.0, text, vec![0]).last() == Some(&text.len())
    }
}

/// Where in the text the items can end, given where they can start. Both lists are sorted.
fn ends_of(items: &[Item], text: &[u8], mut places: Vec<usize>) -> Vec<usize> {
    for item in items {
        let Some(&earliest) = places.first() else { break };
        let past = |accepts: &dyn Fn(u8) -> bool| {
            places.iter().filter(|&&at| text.get(at).copied().is_some_and(accepts)).map(|at| at + 1).collect()
        };
        places = match item {
            Item::Byte(wanted) => past(&|byte| byte == *wanted),
            Item::Set { is_negated, ranges } => {
                past(&|byte| ranges.iter().any(|range| range.contains(&byte)) != *is_negated)
            }
            Item::Star => (earliest..=text.len()).collect(),
            Item::Braces(terms) => terms.iter().flat_map(|term| ends_of(term, text, places.clone())).collect(),
        };
        places.sort_unstable();
        places.dedup();
    }
    places
}

fn take_item(first: u8, pattern: &mut &[u8]) -> Result<Item, &'static str> {
    Ok(match first {
        b'*' => Item::Star,
        b'?' => Item::Set { is_negated: true, ranges: Vec::new() },
        b'[' => take_set(pattern)?,
        b'\\' => Item::Byte(*pattern.split_off_first().ok_or("a \\ has nothing after it")?),
        byte => Item::Byte(byte),
    })
}

fn take_set(pattern: &mut &[u8]) -> Result<Item, &'static str> {
    // A ] that comes first is a member.
    let end = 1 + pattern.iter().skip(1).position(|&byte| byte == b']').ok_or("a [ has no ]")?;
    let is_negated = matches!(pattern[0], b'^' | b'!');
    let mut members = &pattern[usize::from(is_negated)..end];
    *pattern = &pattern[end + 1..];
    let mut ranges = Vec::new();
    loop {
        let (range, rest) = match members {
            [] => return Ok(Item::Set { is_negated, ranges }),
            [first, b'-', last, ..] if first > last => return Err("a range in [ ] runs backwards"),
            [first, b'-', last, rest @ ..] => (*first..=*last, rest),
            [only, rest @ ..] => (*only..=*only, rest),
        };
        ranges.push(range);
        members = rest;
    }
}

fn take_braces(pattern: &mut &[u8]) -> Result<Item, &'static str> {
    let (mut terms, mut term) = (Vec::new(), Vec::new());
    loop {
        match *pattern.split_off_first().ok_or("a { has no }")? {
            b'{' => return Err("braces cannot be nested"),
            b'}' if terms.is_empty() => return Err("braces need two choices or more"),
            b'}' => break,
            b',' => terms.push(std::mem::take(&mut term)),
            first => term.push(take_item(first, pattern)?),
        }
    }
    terms.push(term);
    Ok(Item::Braces(terms))
}
