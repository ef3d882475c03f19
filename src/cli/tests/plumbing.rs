//! Help, flags, and the commands that need neither state nor AWS.

use std::{fs, io};

use clap::{CommandFactory, Parser};
use insta::assert_snapshot;

use super::rig::{Rig, assert_says};
use crate::cli::Cli;
use crate::fake_aws::{Aws, VPC};
use crate::shell::console::{Console, Stream};
use crate::shell::exit::Exit;

#[test]
fn help_fits_80_columns() {
    fn pages(command: &clap::Command, text: &mut String) {
        *text += &format!(
            "{}\n{}\n",
            command.clone().term_width(80).render_help(),
            "=".repeat(80)
        );
        for command in command
            .get_subcommands()
            .filter(|command| command.get_name() != "help")
        {
            pages(command, text);
        }
    }
    let (mut command, mut text) = (Cli::command(), String::new());
    command.build();
    pages(&command, &mut text);
    assert_snapshot!("help", text);
    assert_eq!(text.lines().find(|line| line.len() > 80), None);
}

#[tokio::test(start_paused = true)]
async fn a_bad_value_names_its_flag_before_any_call() {
    let mut aws = Aws::new();
    let flags = [
        ("--cluster-name", "''"),
        ("--cluster-alias", "' '"),
        ("--security-group-id", "sg-1"),
        ("--keep-id", "eni-1"),
        ("--keep-tag", "team="),
        ("--owner-tags", "=7"),
        ("--instance-profile-name", "'*'"),
        ("--timeout", "soon"),
        ("--region", "Ireland"),
        ("--report-path", "reports/"),
    ];
    for (flag, value) in flags {
        let sweep = Rig::in_ci()
            .run(
                &mut aws,
                &format!("sweep --yes --vpc-id {VPC} {flag} {value}"),
            )
            .await;
        assert!(
            sweep.exit == Exit::USAGE && sweep.stderr.contains(&format!("`{flag}`")),
            "{sweep}"
        );
    }
    assert!(aws.calls.is_empty());
}

#[test]
fn words_that_could_mislead_do_not_parse() {
    let lines = [
        "sweep --owner-tags run=1,run=2",
        "sweep --also-remove everything",
        "state prune --yes --state other.tfstate",
        "explain vol-0123456789abcdef0",
        "destroy --all --cluster-name demo",
    ];
    for line in lines {
        assert!(
            Cli::try_parse_from(format!("cleanup {line}").split(' ')).is_err(),
            "{line}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_policy_grows_with_the_kinds() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    assert_snapshot!("iam_policy", rig.run(&mut aws, "iam-policy").await);
    let wider = rig
        .run(
            &mut aws,
            "iam-policy --also-remove volumes --instance-profile-name a",
        )
        .await;
    assert!(
        wider.stdout.contains("ec2:DeleteVolume")
            && wider.stdout.contains("iam:DeleteInstanceProfile")
    );
}

#[tokio::test(start_paused = true)]
async fn completions_know_the_flags() {
    let script = Rig::new()
        .run(&mut Aws::new(), "completions fish")
        .await
        .stdout;
    assert!(script.contains("-l keep-id"));
}

#[tokio::test(start_paused = true)]
async fn install_replaces_another_build_only_by_force_and_leaves_nothing_else() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let line = format!(
        "install --json --dir {}",
        shlex::try_quote(&rig.path("mirror")).unwrap()
    );
    let installed = rig.run(&mut aws, &line).await.json();
    let path = std::path::Path::new(installed["path"].as_str().unwrap());
    assert_eq!(rig.run(&mut aws, &line).await.exit, Exit::CLEAR);
    fs::write(path, "an earlier build").unwrap();

    let refused = rig.run(&mut aws, &line).await;
    assert_eq!(fs::read(path).unwrap(), b"an earlier build");
    let forced = rig.run(&mut aws, &format!("{line} --force")).await;

    super::rig::assert_says(&refused, Exit::ERROR, &[".terraform.lock.hcl", "--force"]);
    assert_eq!(forced.exit, Exit::CLEAR);

    let size = |path: &std::path::Path| fs::metadata(path).unwrap().len();
    assert_eq!(size(path), size(&std::env::current_exe().unwrap()));
    for folder in path.ancestors().skip(1).take(2) {
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    }
}

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let full_disk = Stream::new(io::Cursor::new([0; 4]), None);
    let console = Console::new(full_disk, Stream::new(io::sink(), None), false, None);
    console.print("more than four bytes");
    assert!(console.finish().is_err());
}

#[tokio::test(start_paused = true)]
async fn a_report_never_overwrites_another_file_of_its_command() {
    let rig = Rig::in_ci();
    let file = rig.file("given", "precious");
    let (folder, name) = file.rsplit_once('/').unwrap();
    for command in [
        "scan --state",
        "sweep --yes --state",
        "explain sg-0123456789abcdef0 --state",
        "explain --log",
        "reap --out",
        "reap --plan",
    ] {
        let line = format!("{command} {file} --report-path {folder}/./{name}");
        let run = rig.run(&mut Aws::new(), &line).await;
        assert_says(&run, Exit::USAGE, &["would overwrite"]);
    }
}
