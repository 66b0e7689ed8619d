//! A map from page numbers. Hashing would be half the cost of an event, and a program's pages are mostly neighbours, so
//! each has a seat by its number. Only one whose seat is taken goes into a hash table.

const FEWEST_SEATS: usize = 64;

pub struct PageMap<T> {
    /// Their number is a power of two, and at least twice that of the entries.
    seats: Vec<Option<(u64, T)>>,
    /// The hash is seeded at random, since the program chooses the keys.
    others: foldhash::HashMap<u64, T>,
    count: usize,
}

impl<T> Default for PageMap<T> {
    fn default() -> Self {
        Self::with_seats(FEWEST_SEATS)
    }
}

impl<T> PageMap<T> {
    fn with_seats(seats: usize) -> Self {
        Self { seats: (0..seats).map(|_| None).collect(), others: Default::default(), count: 0 }
    }

    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)]
    fn seat_of(&self, number: u64) -> usize {
        number as usize & (self.seats.len() - 1)
    }

    #[inline(always)]
    pub fn get(&self, number: u64) -> Option<&T> {
        match &self.seats[self.seat_of(number)] {
            Some((seated, value)) if *seated == number => Some(value),
            _ => self.get_other(number),
        }
    }

    #[inline(never)]
    fn get_other(&self, number: u64) -> Option<&T> {
        self.others.get(&number)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, number: u64) -> Option<&mut T> {
        let seat = self.seat_of(number);
        match &mut self.seats[seat] {
            Some((seated, value)) if *seated == number => Some(value),
            _ => self.others.get_mut(&number),
        }
    }

    /// The page number must not be in the map yet.
    pub fn insert(&mut self, number: u64, value: T) {
        if 2 * self.count >= self.seats.len() {
            let smaller = std::mem::replace(self, Self::with_seats(2 * self.seats.len()));
            smaller.into_entries().for_each(|(number, value)| self.insert(number, value));
        }
        self.count += 1;
        let seat = self.seat_of(number);
        match &mut self.seats[seat] {
            vacant @ None => *vacant = Some((number, value)),
            Some(_) => drop(self.others.insert(number, value)),
        }
    }

    pub fn remove(&mut self, number: u64) {
        let seat = self.seat_of(number);
        let was_seated = self.seats[seat].take_if(|(seated, _)| *seated == number).is_some();
        self.count -= usize::from(was_seated || self.others.remove(&number).is_some());
    }

    pub fn into_entries(self) -> impl Iterator<Item = (u64, T)> {
        self.seats.into_iter().flatten().chain(self.others)
    }
}
