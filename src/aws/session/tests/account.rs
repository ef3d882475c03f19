use super::Machine;
use crate::aws::Account;
use crate::aws::session::SessionOptions;

#[tokio::test]
async fn a_region_has_one_pacer_however_it_is_named_and_all_regions_one_identity() {
    let machine = Machine::new().await;
    let account =
        Account::in_environment(machine.variables.clone().into(), SessionOptions::default());

    let named = account.client(Some("us-east-1")).await.unwrap();
    let unnamed = account.client(None).await.unwrap();
    let other = account.client(Some("eu-west-1")).await.unwrap();

    assert!(named.shares_pacing_with(&unnamed) && !named.shares_pacing_with(&other));
    assert_eq!(other.caller.region, "eu-west-1");
    assert_eq!(other.caller.principal, named.caller.principal);
    assert_eq!(machine.aws.calls().len(), 1);
}
