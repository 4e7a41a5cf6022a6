//! Handing rules over between the webhook and VAPs.

use crate::fixtures::*;
use crate::support::{Cluster, Pod, route_service, run};

const RULES: &[&str] = &["--packs", "none", "--policies", "policies.json"];

#[test]
fn no_write_slips_through_while_the_mode_changes() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    let [policy, binding] = forbidding("plain");
    cluster.write("policies.json", &list_of(&[freezing("a"), policy, binding]));
    holdfast(
        &cluster,
        &[&["install", "--image", "holdfast", "--no-wait"], RULES].concat(),
    );
    let pass = |enforce| {
        run(
            cluster
                .holdfast(&["manager", "--once", "--enforce", enforce])
                .args(RULES),
            "",
        )
    };

    // Nothing answers yet, so the VAPs stay.
    pass("vap").assert_ok();
    pass("webhook").assert_ok();
    assert_eq!(
        all_registered(&cluster),
        ["holdfast-a", "plain", "holdfast-a", "plain"]
    );
    let mut serve = Pod::of_deployment(&cluster, HOME, "holdfast-serve");
    route_service(&cluster, HOME, &[&serve]);
    serve.process.wait_for(r#""ready""#);
    subject.await_refusal(&cluster, "plain", "plain is forbidden");

    subject.keep_writing(&cluster, &["a", "plain"], || {
        for enforce in ["webhook", "both", "webhook", "vap", "webhook"] {
            pass(enforce).assert_ok();
            assert_eq!(names(&cluster, POLICIES).is_empty(), enforce == "webhook");
            assert_eq!(names(&cluster, VALIDATING).is_empty(), enforce == "vap");
        }
        // With its VAP's name taken, the rule stays with the webhook.
        let [mut theirs, _] = forbidding("theirs");
        theirs["metadata"]["name"] = "holdfast-a".into();
        cluster.create(&theirs).assert_ok();
        for enforce in ["both", "vap"] {
            pass(enforce).assert_fails_with("belongs to someone else");
            assert_eq!(names(&cluster, VALIDATING), ["holdfast"]);
        }
    });
}
