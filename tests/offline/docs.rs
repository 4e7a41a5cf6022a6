//! The README's and the docs' examples are real.

use std::fs;
use std::path::PathBuf;

use crate::support::{Sandbox, repository, run};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = ignore::Walk::new(repository("docs")).map(|entry| entry.unwrap().into_path());
    let pages = docs
        .chain([repository("README.md")])
        .filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// Every fenced block of that language, with its page.
fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for (path, text) in pages() {
        let fenced = text
            .split("\n```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        found.extend(fenced.map(|block| (path.clone(), block.to_owned())));
    }
    assert!(!found.is_empty(), "no page has a {language} block");
    found
}

#[test]
fn console_blocks_show_what_their_commands_print() {
    let (sandbox, script) = (
        Sandbox::new(),
        format!(
            "holdfast() {{ '{}' \"$@\"; }}\nexec 2>&1\n",
            env!("CARGO_BIN_EXE_holdfast")
        ),
    );
    // These two need a cluster, so `walkthroughs` runs them.
    let is_walkthrough =
        |page: &PathBuf| page.ends_with("README.md") || page.ends_with("tutorial.md");
    for (page, block) in blocks("console")
        .into_iter()
        .filter(|(page, _)| !is_walkthrough(page))
    {
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let printed = run(
                sandbox.tool("sh").current_dir(repository("")),
                &format!("{script}{command}\n"),
            )
            .stdout;
            assert_eq!(
                printed.trim_end(),
                shown.trim_end(),
                "{}: {command}",
                page.display()
            );
        }
    }
}

#[test]
fn policies_in_yaml_blocks_load() {
    let sandbox = Sandbox::new();
    let is_policy = |block: &str| {
        ["FieldPolicy", "ValidatingAdmissionPolicy"]
            .iter()
            .any(|kind| block.contains(&format!("\nkind: {kind}")))
    };
    for (page, block) in blocks("yaml")
        .into_iter()
        .filter(|(_, block)| is_policy(block))
    {
        let loaded = sandbox.write("example.yaml", block).holdfast(&[
            "render",
            "--packs=none",
            "--policies=example.yaml",
        ]);
        assert_eq!(
            loaded.code,
            Some(0),
            "{}: {}",
            page.display(),
            loaded.stderr
        );
    }
}

#[test]
fn shell_blocks_use_only_commands_and_flags_that_exist() {
    let sandbox = Sandbox::new();
    for (page, block) in blocks("sh") {
        for line in block.replace("\\\n", " ").lines() {
            let Some(call) = line
                .split(['|', '&'])
                .find_map(|part| part.trim_start().strip_prefix("holdfast "))
            else {
                continue;
            };
            let mut words = call
                .split(['<', '>', '#'])
                .next()
                .unwrap()
                .split_whitespace();
            let help = sandbox
                .holdfast(&[words.next().unwrap(), "--help"])
                .exits(0)
                .stdout;
            for flag in words
                .filter(|word| word.starts_with("--"))
                .map(|word| word.split('=').next().unwrap())
            {
                assert!(
                    help.split([' ', '\n']).any(|word| word == flag),
                    "{}: {line}: there is no {flag}",
                    page.display()
                );
            }
        }
    }
}

#[test]
fn links_lead_somewhere() {
    for (page, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let is_anchor = |line: &str| {
                line.starts_with('#')
                    && line
                        .trim_start_matches(['#', ' '])
                        .to_lowercase()
                        .replace('`', "")
                        .replace(' ', "-")
                        == anchor
            };
            let found = target.exists()
                && (anchor.is_empty()
                    || fs::read_to_string(&target).unwrap().lines().any(is_anchor));
            assert!(found, "{}: {link} leads nowhere", page.display());
        }
    }
}
