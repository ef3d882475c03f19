# A cluster and its guard with no modules. network.tf and cluster.tf hold nothing special.

terraform {
  required_version = ">= 1.3"

  required_providers {
    aws     = { source = "hashicorp/aws", version = "~> 6.0" }
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}

provider "aws" {
  region = local.region
}

provider "cleanup" {
  region = local.region
}

locals {
  name   = "demo"
  region = "eu-west-1"
}

resource "cleanup_guard" "eks" {
  vpc_id             = aws_vpc.main.id
  security_group_ids = [aws_security_group.nodes.id]

  # The group has no `owned` tag to read the name from. Give the plain name, and never
  # `aws_eks_cluster.main.name`, which would make the cluster wait for the guard.
  cluster_name = local.name

  # What leftovers can hold. These are deleted only after the guard is done.
  depends_on = [aws_subnet.public, aws_internet_gateway.main, aws_route.internet]
}
