//! Every test here runs on SQLite and on PostgreSQL.

use std::num::NonZeroUsize;

use agent_build_analysis::brief::{IssueRef, Origin, Request};
use agent_build_analysis::proof::Record;
use agent_build_core::money::Usd;
use agent_build_core::{BuildId, Cancel, Input, Role, Stage};
use futures_util::FutureExt;
use stand_ins::postgres::Postgres;

use super::ledger::{Amount, Used};
use super::sql::sql;
use super::traffic::HostUploads;
use super::{WorkerName, *};
use crate::proxy::Usage;

const DAY: i64 = 24 * 3600;

struct Fixture {
    store: Store,
    url: Option<String>,
    dir: tempfile::TempDir,
}

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(&super::Fixture::new(None).await).await;
            })*
        }
        mod postgres {
            $(#[tokio::test]
            async fn $test() {
                let server = super::Postgres::start();
                super::$test(&super::Fixture::new(Some(server.url())).await).await;
            })*
        }
    };
}

on_both!(
    a_delivery_is_taken_once_and_admits_one_build,
    a_repository_has_only_its_slots_in_the_queue,
    a_build_is_taken_only_from_a_silent_holder_who_is_then_fenced_out,
    an_input_wakes_a_resting_build,
    an_input_takes_a_settled_build_up_again_unless_its_subject_has_another,
    an_input_that_races_settling_is_never_lost,
    artifacts_last_until_the_build_settles,
    launches_and_spending_add_up,
    a_period_has_the_calls_since_its_start_and_all_of_later_days,
    pruning_spares_what_an_active_build_needs,
    a_newer_format_is_refused,
    a_build_whose_job_failed_is_claimed_again_under_another_name,
    an_unreadable_build_frees_its_slot_and_can_be_cancelled,
    unreadable_deliveries_and_records_are_passed_over_and_listed,
    uploads_add_up_by_host,
);

impl Fixture {
    async fn new(url: Option<String>) -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { store: Store::open(dir.path(), url.as_deref(), NonZeroUsize::new(2).unwrap()).await.unwrap(), url, dir }
    }

    async fn admit(&self, repository_id: u64, number: u64, guid: &str) -> Option<BuildId> {
        let issue = IssueRef { installation: 1, repository_id, repository: "acme/shop".into(), number };
        let request = Request::new(Origin::Issue(issue), "Title", "Body", Vec::new());
        self.store.deliveries().receive(guid, &"event").await.unwrap();
        self.store
            .builds()
            .admit(NewBuild { request: &request, subject: &number.to_string(), delivery: Some(guid), told_by: None })
            .await
            .unwrap()
    }

    async fn wake(&self, number: u64) -> Wake {
        self.store.lookup().active_build("github-1", &number.to_string()).await.unwrap().unwrap().wake
    }

    async fn held(&self, number: u64) -> Lease {
        self.admit(1, number, &format!("guid-{number}")).await.unwrap();
        self.store.leases().claim(self.wake(number).await, &WorkerName::fresh()).await.unwrap().unwrap()
    }

    async fn places(&self) -> Vec<String> {
        let rows: Vec<(String,)> = self.store.db.fetch(sql!("SELECT place FROM builds ORDER BY id")).await.unwrap();
        rows.into_iter().map(|(place,)| place).collect()
    }

    async fn count(&self, select: &'static str) -> i64 {
        self.store.db.one::<(i64,)>(sql!(select)).await.unwrap().0
    }
}

async fn a_delivery_is_taken_once_and_admits_one_build(fixture: &Fixture) {
    let store = &fixture.store;
    store.deliveries().receive("first", &"event").await.unwrap();
    store.deliveries().receive("first", &"again").await.unwrap();
    let taken = store.deliveries().take::<String>().await.unwrap().unwrap();
    assert_eq!((&*taken.guid, &*taken.event), ("first", "event"));
    assert!(store.deliveries().take::<String>().await.unwrap().is_none());

    assert!(fixture.admit(1, 7, "first").await.is_some());
    assert!(fixture.admit(1, 7, "second").await.is_none());
    store
        .leases()
        .settle(store.leases().claim(fixture.wake(7).await, &WorkerName::fresh()).await.unwrap().unwrap(), false)
        .await
        .unwrap();
    assert!(fixture.admit(1, 7, "first").await.is_none());
    assert!(fixture.admit(1, 7, "third").await.is_some());
}

async fn a_repository_has_only_its_slots_in_the_queue(fixture: &Fixture) {
    let first = fixture.held(1).await;
    for number in 2..=4 {
        fixture.admit(1, number, &number.to_string()).await.unwrap();
    }
    fixture.admit(2, 1, "other").await.unwrap();
    assert_eq!(fixture.places().await, ["held", "queued", "waiting", "waiting", "queued"]);
    assert!(fixture.store.leases().claim(fixture.wake(3).await, &WorkerName::fresh()).await.unwrap().is_none());

    fixture.store.leases().rest(first, now() + 60).await.unwrap();
    assert_eq!(fixture.places().await, ["resting", "queued", "queued", "waiting", "queued"]);
    assert!(fixture.store.leases().claim(fixture.wake(1).await, &WorkerName::fresh()).await.unwrap().is_none());
    let second = fixture.store.leases().claim(fixture.wake(2).await, &WorkerName::fresh()).await.unwrap().unwrap();
    fixture.store.leases().settle(second, false).await.unwrap();
    assert_eq!(fixture.places().await, ["queued", "settled", "queued", "waiting", "queued"]);
}

async fn a_build_is_taken_only_from_a_silent_holder_who_is_then_fenced_out(fixture: &Fixture) {
    let store = &fixture.store;
    fixture.admit(1, 1, "guid").await;
    let wake = fixture.wake(1).await;
    let (claimed, mut leases) = tokio::sync::mpsc::unbounded_channel();
    let holders_store = store.clone();
    let hold = move |wake, name| {
        let (store, claimed) = (holders_store.clone(), claimed.clone());
        async move {
            claimed.send(store.leases().claim(wake, &name).await?.unwrap())?;
            std::future::pending().await
        }
    };
    let meanwhile = async {
        let first = leases.recv().await.unwrap();
        assert!(store.leases().claim(wake, &WorkerName::fresh()).await.unwrap().is_none());
        first
    };
    let first = tokio::select! {
        first = meanwhile => first,
        () = store.queue().serve(hold, Default::default()) => unreachable!(),
    };
    store.leases().check(first).await.unwrap();

    // The holder's last heartbeat may land while the first claim is listening.
    let claim = async || store.leases().claim(wake, &WorkerName::fresh()).await.unwrap();
    let second = match claim().await {
        Some(lease) => lease,
        None => claim().await.unwrap(),
    };
    let build = store.builds().load(second).await.unwrap().build;
    store.builds().save(second, &build, None, None).await.unwrap();
    let refused = [
        store.leases().check(first).await,
        store.builds().save(first, &build, None, None).await,
        store.artifacts().keep(first, Artifact::Draft, "x").await,
        store.builds().keep_history_comment(first, 1).await,
        store.spans().launch(first, NewSpan::new(first.id, Stage::Review, 1), &[]).await.map(drop),
        store.ledger().used(first, Stage::Review, "github-1", 0).await.map(drop),
        store.leases().rest(first, 0).await,
        store.leases().settle(first, false).await.map(drop),
    ];
    assert!(refused.iter().all(|result| matches!(result, Err(StoreError::Fenced))), "{refused:?}");
}

async fn a_build_whose_job_failed_is_claimed_again_under_another_name(fixture: &Fixture) {
    fixture.admit(1, 1, "guid").await;
    let (claimed, mut holders) = tokio::sync::mpsc::unbounded_channel();
    let store = fixture.store.clone();
    let fail = move |wake, name: WorkerName| {
        let (store, claimed) = (store.clone(), claimed.clone());
        async move {
            let Some(lease) = store.leases().claim(wake, &name).await? else { return Ok(()) };
            claimed.send((name.as_str().to_owned(), lease.epoch))?;
            anyhow::bail!("the job fails, and leaves the build held")
        }
    };
    let twice = async { (holders.recv().await.unwrap(), holders.recv().await.unwrap()) };

    let (first, second) = tokio::select! {
        twice = tokio::time::timeout(std::time::Duration::from_secs(120), twice) => twice.unwrap(),
        () = fixture.store.queue().serve(fail, Default::default()) => unreachable!(),
    };

    assert!(first.0 != second.0 && second.1 == first.1 + 1, "{first:?} {second:?}");
}

async fn an_input_wakes_a_resting_build(fixture: &Fixture) {
    let (store, first) = (&fixture.store, fixture.held(1).await);
    store.leases().rest(first, now() + DAY).await.unwrap();
    let delayed = fixture.wake(1).await;
    let input = Input::Cancel(Cancel::IssueClosed);
    store.lookup().append_input(first.id, &input).await.unwrap();

    assert!(store.leases().claim(delayed, &WorkerName::fresh()).await.unwrap().is_none());
    let second = store.leases().claim(fixture.wake(1).await, &WorkerName::fresh()).await.unwrap().unwrap();
    let [(id, unread)] = &store.builds().inputs(second).await.unwrap()[..] else { panic!("expected one input") };
    assert_eq!(*unread, input);
    store.builds().save(second, &store.builds().load(second).await.unwrap().build, Some(*id), None).await.unwrap();
    assert_eq!(store.builds().inputs(second).await.unwrap(), []);
}

async fn an_input_takes_a_settled_build_up_again_unless_its_subject_has_another(fixture: &Fixture) {
    let (store, first) = (&fixture.store, fixture.held(1).await);
    store.artifacts().keep(first, Artifact::Pack("tree"), "work").await.unwrap();
    assert!(store.leases().settle(first, true).await.unwrap());
    fixture.admit(1, 1, "rival").await.unwrap();
    assert!(!store.lookup().append_input(first.id, &Input::Edited).await.unwrap());
    store
        .leases()
        .settle(store.leases().claim(fixture.wake(1).await, &WorkerName::fresh()).await.unwrap().unwrap(), false)
        .await
        .unwrap();

    assert!(store.lookup().append_input(first.id, &Input::Resume).await.unwrap());

    assert_eq!(fixture.places().await, ["queued", "settled"]);
    assert!(fixture.admit(1, 1, "later").await.is_none());
    let second = store.leases().claim(fixture.wake(1).await, &WorkerName::fresh()).await.unwrap().unwrap();
    assert!(matches!(store.builds().inputs(second).await.unwrap()[..], [(_, Input::Resume)]));
    assert_eq!(store.artifacts().kept_packs(second.id).await.unwrap(), ["tree"]);
    assert!(matches!(store.leases().check(first).await, Err(StoreError::Fenced)));
}

async fn an_input_that_races_settling_is_never_lost(fixture: &Fixture) {
    let (store, mut lease) = (&fixture.store, fixture.held(1).await);
    let build = store.builds().load(lease).await.unwrap().build;
    for race in 0..12 {
        let append = async { assert!(store.lookup().append_input(lease.id, &Input::Edited).await.unwrap()) };
        let settle = async { store.leases().settle(lease, true).await.unwrap() };
        let has_settled = match race {
            0 => append.then(|()| settle).await,
            _ if race % 2 == 0 => tokio::join!(append, settle).1,
            _ => tokio::join!(settle, append).0,
        };
        assert!(race > 0 || !has_settled);
        if has_settled {
            lease = store.leases().claim(fixture.wake(1).await, &WorkerName::fresh()).await.unwrap().unwrap();
        }
        let [(id, _)] = store.builds().inputs(lease).await.unwrap()[..] else { panic!("expected one input") };
        store.builds().save(lease, &build, Some(id), None).await.unwrap();
    }
    assert!(store.leases().settle(lease, true).await.unwrap());
}

async fn artifacts_last_until_the_build_settles(fixture: &Fixture) {
    let (store, lease) = (&fixture.store, fixture.held(1).await);
    store.artifacts().keep(lease, Artifact::Pack("tree"), "old").await.unwrap();
    store.artifacts().keep(lease, Artifact::Pack("tree"), [0, 255]).await.unwrap();
    store.artifacts().keep(lease, Artifact::Draft, "").await.unwrap();
    assert_eq!(store.artifacts().kept_packs(lease.id).await.unwrap(), ["tree"]);
    assert_eq!(store.artifacts().kept(lease.id, Artifact::Pack("tree")).await.unwrap(), Some(vec![0, 255]));
    assert_eq!(store.artifacts().kept(lease.id, Artifact::Draft).await.unwrap(), None);
    store.leases().settle(lease, false).await.unwrap();
    assert_eq!(fixture.count("SELECT COUNT(*) FROM keepsakes").await, 0);
}

async fn launches_and_spending_add_up(fixture: &Fixture) {
    let (store, lease) = (&fixture.store, fixture.held(1).await);
    let build = lease.id;
    let launch = async |caps| {
        store
            .spans()
            .launch(lease, NewSpan { role: Some(Role::Reviewer), ..NewSpan::new(build, Stage::Review, 1) }, caps)
            .await
            .unwrap()
    };
    let span = launch(&[(None, 1)]).await.unwrap();
    assert!(launch(&[(None, 1)]).await.unwrap_err() > now());
    assert!(launch(&[(Some("github-2"), 1)]).await.is_ok());

    let usage = Usage { input: 1, output: 2, cache_read: 3, cache_write: 4 };
    for cost in [Some(Usd(5)), None] {
        store
            .ledger()
            .book(span, Entry { id: uuid::Uuid::new_v4(), model: Some("model"), usage, cost, estimated: false })
            .await
            .unwrap();
    }
    let spent = store.ledger().spent(Within::Build(build)).await.unwrap();
    assert_eq!((spent.calls, spent.output_tokens, spent.cost_usd, spent.unpriced_tokens), (2, 4, Usd(5), 10));
    let (all, none) = (|| Amount { cost: Usd(5), unpriced_tokens: 10 }, Amount::default);
    assert_eq!(
        store.ledger().used(lease, Stage::Review, "github-1", 0).await.unwrap(),
        Used { build: all(), stage: Usd(5), today: all(), today_in_repository: all() }
    );
    assert_eq!(
        store.ledger().used(lease, Stage::Spec, "github-2", 0).await.unwrap(),
        Used { build: all(), stage: Usd(0), today: all(), today_in_repository: none() }
    );
    let idle = fixture.held(2).await;
    assert_eq!(
        store.ledger().used(idle, Stage::Review, "github-1", now() + 1).await.unwrap(),
        Used { build: none(), stage: Usd(0), today: none(), today_in_repository: none() }
    );
    assert_eq!(store.ledger().stage_totals(build).await.unwrap()[0].spend, spent);
    assert_eq!(store.ledger().costs(0).await.unwrap()[0].spend, spent);
    let listed = store.lists().page(ListFilter::Active, None, 5).await.unwrap();
    let cost = |listing: &Listing| match listing {
        Listing::Readable(one) => (one.id, one.spend.cost_usd),
        Listing::Unreadable(one) => panic!("{}", one.problem),
    };
    let costs: Vec<_> = listed.iter().map(cost).collect();
    assert_eq!(costs, [(idle.id, Usd(0)), (build, Usd(5))]);
    assert!(store.lists().page(ListFilter::Finished, None, 5).await.unwrap().is_empty());

    let id = uuid::Uuid::new_v4();
    let used = async || store.ledger().used(lease, Stage::Review, "github-1", 0).await.unwrap().build;
    for cost in [None, Some(Usd(70)), Some(Usd(7))] {
        store.ledger().book(span, Entry { id, model: None, usage, cost, estimated: cost.is_none() }).await.unwrap();
        let ledger = store.ledger().spent(Within::Build(build)).await.unwrap();
        assert_eq!(store.ledger().spent(Within::Since(0)).await.unwrap(), ledger);
        assert_eq!(used().await, Amount { cost: ledger.cost_usd, unpriced_tokens: ledger.unpriced_tokens });
    }
    store.ledger().strike(id).await.unwrap();
    assert_eq!(used().await, all());
    assert_eq!(store.ledger().spent(Within::Since(0)).await.unwrap(), spent);
}

async fn a_period_has_the_calls_since_its_start_and_all_of_later_days(fixture: &Fixture) {
    let (store, build) = (&fixture.store, fixture.held(1).await.id);
    let span = store.spans().open(NewSpan::new(build, Stage::Review, 1)).await.unwrap();
    let start = 10 * DAY + 60;
    for (at, cost) in [(start - 1, 1), (start, 20), (11 * DAY - 1, 300), (11 * DAY, 4000), (13 * DAY + 5, 50000)] {
        let (id, usage) = (uuid::Uuid::new_v4(), Usage::default());
        store
            .ledger()
            .book(span, Entry { id, model: None, usage, cost: Some(Usd(cost)), estimated: false })
            .await
            .unwrap();
        store.db.execute(sql!("UPDATE ledger SET at = $1 WHERE at > $2", at, 99 * DAY)).await.unwrap();
    }

    let costs = store.ledger().costs_of_all(start).await.unwrap();

    let mut costs: Vec<_> = costs.into_iter().map(|(day, _, spend)| (day / DAY, spend.cost_usd)).collect();
    costs.sort();
    assert_eq!(costs, [(10, Usd(320)), (11, Usd(4000)), (13, Usd(50000))]);
}

async fn pruning_spares_what_an_active_build_needs(fixture: &Fixture) {
    let (store, lease) = (&fixture.store, fixture.held(1).await);
    let record = Record::Lock(vec!["a changed test".into()]);
    for name in ["used", "unused"] {
        store.records().add(Some(name), &record).await.unwrap();
        let span = store.spans().open(NewSpan::new(lease.id, Stage::Gate, 1)).await.unwrap();
        store.logs().append(span, "ten bytes!").await.unwrap();
    }
    store.deliveries().receive("unhandled", &"event").await.unwrap();
    for age in ["UPDATE records SET used_at = $1", "UPDATE deliveries SET received_at = $1"] {
        store.db.execute(sql!(age, now() - 30 * DAY)).await.unwrap();
    }
    store.records().find("used").await.unwrap().unwrap();

    store.prune(14, 30).await.unwrap();

    assert!(
        store.records().find("used").await.unwrap().is_some()
            && store.records().find("unused").await.unwrap().is_none()
    );
    assert_eq!(fixture.count("SELECT COUNT(*) FROM logs").await, 1);
    assert_eq!(fixture.count("SELECT COUNT(*) FROM deliveries").await, 1);
    assert_eq!(store.deliveries().take::<String>().await.unwrap().unwrap().guid, "unhandled");
    assert_eq!(store.active_keys().await.unwrap().len(), 1);
}

async fn a_newer_format_is_refused(fixture: &Fixture) {
    let newer = "INSERT INTO agent_build_migrations (version, description, success, checksum, execution_time)
                 SELECT 9999, description, success, checksum, 0 FROM agent_build_migrations WHERE version = 1";
    fixture.store.db.execute(sql!(newer)).await.unwrap();
    let refusal = Store::open(fixture.dir.path(), fixture.url.as_deref(), NonZeroUsize::MIN).await.err().unwrap();
    assert_eq!(refusal.to_string(), "the database has format 9999, written by a newer agent-build: upgrade this one");
}

async fn an_unreadable_build_frees_its_slot_and_can_be_cancelled(fixture: &Fixture) {
    let (store, lease, other) = (&fixture.store, fixture.held(1).await, fixture.held(2).await);
    fixture.admit(1, 3, "third").await.unwrap();
    store.db.execute(sql!("UPDATE builds SET state = '{', base = '{' WHERE id = $1", lease.id.0)).await.unwrap();
    assert!(matches!(store.builds().load(lease).await, Err(StoreError::Unreadable { .. })));

    store.quarantine().put_aside(lease).await.unwrap();

    assert_eq!(fixture.places().await, ["resting", "held", "queued"]);
    assert_eq!(
        store.lookup().resting_builds().await.unwrap().iter().map(|known| known.id).collect::<Vec<_>>(),
        [other.id]
    );
    assert!(matches!(
        store.lists().page(ListFilter::NeedsPerson, None, 5).await.unwrap()[..],
        [Listing::Unreadable(_)]
    ));
    assert!(store.lookup().latest_build("github-1", "1").await.is_err());
    store.quarantine().look_at_builds().await.unwrap();
    assert_eq!(fixture.places().await[0], "waiting");

    assert!(store.quarantine().cancel_build(lease.id).await.unwrap());

    assert!(!store.quarantine().cancel_build(lease.id).await.unwrap());
    assert!(store.lookup().latest_build("github-1", "1").await.unwrap().is_none());
    store.db.execute(sql!("UPDATE builds SET settled_at = 1 WHERE id = $1", lease.id.0)).await.unwrap();
    store.prune(14, 30).await.unwrap();
    assert_eq!(fixture.count("SELECT COUNT(*) FROM builds WHERE state = '{' AND base = '{'").await, 1);
}

async fn unreadable_deliveries_and_records_are_passed_over_and_listed(fixture: &Fixture) {
    let (store, record) = (&fixture.store, Record::Lock(Vec::new()));
    store.deliveries().receive("odd", &7).await.unwrap();
    store.deliveries().receive("sound", &"event").await.unwrap();
    let damaged = store.records().add(Some("key"), &record).await.unwrap();
    store.db.execute(sql!("UPDATE records SET record = '{'")).await.unwrap();
    let names = async || store.quarantine().rows().await.unwrap().into_iter().map(|row| row.name).collect::<Vec<_>>();

    assert_eq!(store.deliveries().take::<String>().await.unwrap().unwrap().guid, "sound");
    assert!(store.records().find("key").await.unwrap().is_none());
    let fresh = store.records().add(Some("key"), &record).await.unwrap();
    assert_eq!(store.records().find("key").await.unwrap().unwrap().0, fresh);
    assert!(matches!(store.records().get(damaged).await, Err(StoreError::UnreadableRecord(_))));
    assert_eq!(names().await, ["delivery-odd", "record-1"]);

    for name in names().await {
        assert!(store.quarantine().cancel_row(&name).await.unwrap());
    }

    assert!(names().await.is_empty());
    store.prune(14, 0).await.unwrap();
    assert_eq!(fixture.count("SELECT COUNT(*) FROM unreadable_rows WHERE text <> ''").await, 2);
}

async fn uploads_add_up_by_host(fixture: &Fixture) {
    let (store, build, other) = (&fixture.store, fixture.held(1).await.id, fixture.held(2).await.id);
    for (host, sent_bytes, refused) in [("b.example", 10, 0), ("a.example", 0, 1), ("b.example", 5, 2)] {
        store.traffic().add_uploads(build, host, sent_bytes, refused).await.unwrap();
    }

    let uploads = |host: &str, sent_bytes, refused| HostUploads { host: host.into(), sent_bytes, refused };
    assert_eq!(
        store.traffic().uploads(build).await.unwrap(),
        [uploads("a.example", 0, 1), uploads("b.example", 15, 2)]
    );
    assert!(store.traffic().uploads(other).await.unwrap().is_empty());
}
