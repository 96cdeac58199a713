use super::*;

const JSON: (&str, &str) = ("s/tasks.json", r#"{"feature": "slugs", "tasks": [{"id": 1, "title": "Add"}]}"#);
const PROSE: (&str, &str) = ("s/plan.md", "# In two steps\nFirst this.");
const BOXES: (&str, &str) = ("s/plan.md", "- [ ] a\n- [ ] b");

fn read(path: &str, tree: &[(&str, &str)]) -> Result<PlanDocument, String> {
    let wanted = PlanDocument::wanted(path);
    let found = tree.iter().filter(|(file, _)| wanted.iter().any(|path| path == file));
    PlanDocument::read(path, &found.map(|(file, text)| ((*file).into(), text.as_bytes().into())).collect(), true)
}

#[test]
fn the_documents_beside_the_tasks_are_read_as_they_are_shown() {
    let spec = ("s/spec.md", "# Slugs for posts<!-- aside -->\n## Acceptance criteria\n- Slugs are unique\n");
    let plan_document = read("s/tasks.json", &[JSON, spec, PROSE, ("s/guidelines.md", &"語".repeat(9000))]).unwrap();
    let [spec, _, guidelines] = &plan_document.documents[..] else { panic!("{:?}", plan_document.documents) };
    assert!(!spec.text.contains("aside"));
    assert!(guidelines.text.ends_with("語\n\n[Cut at 24 KiB. The rest is in `s/guidelines.md`.]\n"));
    assert_eq!(plan_document.criteria[0].text, "Slugs are unique");
    assert_eq!(plan_document.title().as_deref(), Some("Slugs for posts"));
    assert_eq!(read("s", &[JSON, PROSE]).unwrap().title().as_deref(), Some("slugs"));
    assert_eq!(read("s", &[PROSE]).unwrap().title().as_deref(), Some("In two steps"));
}

#[test]
fn the_tasks_come_from_json_else_from_a_named_checklist_else_from_the_planner() {
    let empty = ("s/tasks.json", r#"{"tasks": []}"#);
    for (path, tree, file, count) in [
        ("s/", &[JSON, BOXES][..], JSON, 1),
        ("s/plan.md", &[JSON, BOXES], JSON, 1),
        ("s/plan.md", &[BOXES], BOXES, 2),
        ("s/prd.md", &[JSON, ("s/prd.md", "- [ ] a")], ("s/prd.md", "- [ ] a"), 1),
        ("s", &[BOXES], (JSON.0, ""), 0),
        ("s", &[(JSON.0, "\n"), PROSE], (JSON.0, ""), 0),
        ("s/plan.md", &[PROSE], (JSON.0, ""), 0),
        ("s/tasks.json", &[PROSE], (JSON.0, ""), 0),
        ("s/tasks.json", &[empty, PROSE], empty, 0),
    ] {
        let plan_document = read(path, tree).unwrap();
        let PlanFile { path, text, .. } = plan_document.file().unwrap();
        assert_eq!(((&**path, &**text), plan_document.outline.tasks.len()), (file, count));
    }
}

#[test]
fn what_is_no_plan_is_refused_with_the_cause() {
    for (path, file, cause) in [
        ("s/prd.md", ("s/prd.md", "Prose"), "Write each as `- [ ]"),
        ("s/prd.md", PROSE, "`s/prd.md` does not exist"),
        ("s/taks.json", PROSE, "does not exist"),
        ("t", PROSE, "There is no plan at `t`"),
        ("s", ("s/tasks.json", r#"{"tasks": []}"#), "It has no tasks"),
        ("s", ("s/tasks.json", "{\0}\0"), "not UTF-8"),
    ] {
        let message = read(path, &[file]).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
    let latin = BTreeMap::from([("a.md".into(), b"- [ ] caf\xe9".to_vec())]);
    assert_eq!(PlanDocument::read("a.md", &latin, false), Err("`a.md` is not UTF-8 text. Save it as UTF-8.".into()));
}
