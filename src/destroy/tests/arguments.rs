use crate::terraform::arguments::TerraformArguments;
use crate::terraform::calls::{Step, takes_variables};

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

fn split(line: &str) -> TerraformArguments {
    TerraformArguments::split(&words(line), |_| None).unwrap()
}

#[test]
fn each_argument_goes_to_the_steps_that_take_it() {
    let arguments = split(
        "-chdir=envs/a -var 'a=b c' --var-file=ci.tfvars -target module.eks -refresh=false -parallelism 1 \
         -lock=false -lock-timeout=5s -no-color -json -input=false -backup - -auto-approve -novel=1",
    );
    let both = "-parallelism=1 -lock=false -lock-timeout=5s -no-color -json -input=false";
    let variables = "'-var=a=b c' -var-file=ci.tfvars";
    let expected = TerraformArguments {
        chdir: Some("envs/a".into()),
        plan: words(&format!(
            "{variables} -target=module.eks -refresh=false {both} -novel=1"
        )),
        apply: words(&format!("{both} -backup=-")),
        variables: words(variables),
        json_log: None,
        auto_approve: true,
        is_unattended: true,
        is_json: true,
    };
    assert_eq!(arguments, expected);
}

#[test]
fn a_stages_targets_replace_the_users() {
    let arguments = split("-target=module.eks -var=a=b -exclude=c.d");
    assert_eq!(
        arguments.plan_for(&words("e.f"), true),
        ["-var=a=b", "-target=e.f"]
    );
    assert_eq!(arguments.plan_for(&[], true), arguments.plan);
}

#[test]
fn approval_is_not_read_into_a_value_or_a_false() {
    for line in [
        "",
        "-var -auto-approve",
        "-auto-approve=false",
        "-auto-approve -auto-approve=0",
    ] {
        assert!(!split(line).auto_approve, "{line}");
    }
}

#[test]
fn the_command_line_comes_after_the_variables() {
    let variable = |name: &str| match name {
        "TF_CLI_ARGS_destroy" => Some("-auto-approve -target='a.b[\"c d\"]'".to_owned()),
        "TF_CLI_ARGS" => Some("-no-color".to_owned()),
        "TF_INPUT" => Some("0".to_owned()),
        _ => None,
    };
    let arguments = TerraformArguments::split(&words("-auto-approve=false"), variable).unwrap();
    assert_eq!(arguments.plan, ["-target=a.b[\"c d\"]", "-no-color"]);
    assert!(!arguments.auto_approve && arguments.is_unattended);
}

#[test]
fn what_would_change_the_plans_nature_is_refused_without_quoting_values() {
    for line in [
        "-out=secret",
        "-destroy=false",
        "-refresh-only",
        "-var a= secret",
        "-var a= -secret",
        "-target",
        "-json=secret",
    ] {
        let error = TerraformArguments::split(&words(line), |_| None).unwrap_err();
        assert!(!error.to_string().contains("secret"), "{error}");
    }
}

#[test]
fn each_step_gets_the_variables_where_its_program_takes_them() {
    // Whether `apply` takes them, and whether `show` and `state` do.
    let versions = [
        ("Terraform v1.9.8\non linux_amd64", false, false),
        ("Terraform v1.10.0", true, false),
        ("Terraform v1.15.5", true, true),
        ("OpenTofu v1.7.3", false, false),
        ("OpenTofu v1.10.2", false, true),
        ("a wrapper's line\nOpenTofu v1.11.5", true, true),
        ("", false, false),
    ];
    for (version, apply, others) in versions {
        let steps = [Step::Apply, Step::Show, Step::Pull, Step::Forget];
        assert_eq!(
            steps.map(|it| takes_variables(version, it)),
            [apply, others, others, others],
            "{version}"
        );
    }
}

#[test]
fn a_minimal_refresh_is_the_plans_and_gives_way_to_none() {
    let arguments = split("-minimal-refresh");
    assert_eq!(arguments.plan_for(&[], true), ["-minimal-refresh"]);
    assert_eq!(arguments.plan_for(&[], false), ["-refresh=false"]);
    assert!(arguments.apply.is_empty());
}

#[test]
fn terraforms_flags_are_told_from_ours_with_no_separator() {
    for line in [
        "destroy -auto-approve -var a=1 --keep-id web -y --var-file ci.tfvars -chdir=a",
        "--json destroy --keep-id=-web -auto-approve -var a=1 -- --var-file ci.tfvars -chdir=a",
    ] {
        let crate::cli::Command::Destroy(destroy) = crate::cli::tests::rig::parse(line).command
        else {
            unreachable!()
        };
        assert_eq!(
            destroy.arguments,
            words("-auto-approve -var a=1 --var-file ci.tfvars -chdir=a")
        );
        assert!(destroy.scope.has(&crate::sweep::config::table::KEEP_IDS));
    }
}

#[test]
fn a_hash_in_a_variable_starts_no_comment() {
    let split = |text: &str| {
        let variable = |name: &str| (name == "TF_CLI_ARGS").then(|| text.to_owned());
        TerraformArguments::split(&[], variable).map(|it| it.plan)
    };
    assert!(split("-auto-approve #x -target=a.b").is_err());
    assert_eq!(
        split("-var a=#b -var=c=#d").unwrap(),
        ["-var=a=#b", "-var=c=#d"]
    );
}
