//! The report's formats.

use std::process::Stdio;

use crate::support::{Finished, Sandbox, database, run};

/// A denial, a warning, an unchecked object and an error, under a name that every format must escape.
fn mixed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", database("a", "postgres"));
    sandbox.write("m/a, <b>: 100%.yaml", database("a", "mysql"));
    sandbox.write(
        "m/b.yaml",
        database("\"b\\n::error::\\e[31m\"", "x") + "  engine: z\n",
    );
    sandbox.write(
        "m/c.yaml",
        database("c", "x").replace("Database", "Cache") + "---\nkind: Pod\n",
    );
    sandbox
}

fn report(sandbox: &Sandbox, format: &str) -> Finished {
    sandbox.holdfast(&[
        "check",
        "--policies",
        "policy.yaml",
        "--old",
        "old.yaml",
        "-o",
        format,
        "m",
    ])
}

#[test]
fn text() {
    insta::assert_snapshot!(report(&mixed(), "text").exits(2).stdout);
}

#[test]
fn one_run_saves_what_a_run_for_each_format_would_print() {
    let sandbox = mixed();
    let check = |flags: &[&str]| {
        let mut command =
            sandbox.command(&["check", "--policies=policy.yaml", "--old=old.yaml", "m"]);
        run(command.args(flags).env("CLICOLOR_FORCE", "1"), "")
    };
    let saving = check(&["-o=github", "--save=junit=a=b.xml", "--save=text=plain.txt"]);
    assert_eq!(saving.exits(2).stdout, report(&sandbox, "github").stdout);
    for (format, file) in [("junit", "a=b.xml"), ("text", "plain.txt")] {
        let saved = std::fs::read_to_string(sandbox.path(file)).unwrap();
        assert_eq!(saved, report(&sandbox, format).stdout);
    }
    check(&["--save=json=absent/a"])
        .exits(2)
        .says("cannot write absent/a");
    check(&["--save=json"])
        .exits(2)
        .says("expected FORMAT=FILE");
}

#[test]
fn github() {
    insta::assert_snapshot!(report(&mixed(), "github").exits(2).stdout);
}

#[test]
fn junit() {
    insta::assert_snapshot!(report(&mixed(), "junit").exits(2).stdout);
}

#[test]
fn sarif() {
    let log = report(&mixed(), "sarif").exits(2).stdout;
    insta::assert_snapshot!(log.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn colour_follows_the_environment() {
    let sandbox = mixed();
    let is_coloured = |variables: &[&str]| {
        let mut command = sandbox.command(&["check", "m"]);
        run(command.envs(variables.iter().map(|name| (name, "1"))), "")
            .stdout
            .contains('\u{1b}')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn the_order_is_the_files_whatever_the_threads_do() {
    let sandbox = Sandbox::new();
    let names =
        |file: usize| (0..if file == 7 { 600 } else { 3 }).map(move |it| format!("db-{file}-{it}"));
    for file in 0..30 {
        let objects: Vec<_> = names(file).map(|name| database(&name, "x")).collect();
        sandbox.write(&format!("m/{file:02}.yaml"), objects.join("---\n"));
    }
    let report = run(
        sandbox.check_command(&["m"]).env("RAYON_NUM_THREADS", "4"),
        "",
    )
    .json();
    let found = report["results"].as_array().unwrap().iter();
    assert!(
        found
            .map(|it| it["name"].as_str().unwrap())
            .eq((0..30).flat_map(names))
    );
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let sandbox = mixed();
    let formats = ["text", "json", "sarif", "junit", "github", "markdown"];
    let checks = formats.map(|format| (vec!["check", "-o", format, "m/b.yaml"], 1));
    for (args, code) in checks
        .into_iter()
        .chain([(vec!["completions", "bash"], 0), (vec!["test"], 2)])
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = sandbox
            .command(&args)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (done.status.code(), done.stderr),
            (Some(code), Vec::new()),
            "{args:?}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let sandbox = mixed();
    for args in [&["check", "m/b.yaml"][..], &["schema"]] {
        let mut command = sandbox.command(args);
        let full = std::fs::File::create("/dev/full").unwrap();
        let done = command.stdout(full).output().unwrap();
        let said = String::from_utf8(done.stderr).unwrap();
        assert_eq!(done.status.code(), Some(2), "{said}");
        assert!(said.contains("cannot write to standard output"), "{said}");
    }
}

#[test]
fn bash_completes_a_flag() {
    let sandbox = Sandbox::new();
    let script = sandbox.holdfast(&["completions", "bash"]).exits(0).stdout
        + "COMP_WORDS=(holdfast check --git); COMP_CWORD=2; _holdfast holdfast --git check; echo $COMPREPLY";
    assert_eq!(
        run(&mut sandbox.tool("bash"), &script).stdout,
        "--git-base\n"
    );
}
