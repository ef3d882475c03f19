//! RAM and VPC Lattice, which open a VPC to other accounts and networks.

use aws_sdk_ram::types::{ResourceShareAssociationStatus as Status, ResourceShareAssociationType};

use super::common::{Leads, NONE, is_not_offered, last_part};
use crate::aws::errors::{Classify, page};
use crate::aws::fields::id;
use crate::aws::session::Session;
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{ApiCall, Lead, Referrer, Resident};

const RAM_PAGE: i32 = 500;

pub async fn shares(session: &Session, token: Token) -> Leads {
    let api_call = ApiCall::GetShareAssociations;
    let request = session
        .ram
        .get_resource_share_associations()
        .association_type(ResourceShareAssociationType::Resource)
        .max_results(RAM_PAGE);
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let associations = reply.resource_share_associations().iter();
    let listed = associations
        .filter(|it| !matches!(it.status(), Some(Status::Disassociated | Status::Failed)))
        .map(|it| {
            let name = id(it.resource_share_name().or(it.resource_share_arn()))?;
            Some(Lead::Referrer(Referrer {
                resident: Resident::Share(name),
                ids: [last_part(it.associated_entity()?).to_owned()].into(),
            }))
        });
    page(api_call, listed, reply.next_token())
}

pub async fn lattice(session: &Session, vpc_id: &str, token: Token) -> Leads {
    let api_call = ApiCall::ListLatticeAssociations;
    let request = session
        .lattice
        .list_service_network_vpc_associations()
        .vpc_identifier(vpc_id);
    let reply = request.set_next_token(token.clone()).send().await;
    if token.is_none() && is_not_offered(session, "vpc-lattice", &reply).await? {
        return NONE;
    }
    let reply = reply.classify(api_call)?;
    let listed = reply.items().iter().map(|it| {
        Some(Lead::Referrer(Referrer {
            resident: Resident::LatticeAssociation(id(it.id())?),
            ids: [vpc_id.to_owned()].into(),
        }))
    });
    page(api_call, listed, reply.next_token())
}
