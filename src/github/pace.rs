//! Keeps one installation's writes under GitHub's limits on creating content: 80 a minute and 500 an hour.
//!
//! A write that a build needs may use the whole allowance, and waits when none is left. One that can be put off,
//! such as a progress edit, gets a trickle of it, and nothing while the allowance runs low.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use governor::clock::MonotonicClock;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use tokio::sync::Mutex;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

/// A little is left over, since GitHub counts writes by their arrival.
const ALL_WRITES: Limits = Limits { minute: 75, hour: 480 };
const ROOM_TO_SPARE: Limits = Limits { minute: 45, hour: 400 };

const TRICKLE: Quota = Quota::per_minute(NonZeroU32::new(3).unwrap()).allow_burst(NonZeroU32::new(30).unwrap());

/// The error says how long it is until there is some.
pub type Room = Result<(), Duration>;

/// The most writes in any minute and in any hour.
#[derive(Clone, Copy)]
pub struct Limits {
    minute: usize,
    hour: usize,
}

/// The writes that have been made, by this process or any other.
#[async_trait]
pub trait WriteLog: Send + Sync {
    async fn room(&self, installation: u64, limits: Limits) -> anyhow::Result<Room>;

    /// Counts one more write, if there is room for it.
    async fn add_within(&self, installation: u64, limits: Limits) -> anyhow::Result<Room>;
}

impl Limits {
    /// A token bucket that never passes 500 in an hour cannot both start with a burst and keep up that rate, so the
    /// limits themselves are checked against the `ages` of the last writes, newest first.
    pub fn room(self, ages: &[Duration]) -> Room {
        let wait = |(span, most): (Duration, usize)| Some(span.saturating_sub(*ages.get(most.checked_sub(1)?)?));
        let waits = [(MINUTE, self.minute), (HOUR, self.hour)].into_iter().filter_map(wait);
        waits.max().filter(|wait| !wait.is_zero()).map_or(Ok(()), Err)
    }
}

pub struct Pace {
    installation: u64,
    log: Arc<dyn WriteLog>,
    trickle: RateLimiter<NotKeyed, InMemoryState, MonotonicClock, NoOpMiddleware<Instant>>,
    /// Writers who wait are served in order.
    writers: Mutex<()>,
    sparers: Mutex<()>,
}

impl Pace {
    pub fn new(installation: u64, log: Arc<dyn WriteLog>) -> Self {
        let trickle = RateLimiter::direct_with_clock(TRICKLE, MonotonicClock);
        Self { installation, log, trickle, writers: Mutex::default(), sparers: Mutex::default() }
    }

    /// Waits until one write fits, and counts it.
    pub async fn write(&self) {
        let _first = self.writers.lock().await;
        while let Err(wait) = or_room(self.log.add_within(self.installation, ALL_WRITES).await) {
            tokio::time::sleep(wait).await;
        }
    }

    /// Whether [`Self::write`] would have to wait.
    pub async fn is_used_up(&self) -> bool {
        or_room(self.log.room(self.installation, ALL_WRITES).await).is_err()
    }

    /// Waits until a write that can be put off may go on to [`Self::write`].
    pub async fn spare(&self) {
        let _first = self.sparers.lock().await;
        while let Err(wait) = self.spare_now().await {
            tokio::time::sleep(wait).await;
        }
    }

    /// Takes spare room without waiting.
    pub async fn spare_now(&self) -> Room {
        or_room(self.log.room(self.installation, ROOM_TO_SPARE).await)?;
        self.trickle.check().map_err(|later| later.wait_time_from(Instant::now()))
    }

    /// Counts one write, if the last minute has room to spare and the last hour has had fewer than `most`.
    pub async fn write_if_under(&self, most: usize) -> bool {
        or_room(self.log.add_within(self.installation, Limits { hour: most, ..ROOM_TO_SPARE }).await).is_ok()
    }
}

/// Without its database a worker makes few writes, and GitHub's own refusal is waited out like any other.
fn or_room(answer: anyhow::Result<Room>) -> Room {
    answer.unwrap_or_else(|error| {
        tracing::warn!("a write to GitHub is not counted: {error:#}");
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use governor::clock::FakeRelativeClock;

    use super::*;

    /// The seconds at which writes were made, over three hours in which progress always has something to show.
    fn play(needed_at: impl Fn(usize) -> usize) -> (Vec<usize>, Vec<usize>) {
        let clock = FakeRelativeClock::default();
        let trickle = RateLimiter::direct_with_clock(TRICKLE, clock.clone());
        let (mut needed, mut edits, mut waiting, mut ages) = (Vec::new(), Vec::new(), 0, Vec::new());
        for second in 0..3 * 3600 {
            waiting += needed_at(second);
            while waiting > 0 && ALL_WRITES.room(&ages).is_ok() {
                waiting -= 1;
                needed.push(second);
                ages.insert(0, Duration::ZERO);
            }
            while ROOM_TO_SPARE.room(&ages).is_ok() && trickle.check().is_ok() {
                edits.push(second);
                ages.insert(0, Duration::ZERO);
            }
            ages.truncate(ALL_WRITES.hour);
            ages.iter_mut().for_each(|age| *age += Duration::from_secs(1));
            clock.advance(Duration::from_secs(1));
        }
        let mut all = [needed.clone(), edits.clone()].concat();
        all.sort_unstable();
        assert!(all.windows(80).all(|run| run[79] - run[0] >= 60), "80 writes in a minute");
        assert!(all.windows(500).all(|run| run[499] - run[0] >= 3600), "500 writes in an hour");
        (needed, edits)
    }

    #[test]
    fn fifty_builds_at_once_stay_under_the_limits_and_all_get_their_writes() {
        // Each has two writes at its start and two at its end, forty minutes later.
        let (needed, edits) = play(|second| if [0, 2400].contains(&(second % 3600)) { 100 } else { 0 });

        assert_eq!(needed.len(), 600);
        assert!(needed.iter().all(|second| matches!(second % 3600, 0..=60 | 2400..=2460)), "a write waited too long");
        assert!(edits.len() > 500, "only {} progress edits", edits.len());
    }

    #[test]
    fn progress_gives_way_when_builds_need_the_whole_allowance() {
        let (needed, edits) = play(|_| 100);

        assert_eq!((needed.len(), edits.len()), (3 * 480, 0));
    }

    #[test]
    fn a_few_builds_show_every_step_at_once() {
        let (_, edits) = play(|second| if second == 0 { 4 } else { 0 });

        assert_eq!(edits[28..32], [0, 0, 20, 40]);
    }

    #[test]
    fn a_write_that_does_not_fit_is_told_how_long_to_wait() {
        assert_eq!(ALL_WRITES.room(&[Duration::from_secs(45); 74]), Ok(()));
        assert_eq!(ALL_WRITES.room(&[Duration::from_secs(45); 75]), Err(Duration::from_secs(15)));
    }
}
