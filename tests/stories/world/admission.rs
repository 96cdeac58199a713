//! When a story may begin. Some mostly wait and others keep a core busy, so no fixed number of them fits a machine.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;

const LOOK: Duration = Duration::from_millis(100);
/// A story may need a second world to finish with its first.
const MOST_LOOKS: usize = 30;
/// Of a core, in hundredths of a second in each look.
const ENOUGH_IDLE_TICKS: u64 = 2;

static LINE: Mutex<()> = Mutex::const_new(());
static RUNNING: AtomicUsize = AtomicUsize::new(0);

pub struct Admission(());

impl Admission {
    /// Waits until the machine has time to spare, unless few stories run, and for three seconds at most.
    pub async fn wait() -> Self {
        let _first_in_line = LINE.lock().await;
        for _ in 0..MOST_LOOKS {
            if RUNNING.load(Ordering::SeqCst) <= cores() {
                break;
            }
            let before = idle_ticks();
            tokio::time::sleep(LOOK).await;
            if idle_ticks().saturating_sub(before) >= ENOUGH_IDLE_TICKS {
                break;
            }
        }
        RUNNING.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// None are counted in a container that has only some of the host's cores.
fn idle_ticks() -> u64 {
    let counts = std::fs::read_to_string("/proc/stat").unwrap();
    if counts.matches("\ncpu").count() > cores() {
        return 0;
    }
    counts.split_whitespace().nth(4).unwrap().parse().unwrap()
}
